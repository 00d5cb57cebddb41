"""What `--tune-encoder` adds to a job: an encoder tuned on the labels, whose scores are joined to `auto`'s.

An encoder that has seen a row makes it look easy. So the labelled rows never get the tuned encoder's features, and
`auto`, the class mix, the baseline and the audit have only the frozen encoder's. A labelled row's one tuned score is
from an encoder that was tuned without its fold.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Floats, Ints
from softcount.engine.shards import Shards
from softcount.errors import InputError
from softcount.evaluation.standing import Standing
from softcount.features.encoder import Encoder
from softcount.features.kinds import TUNED
from softcount.features.pretrained.embedding import Embedding, texts_in
from softcount.features.pretrained.tuned import TunedEncoder, tunable
from softcount.jobs.workspace import Workspace
from softcount.labels.groups import identities
from softcount.labels.labelled import Labels, class_ids
from softcount.methods.classification.cross_validation import HeldOut, folds_of
from softcount.methods.classification.joining import Joined, join
from softcount.methods.classification.problem import Problem, fetch
from softcount.models.classification.linear import Linear
from softcount.models.classification.row_scorers import RowScorer, ViewScorer
from softcount.models.rows import Rows, View
from softcount.verbs.classify.spec import Spec
from softcount.verbs.shared.encoding import Encoded, Shard

FEWEST_LABELS = 8  # that can be held out. Fewer could neither tune an encoder nor say what it is worth.


@dataclass(frozen=True)
class Tuning:
    encoder: TunedEncoder  # tuned on all the labels
    corpus: Shards[Rows]  # its scores for every row
    by_folds: Floats | None  # (rows, classes) in the order of `scored_rows`, each by the encoder of the row's fold
    on_dev: Floats | None  # (dev rows, classes)
    counts: dict[str, int]  # for metrics.json

    def joined(self, model: RowScorer, held_out: HeldOut, problem: Problem) -> Joined:
        """`held_out` has the model's scores for the dev rows if there are any, and otherwise those of the folds."""
        own = self.by_folds if self.on_dev is None else self.on_dev
        assert own is not None
        classes = own.shape[1]
        scorer = ViewScorer(View((TUNED,)), Linear(np.eye(classes), np.zeros(classes)))
        scores = np.array([held_out.scores, own])
        return join((model, scorer), scores, held_out.targets, problem, on_dev=self.on_dev is not None)

    def metrics(self, joined: Joined, frozen: HeldOut, weights: Floats) -> dict[str, Any]:
        """`frozen` has the model's scores before it was joined, for held-out rows with these `weights`."""
        metrics = self.counts | {"weight": float(joined.shares[1])}
        if weights.any():
            metrics["gain"] = float((weights @ joined.held_out.right - weights @ frozen.right) / weights.sum())
        return metrics

    def added_to(self, data: Encoded) -> Encoded:
        """The corpus gets the tuned encoder's scores. The labelled rows do not."""
        shards = data.shards.zip(self.corpus).map(_shard_with_scores)
        return replace(data, encoder=Encoder({**data.encoder.steps, TUNED: self.encoder}), shards=shards)

    def beside_sample(self, sample: Rows) -> Rows:
        """Some rows of the corpus, with their scores."""
        return _with_scores(sample, fetch(self.corpus, sample.numbers, (TUNED,)))

    def beside(self, rows: Rows, table: pa.Table) -> Rows:
        """The rows that were encoded from a table, with their scores."""
        return Rows(rows.numbers, {**rows.matrices, TUNED: self.encoder.encode(table, {})})


@dataclass(frozen=True)
class _Labelled:
    """What a worker needs to tune encoders."""

    base: Embedding
    texts: list[str]
    frozen: Floats  # (rows, dimensions)
    targets: Floats  # (rows, classes), with zeros for a row that may not tune
    seed: int

    def tuned_on(self, rows: Ints) -> TunedEncoder:
        rows = rows[self.targets[rows].any(axis=1)]
        texts = [self.texts[row] for row in rows]
        return TunedEncoder.fit(self.base, texts, self.frozen[rows], self.targets[rows], self.seed)


