"""What every method of classification is given."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.engine.shards import Shards
from softcount.methods.classification.class_mix import MixEstimate, MixSource, bias_towards, labelled_mix, spread
from softcount.methods.rounds import Loop, Outcome, Record
from softcount.models.classification.learner import Learner, Scorer
from softcount.models.classification.row_scorers import ProductOfExperts, RowScorer, ViewScorer
from softcount.models.rows import Examples, Rows, View, stacked

T = TypeVar("T")
U = TypeVar("U")

SAMPLE_ROWS = 20_000
FEWEST_ROWS = 50  # of a corpus. With fewer there is nothing to estimate from it, or to try on it
TEMPERING_ROWS = 4000
CLIENT_THREADS = 2  # Each holds some tables of terms by classes, so more would trade memory for time.
THREADED_CELLS = 20_000  # labelled rows times classes. With fewer, most of a fit is Python, which threads would slow


@dataclass(frozen=True)
class ViewLearner:
    """A learner, and what it is shown."""

    learner: Learner
    view: View
    name: str = ""


@dataclass(frozen=True)
class Problem:
    labelled: Examples
    corpus: Shards[Rows]  # the unlabelled rows that have something to go on
    size: int  # how many those are
    sample: Rows  # a bounded random part of them, here
    mix: Floats | None = None  # (classes,) shares that the predictions on the corpus are held to
    seed: int = 0
    observe: Callable[[RowScorer], Record] = (
        lambda scorer: {}
    )  # what to record of each round's model; it steers nothing
    mix_source: MixSource = MixSource.STATED

    @staticmethod
    def of(labelled: Examples, corpus: Shards[Rows], seed: int = 0, sample_rows: int = SAMPLE_ROWS) -> "Problem":
        size = corpus.sum("count", len)
        return Problem(labelled, corpus, size, draw(corpus, sample_rows / max(size, 1), seed), seed=seed)

    @property
    def shares(self) -> Floats:
        """The class mix, or the labelled rows' if it is left free."""
        return labelled_mix(self.labelled) if self.mix is None else self.mix

    @property
    def mix_estimate(self) -> MixEstimate:
        return MixEstimate(self.shares, self.mix_source)

    def on_sample(self, labelled: Examples) -> "Problem":
        """The same problem in small, which needs no cluster."""
        small = Problem(labelled, Shards.here(self.sample), len(self.sample), self.sample, self.mix, self.seed)
        return replace(small, mix_source=self.mix_source)

    def train(self, view_learner: ViewLearner, *pseudo_labelled: Examples) -> ViewScorer:
        """On the labelled rows and any others."""
        parts = (self.labelled, *pseudo_labelled)
        matrix = stacked([view_learner.view.of(part.rows) for part in parts])
        return self.view_scorer(
            view_learner.view, view_learner.learner.fit(matrix, np.concatenate([part.targets for part in parts]))
        )

    def view_scorer(self, view: View, scorer: Scorer) -> ViewScorer:
        """The scorer, held to the class mix."""
        if self.mix is None or not len(self.sample):
            return ViewScorer(view, scorer)
        return ViewScorer(view, scorer, bias_towards(self.mix, scorer.scores(view.of(self.sample))))

    def tempered(self, scorer: RowScorer, wanted: float) -> RowScorer:
        """The scorer with this `spread` of scores, however sure or timid it was, and held to the class mix."""
        if self.mix is None or len(self.sample) < 2:
            return scorer
        scores = scorer.scores(self.sample.thinned(TEMPERING_ROWS))
        factor = wanted / spread(scores)
        return ProductOfExperts((scorer,), (factor,), bias_towards(self.mix, factor * scores))

    def record(self, before: RowScorer, after: RowScorer) -> Record:
        """A round's change: the share of the sample that it gave another class."""
        return {"change": share_changed(self.answers(before), self.answers(after))} | self.observe(after)

    def answers(self, scorer: RowScorer) -> Ints:
        return np.asarray(scorer.scores(self.sample).argmax(axis=1))


def share_changed(before: Ints, after: Ints) -> float:
    return float(np.sum(before != after) / max(len(before), 1))


class Method(Protocol):
    def __call__(self, problem: Problem, loop: Loop, /) -> Outcome[RowScorer]: ...


@dataclass(frozen=True)
class Supervised:
    """The labelled rows alone, each counted once however often it is repeated."""

    view_learner: ViewLearner

    def __call__(self, problem: Problem, loop: Loop) -> Outcome[RowScorer]:
        return Outcome(self.fit(problem.labelled), (), "labelled rows only")

    def fit(self, labelled: Examples) -> ViewScorer:
        learner, view = self.view_learner.learner, self.view_learner.view
        return ViewScorer(view, learner.fit(view.of(labelled.rows), labelled.counted_once().targets))


def client_threads(targets: Floats) -> int:
    return CLIENT_THREADS if targets.size >= THREADED_CELLS else 1


def for_each(values: Iterable[T], work: Callable[[T], U], targets: Floats) -> list[U]:
    """The results of some fits to rows with these targets, such as one for each fold. Large ones run side by side."""
    return Shards.here(*values, threads=client_threads(targets)).gather("", work)


def draw(corpus: Shards[Rows], share: float, *key: int) -> Rows:
    """Bring back about this share of the rows, chosen at random."""
    return Rows.joined(corpus.gather("sample", drawn, share, *key))


def drawn(rows: Rows, share: float, *key: int) -> Rows:
    return rows if share >= 1 else rows.take(rows.draws(*key) < share)


def fetch(corpus: Shards[Rows], numbers: Ints, names: tuple[str, ...]) -> Rows:
    """Bring back some features of the rows that have these numbers, in ascending order."""
    return Rows.joined(corpus.gather("fetch", _numbered, numbers, names))


def _numbered(rows: Rows, numbers: Ints, names: tuple[str, ...]) -> Rows:
    return rows.only(names).take(np.isin(rows.numbers, numbers))
