"""Thresholds that keep several promises of precision at once: for some classes, and for all accepted rows together.

Each named class gets a threshold of its own, and the other classes share one. These parts have no row in common, so
what is chosen for one cannot flatter another. They share the risk equally, so that the promises hold all together.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from softcount.arrays import Bools, Floats, Ints
from softcount.evaluation.threshold import PrecisionCurve, Thresholds

CERTAINTY = 0.9  # that every promise holds. More keeps them more often, and accepts fewer rows

Ceiling = Callable[[Bools, Floats], Floats]
"""For some classes and each threshold, the share of accepted rows that are like the held-out ones. Others are wrong."""


@dataclass(frozen=True)
class HeldOutAnswers:
    """A model's answers for held-out rows. All are (rows,)."""

    predicted: Ints  # a class, or -1 for a row that can never be accepted
    confidence: Floats
    right: Bools
    weights: Floats  # under which the rows are like the corpus
    groups: Ints  # a number that a row shares with its repeats


@dataclass(frozen=True)
class Part:
    """Classes that share a threshold, and the search for it."""

    classes: Bools  # (classes,)
    precision: float  # that it is held to
    risk: float
    curve: PrecisionCurve | None = None  # None if no held-out row is predicted as one of them
    ceiling: Floats | float = 1.0  # for each threshold
    needed: Floats | float = 1.0  # of the held-out rows, for each threshold

    @property
    def threshold(self) -> float | None:
        """None if no row is accepted."""
        return float(self.curve.thresholds[self.curve.chosen]) if self.curve and self.curve.chosen is not None else None

    @property
    def accepted(self) -> float:
        """The weight of the held-out rows that it accepts."""
        return float(self.curve.accepted[self.curve.chosen]) if self.curve and self.curve.chosen is not None else 0.0


@dataclass(frozen=True)
class Plan:
    named: Mapping[int, Part]  # by class
    others: Part | None  # None if nothing is promised of them, so that none is accepted

    @property
    def parts(self) -> list[Part]:
        return [*self.named.values(), *([self.others] if self.others else [])]


def plan_for(
    answers: HeldOutAnswers,
    classes: int,
    overall: float | None,
    by_class: Mapping[int, float],
    ceiling: Ceiling | None = None,
) -> Plan:
    """Accept as many rows as can be, with the `overall` precision and that of each class in `by_class`.

    A class that asks for less than the overall precision could drag that down. Then either the other classes make up
    for it, or it is held to the overall precision too. Both are tried, and each has its share of the risk.
    """
    unnamed = ~np.isin(np.arange(classes), list(by_class))
    has_others = overall is not None and bool(unnamed.any())
    raised = {at: max(precision, overall or 0) for at, precision in by_class.items()}
    lenient = [at for at in by_class if by_class[at] < raised[at]] if has_others else []
    risk = (1 - CERTAINTY) / (len(by_class) + has_others + len(lenient) + bool(lenient))

    def search_class(at: int, precision: float) -> Part:
        return _search(answers, np.arange(classes) == at, precision, risk, ceiling)

    named = {at: search_class(at, precision) for at, precision in raised.items()}
    if overall is None or not has_others:
        return Plan(named, None)
    plain = Plan(named, _search(answers, unnamed, overall, risk, ceiling))

    as_asked = {at: search_class(at, by_class[at]) for at in lenient}
    shortfall = sum(part.accepted * (overall - part.precision) for part in as_asked.values())
    others = _search(answers, unnamed, overall, risk, ceiling, shortfall)
    if shortfall and not others.accepted:
        return plain
    return max(Plan(named | as_asked, others), plain, key=_merit)


def _search(
    answers: HeldOutAnswers,
    classes: Bools,
    precision: float,
    risk: float,
    ceiling: Ceiling | None,
    shortfall: float = 0.0,
) -> Part:
    """`shortfall` is a weight of further right answers, which these classes must have to spare."""
    own = np.isin(answers.predicted, np.flatnonzero(classes)) & (answers.weights > 0)
    if not own.any():
        return Part(classes, precision, risk)
    thresholds = Thresholds.of(answers.confidence[own], answers.weights[own], answers.groups[own], precision)
    highest = ceiling(classes, thresholds.values) if ceiling else 1.0
    needed = (precision + shortfall / thresholds.accepted) / highest
    return Part(classes, precision, risk, thresholds.tested(answers.right[own], needed, risk), highest, needed)


def _merit(plan: Plan) -> tuple[int, float]:
    """First how many of its parts accept anything, and then how much they accept."""
    return sum(part.accepted > 0 for part in plan.parts), sum(part.accepted for part in plan.parts)
