"""Judging a model by its check rows, each scored by a model that never saw its label (cross-fitting)."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from softcount.arrays import Bools, Floats, Ints
from softcount.evaluation.check_rows import CheckRows
from softcount.evaluation.standing import Standing
from softcount.evaluation.survey import Counts, Ratio, Survey

FOLDS = 10
"""A fold learns from fewer labels than the final model, and so scores lower. More folds cost time in proportion."""
FOLD_WIDENING = 1.2
"""Each row is scored in one fold and learned from in the others, so errors are correlated, and a cross-validated
figure strays further than a test set's (Bates et al. 2023). This is by how much, on fresh draws of the benchmarks."""
MANY_LABELS = 2000  # With more, a model gains little from the last quarter of them.
WANTED_REACH = 0.03  # the half-width of an interval that would settle whether there is a gain


def folds_for(standing: Standing, usual: int) -> int:
    return max(usual, FOLDS) if standing.checks and usual > 1 and len(standing.keys) <= MANY_LABELS else usual


@dataclass(frozen=True)
class Panel:
    """The labelled rows that stand for a part of the corpus, and then again those whose copies there do.

    Answers are given for all the labelled rows, twice: as `held_out`, and as the `final` model has them. A copy of a
    labelled row gets the second, since it would in any corpus. So does a check row whose text was drawn again.
    """

    standing: Standing
    rows: Ints  # (members,): each one's place among the labelled rows
    is_copy: Bools  # (members,)
    survey: Survey

    @staticmethod
    def of(standing: Standing, groups: Ints | None = None) -> "Panel":
        """`groups` are the labelled rows' groups of repeats."""
        own = standing.drawn + standing.itself
        firsts, copied = np.flatnonzero(own), np.flatnonzero(standing.copies)
        rows = np.append(firsts, copied)
        is_copy = np.arange(len(rows)) >= len(firsts)
        weights, by_chance = np.append(own[firsts], standing.copies[copied]), standing.drawn[rows] * ~is_copy
        is_repeated = standing.is_repeated[rows]
        if groups is not None:  # Each draw of a common text is evidence of its own of how common that is.
            groups = np.where(is_repeated, groups.max(initial=0) + 1 + rows, groups[rows])
        return Panel(standing, rows, is_copy | is_repeated, Survey(weights, by_chance, groups, FOLD_WIDENING))

    def answers(self, held_out: Counts, final: Counts) -> Counts:
        return np.concatenate([held_out, final])[self.rows + len(held_out) * self.is_copy]

    def comparison(self, measure: str, tally: Ratio, baseline: Ratio) -> dict[str, Any]:
        """A score beside the baseline's, as metrics.json has it. The tallies are of the members."""
        survey, rows = self.survey, self.standing.checks
        gain = survey.gain(tally, baseline)
        return {
            "rows": rows,
            "check_rows": rows,
            measure: survey.score(tally),
            f"{measure}_interval": survey.interval(tally),
            f"baseline_{measure}": survey.score(baseline),
            **gain,
            "rows_to_tell": 100 * ceil(rows * (np.ptp(gain["gain_interval"]) / 2 / WANTED_REACH) ** 2 / 100),
        }

    def of_classes(
        self, truth: Ints, held_out: Ints, baseline: Ints, final: Ints, names: Sequence[str]
    ) -> dict[str, Any]:
        """For rows that have one class each. -1 is no answer, and counts as wrong."""
        true, given, alone = (
            one[:, None] == np.arange(len(names))
            for one in (truth[self.rows], self.answers(held_out, final), self.answers(baseline, final))
        )
        right, baseline_right = (Ratio((true & one).any(axis=1), np.ones(len(true))) for one in (given, alone))
        return self.comparison("accuracy", right, baseline_right) | self._by_class(true, given, alone, names)

    def of_label_sets(
        self, truth: Bools, held_out: Bools, baseline: Bools, final: Bools, names: Sequence[str]
    ) -> dict[str, Any]:
        """For rows that have any number of labels. Each array is (labelled rows, names)."""
        true, given, alone = truth[self.rows], self.answers(held_out, final), self.answers(baseline, final)
        ours, theirs = (
            Ratio(2 * (true & one).sum(axis=1), true.sum(axis=1) + one.sum(axis=1)) for one in (given, alone)
        )
        scores = self.comparison("micro_f1", ours, theirs) | self._by_class(true, given, alone, names)
        hits = (true & given).sum(axis=1)
        return scores | {
            "precision": self.survey.score(Ratio(hits, given.sum(axis=1))),
            "recall": self.survey.score(Ratio(hits, true.sum(axis=1))),
            "exact_match": self.survey.score(Ratio((true == given).all(axis=1), np.ones(len(true)))),
            "labels": scores["classes"],
        }

    def kept(self, names: Sequence[str], truth: Bools, held_out: Floats, final: Floats) -> CheckRows:
        """What a model stores, from (labelled rows, names) probabilities.

        A row that was not drawn gets the final model's, which is what it adds to any count of the corpus.
        """
        standing, rows, drawn = self.standing, self.rows, self.survey.by_chance > 0
        return CheckRows(
            keys=standing.keys[rows],
            weights=self.survey.weights,
            drawn=drawn,
            in_corpus=standing.in_corpus[rows],
            labels=tuple(names),
            truth=truth[rows],
            probabilities=np.where((drawn & ~self.is_copy)[:, None], held_out[rows], final[rows]).astype(np.float32),
            corpus_rows=standing.corpus_rows,
        )

    def _by_class(self, true: Bools, given: Bools, alone: Bools, names: Sequence[str]) -> dict[str, Any]:
        return {
            "macro_f1": self.survey.macro_f1(true, given),
            "baseline_macro_f1": self.survey.macro_f1(true, alone),
            "classes": self.survey.of_classes(true, given, names),
        }