def check_tunable(job: Spec, labels: Labels) -> None:
    """Refuse what can be seen to be wrong before the corpus is embedded."""
    if name := job.encoder_to_tune:
        tunable(name.partition(":")[2])
        if not job.teacher_is_language_model:
            _require_labels(len(labels.labelled) - labels.seed_words)


def tune(job: Spec, workspace: Workspace, data: Encoded, standing: Standing) -> Tuning | None:
    """None unless the job's own features are to be tuned. A teacher's encoder is tuned in the teacher's job.

    With dev rows one encoder is enough, unless there are check rows to be held out too.
    """
    if not (name := job.encoder_to_tune) or job.teacher_is_encoder:
        return None
    size, dev = len(data.labelled), data.labels.dev
    dev = dev and dev.filter(class_ids(dev, data.labels.classes) >= 0)  # as for `auto`
    frozen = data.labelled.rows.matrices[name]
    usable = frozen.any(axis=1) & data.labelled.targets.any(axis=1) & ~_among(data, dev)
    numbered = replace(data.labelled, rows=Rows(np.arange(size), {}))
    splits = folds_of(numbered, job.folds, job.seed) if standing.checks or not dev else []
    folds = [(split.training.rows.numbers, split.held_out.rows.numbers) for split in splits]
    real = usable & ~data.labelled.is_seed
    if dev:
        _require_labels(real.sum(), " that are not in --dev")
    else:
        _require_labels(sum(real[held_out].sum() for _, held_out in folds), " that differ, two or more to a class")

    targets = data.labelled.counted_once().targets * usable[:, None]
    base = tunable(name.partition(":")[2])
    labelled = _Labelled(base, texts_in(data.labels.labelled), frozen, targets, job.seed)
    encoder, *by_folds = workspace.stage("tuning", partial(tune_on_workers, workspace, labelled, folds))
    corpus = data.corpus.read("text").map(Encoder({TUNED: encoder}).encode).cache("embed, tuned")
    corpus.gather("embed, tuned", len)  # Waiting here shows the progress under this pass's own name.
    return Tuning(
        encoder=encoder,
        corpus=corpus,
        by_folds=np.concatenate(by_folds) if by_folds else None,
        on_dev=encoder.encode(dev, {}) if dev else None,
        counts={"rows": int(real.sum()), "encoders": 1 + len(folds)},
    )


def _require_labels(count: int, which: str = "") -> None:
    if count < FEWEST_LABELS:
        raise InputError(
            f"--tune-encoder needs at least {FEWEST_LABELS} labelled rows{which}, and has {count}. "
            "Label more, or leave it out."
        )


def tune_on_workers(workspace: Workspace, labelled: _Labelled, folds: list[tuple[Ints, Ints]]) -> list[Any]:
    """The encoder of all the rows, and then each fold's scores."""
    return Shards.spread(workspace.cluster, "folds", [None, *folds]).gather("tune", _tuned, labelled)


def _tuned(fold: tuple[Ints, Ints] | None, labelled: _Labelled) -> TunedEncoder | Floats:
    if fold is None:
        return labelled.tuned_on(np.arange(len(labelled.texts)))
    training, held_out = fold
    return labelled.tuned_on(training).scores([labelled.texts[row] for row in held_out])


def _among(data: Encoded, dev: pa.Table | None) -> Bools:
    """Whether each labelled row is a dev row too."""
    if not dev:
        return np.zeros(len(data.labelled), bool)
    text = {"text": data.inputs["text"]}
    return np.asarray(pc.is_in(identities(data.labels.labelled, text), identities(dev, text)))


def _shard_with_scores(both: tuple[Shard, Rows]) -> Shard:
    shard, scores = both
    repeats = _with_scores(shard.repeats, scores) if shard.repeats else None
    return Shard(_with_scores(shard.unlabelled, scores), _with_scores(shard.others, scores), repeats)


def _with_scores(rows: Rows, scores: Rows) -> Rows:
    own = scores.take(np.searchsorted(scores.numbers, rows.numbers))
    return Rows(rows.numbers, {**rows.matrices, **own.matrices})
