"""Scores for a whole corpus from a weighted sample of it, with intervals that hold for few rows and unequal weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import scipy  # It loads a subpackage when that is first used, which predicting never does.
from numpy.typing import NDArray

from softcount.arrays import Bools, Floats, Ints
from softcount.metrics.repeats import group_totals
from softcount.metrics.significance import Z

TAIL = 0.025
Counts: TypeAlias = NDArray[Any]  # of any numbers, or of truth values


@dataclass(frozen=True)
class Ratio:
    """A score that is one sum over another. For accuracy, a row has 1 or 0 `hits` of 1 trial.

    For F1 its trials are its true and its predicted items, and its hits are those that match.
    """

    hits: Counts  # (rows,)
    trials: Counts  # (rows,)


@dataclass(frozen=True)
class Survey:
    weights: Floats  # (rows,): how many rows of the corpus each stands for
    by_chance: Floats  # (rows,): the part of that weight that comes from a random draw, and so brings an error
    groups: Ints | None = None  # (rows,): a number that a row shares with its repeats, which are one piece of evidence
    widening: float = 1.0  # by how many times the errors spread further than those of independent rows

    def score(self, tally: Ratio) -> float:
        trials = self.weights @ tally.trials
        return float(self.weights @ tally.hits / trials) if trials else 0.0

    def interval(
        self, tally: Ratio, could_miss: Bools | None = None, could_hit: Bools | None = None
    ) -> tuple[float, float]:
        """With equal weights this is Clopper and Pearson's interval, and otherwise it follows Fay and Feuer (1997).

        Each end supposes that one more row was drawn, and went the other way. That row is as heavy as any of those
        that `could_miss` or `could_hit`. So the interval allows for a heavy row that the sample happens to lack.
        """
        if not self.by_chance @ tally.trials:
            return 0.0, 1.0
        misses = Ratio(1.0 * tally.trials - tally.hits, tally.trials)
        return self._lower_end(tally, could_miss), 1 - self._lower_end(misses, could_hit)

    def gain(self, tally: Ratio, baseline: Ratio) -> dict[str, Any]:
        """The interval and p-value of a score's lead. One more row is half won and half lost (Agresti and Min 2005)."""
        if not (self.weights @ tally.trials and self.weights @ baseline.trials):
            return {"gain_interval": (-1.0, 1.0), "p_value": 1.0}
        gain, errors = self.score(tally) - self.score(baseline), self._errors(tally) - self._errors(baseline)
        spread = float(np.sqrt(errors @ errors + (self._heaviest(tally, None) / (self.weights @ tally.trials)) ** 2))
        spread *= self.widening
        interval = max(-1.0, gain - Z * spread), min(1.0, gain + Z * spread)
        return {"gain_interval": interval, "p_value": float(2 * scipy.special.ndtr(-abs(gain) / spread))}

    def of_class(self, true: Counts, given: Counts, right: Counts) -> dict[str, Any]:
        """From each row's count of one class: its true ones, the predicted ones, and those that are both.

        A score that no drawn row bears on has the interval from 0 to 1.
        """
        precision, recall, is_given = Ratio(right, given), Ratio(right, true), given > 0
        return {
            "rows": int(np.count_nonzero(self.by_chance * true)),
            "share": float(self.weights @ true / self.weights.sum()),
            "precision": self.score(precision),
            "recall": self.score(recall),
            "f1": self.score(Ratio(2 * right, 1 * true + given)),
            "precision_interval": self.interval(precision, is_given, is_given),
            "recall_interval": self.interval(recall, ~is_given, is_given),
        }

    def of_classes(self, truth: Bools, given: Bools, names: Sequence[str]) -> dict[str, dict[str, Any]]:
        """`truth` and `given` are (rows, names)."""
        right = truth & given
        return {name: self.of_class(truth[:, at], given[:, at], right[:, at]) for at, name in enumerate(names)}

    def macro_f1(self, truth: Bools, given: Bools) -> float:
        """Over the classes that some row has or is given."""
        hits, trials = 2 * self.weights @ (truth & given), self.weights @ truth + self.weights @ given
        return float(np.mean(hits[trials > 0] / trials[trials > 0])) if trials.any() else 0.0

    def _lower_end(self, tally: Ratio, like: Bools | None) -> float:
        """The sums of hits and of misses are taken to have gamma distributions, of the right mean and variance."""
        extra, rows = self._heaviest(tally, like), np.flatnonzero(tally.trials)
        counts = np.column_stack([tally.hits[rows], 1.0 * tally.trials[rows] - tally.hits[rows]])
        sums, groups = self.weights[rows] @ counts + [0, extra], None if self.groups is None else self.groups[rows]
        if not sums[0]:
            return 0.0
        parts = np.vstack([group_totals(self.by_chance[rows, None] * counts, groups), [0, extra]]) / sums
        variances = np.square(parts).sum(axis=0) + 1e-9
        # Where a row has both hits and misses, their errors partly cancel.
        shapes = variances.sum() / np.square(parts[:, 0] - parts[:, 1]).sum() / variances / self.widening**2
        quantile = scipy.special.betaincinv(shapes[0], shapes[1], TAIL)
        hits, misses = sums / shapes * [quantile, 1 - quantile]
        return float(hits / (hits + misses))

    def _errors(self, tally: Ratio) -> Floats:
        """Each group's part in the error of the score."""
        errors = self.by_chance * (tally.hits - self.score(tally) * tally.trials) / (self.weights @ tally.trials)
        return group_totals(np.asarray(errors, np.float64), self.groups)

    def _heaviest(self, tally: Ratio, like: Bools | None) -> float:
        """The weighted trials of one more row, of the greatest weight among those that it is `like`, or else of all."""
        weight = 0.0 if like is None else self.by_chance[like].max(initial=0)
        return float((weight or self.by_chance.max()) * np.mean(tally.trials[tally.trials > 0]))


def class_scores(
    truth: Ints, predicted: Ints, names: Sequence[str], groups: Ints | None, weights: Floats | None = None
) -> dict[str, dict[str, Any]]:
    """Each class's scores on rows that were all drawn by chance, such as test rows."""
    weights = np.ones(len(truth)) if weights is None else weights
    survey, hits = Survey(weights, weights, groups), np.where(truth == predicted, truth, -1)
    return {name: survey.of_class(truth == at, predicted == at, hits == at) for at, name in enumerate(names)}
