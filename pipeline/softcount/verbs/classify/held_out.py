"""A job's labelled rows held out: a named method's and the baseline's scores for them, and the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from softcount.arrays import Ints
from softcount.evaluation.verdict import Circumstances, verdict
from softcount.methods.classification.class_mix import MixEstimate, labelled_mix
from softcount.methods.classification.cross_validation import HeldOut, cross_validate, deal, folds_of, scored_rows
from softcount.methods.classification.problem import Method, Problem, Supervised, ViewLearner, for_each
from softcount.methods.rounds import Loop
from softcount.models.classification.row_scorers import RowScorer
from softcount.models.rows import Examples, Rows


@dataclass(frozen=True)
class Validation:
    """The same held-out rows, as the model and the baseline score them."""

    model: HeldOut
    baseline: HeldOut

    @staticmethod
    def on_dev(model: RowScorer, baseline: RowScorer, dev: Examples) -> "Validation":
        return Validation(HeldOut(dev.targets, model.scores(dev.rows)), HeldOut(dev.targets, baseline.scores(dev.rows)))

    @staticmethod
    def by_folds(
        method: Method, problem: Problem, loop: Loop, folds: int, baseline: ViewLearner, with_pairs: Rows
    ) -> "Validation | None":
        """`with_pairs` are the labelled rows as the baseline sees them. None if no row can be spared."""
        splits = folds_of(problem.labelled, folds, problem.seed)
        if not splits:
            return None
        scores = for_each(
            folds_of(replace(problem.labelled, rows=with_pairs), folds, problem.seed),
            lambda split: Supervised(baseline).fit(split.training).scores(split.held_out.rows),
            problem.labelled.targets,
        )
        model = cross_validate(method, problem, loop, splits)
        return Validation(model, HeldOut(model.targets, np.concatenate(scores)))

    def dev_verdict(self, groups: Ints | None, names: Sequence[str]) -> dict[str, Any]:
        """Dev rows are the user's own yardstick, so they count as they come."""
        return verdict(self.model, self.baseline, Circumstances(), names, groups)

    def folds_verdict(
        self, problem: Problem, folds: int, mix: MixEstimate | None, disagreement: float, names: Sequence[str]
    ) -> dict[str, Any]:
        """For want of check rows, by all that `suggest` did not pick. `disagreement` is as in `Circumstances`."""
        once, scored = problem.labelled.counted_once(), scored_rows(problem.labelled, folds, problem.seed)
        assigned, evidence = deal(once, folds, problem.seed), once.sample_weights[scored]
        untested = np.bincount(once.labels[scored], evidence, once.classes) == 0
        sizes = np.bincount(assigned[assigned >= 0])
        shares = mix.for_scoring if mix else None
        circumstances = Circumstances(
            mix=shares,
            mix_covariance=mix.covariance if mix else None,
            training_share=1 - float(sizes @ sizes / sizes.sum() / len(assigned)),
            untested_share=float((labelled_mix(once) if shares is None else shares)[untested].sum()),
            disagreement=disagreement,
        )
        model, baseline = self.model.weighed(evidence), self.baseline.weighed(evidence)
        return verdict(model, baseline, circumstances, names, once.group_numbers[scored][evidence > 0])
