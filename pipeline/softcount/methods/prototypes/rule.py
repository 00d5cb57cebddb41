"""What condensation and editing share: the rows that they keep, and the rule by which those classify."""

import sys
from dataclasses import dataclass, field, replace

import numpy as np

from softcount.methods.rounds import Outcome, Record
from softcount.models.classification.row_scorers import RowScorer, ViewScorer
from softcount.models.neighbours.knn import Knn
from softcount.models.neighbours.nearest import sweep
from softcount.models.rows import Examples, View


@dataclass(frozen=True)
class Prototypes:
    labelled: Examples
    pseudo_labelled: Examples  # apart, since a row of the corpus may have the same number as a labelled one

    @staticmethod
    def none(like: Examples) -> "Prototypes":
        return Prototypes.of(like.take(np.arange(0)))

    @staticmethod
    def of(labelled: Examples) -> "Prototypes":
        return Prototypes(labelled, labelled.take(np.arange(0)))

    def __len__(self) -> int:
        return len(self.labelled) + len(self.pseudo_labelled)

    @property
    def examples(self) -> Examples:
        return self.labelled + self.pseudo_labelled


@dataclass(frozen=True)
class Condensed(Outcome[RowScorer]):
    kept: Prototypes


@dataclass(frozen=True)
class Rule:
    """k-NN on one view of the rows, over at most `budget` of them."""

    view: View
    knn: Knn = field(default_factory=Knn)
    budget: int | None = None  # no less than the number of classes

    @property
    def limit(self) -> int:
        return self.budget or sys.maxsize

    def seen(self, examples: Examples) -> Examples:
        """Keep only the view's features, and only the rows that have any of them."""
        rows = examples.rows.only(self.view.names)
        return Examples(rows, examples.targets).take(rows.filled)

    def scorer(self, examples: Examples) -> ViewScorer:
        return ViewScorer(self.view, self.knn.fit(self.view.of(examples.rows), examples.targets))

    def sweep(self, kept: Prototypes, offered: Examples, pseudo: bool = False, doubt: float = 0.0) -> Prototypes:
        """Add each offered row that the rows kept so far misclassify, or whose class has a vote share under `doubt`."""
        alike = kept.pseudo_labelled if pseudo else kept.labelled
        offered = offered.take(~np.isin(offered.rows.numbers, alike.rows.numbers))
        everything = kept.examples + offered
        points = self.knn.points(self.view.of(everything.rows))
        chosen = sweep(points, everything.targets, len(kept), self.knn.k, doubt, self.limit)
        grown = alike + everything.take(chosen[len(kept) :])
        return replace(kept, pseudo_labelled=grown) if pseudo else replace(kept, labelled=grown)

    def outcome(self, kept: Prototypes, history: tuple[Record, ...], stop_reason: str) -> Condensed:
        return Condensed(self.scorer(kept.examples), history, stop_reason, kept)


def shuffled(examples: Examples, seed: int) -> Examples:
    """Shuffle the rows, but put one of each class first, so that no budget can cut a class off."""
    order = np.random.default_rng(seed).permutation(len(examples))
    firsts = np.sort(np.unique(examples.labels[order], return_index=True)[1])
    return examples.take(np.concatenate([order[firsts], np.delete(order, firsts)]))
