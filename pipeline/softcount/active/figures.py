"""How good the model is by its check rows, now and at each earlier number of labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from softcount.active.work import Work
from softcount.metrics.significance import Z
from softcount.report.advice import CHECKS, class_findings
from softcount.trained.counting.count import Counted

MEASURES = {"accuracy": "accuracy", "micro_f1": "micro-F1", "f1": "span F1"}  # by their keys in metrics.json


class Bounded(NamedTuple):
    value: float
    low: float  # of the 95% interval
    high: float


@dataclass(frozen=True)
class Figures:
    labels: int  # the rows that had a label
    check_rows: int
    measure: str
    score: Bounded
    recall: dict[Any, Bounded]  # by class: its name, but in the folder its number
    shares: dict[Any, Bounded]  # of the corpus. There are none for entities
    findings: tuple[str, ...] = ()

    @staticmethod
    def of(labels: int, scores: Mapping[str, Any], shares: dict[str, Bounded]) -> "Figures":
        """`scores` are the `cross_validation` of metrics.json."""
        key = next(key for key in MEASURES if key in scores)
        classes = scores["classes"]
        return Figures(
            labels=labels,
            check_rows=scores["check_rows"],
            measure=MEASURES[key],
            score=_estimate(scores[key], *scores[f"{key}_interval"]),
            recall={
                name: _estimate(one["recall"], *one["recall_interval"]) for name, one in classes.items() if one["rows"]
            },
            shares=shares,
            findings=tuple(class_findings(classes, CHECKS)),
        )

    def rekeyed(self, keys: Mapping[Any, Any]) -> "Figures":
        recall, shares = ({keys[key]: one for key, one in part.items()} for part in (self.recall, self.shares))
        return replace(self, recall=recall, shares=shares)


def corpus_shares(counted: Counted, sample_rows: int, corpus_rows: int) -> dict[str, Bounded]:
    """The shares in a random sample of the corpus, with the error of that sample added to their intervals."""
    if not counted.shares:
        return {}
    share, unseen = counted.share[0], 1 / sample_rows - 1 / corpus_rows
    reach = Z * np.sqrt(share * (1 - share) * unseen)
    low = share - np.hypot(share - counted.shares.low[0], reach)
    high = share + np.hypot(counted.shares.high[0] - share, reach)
    return {name: _estimate(share[at], low[at], high[at]) for at, name in enumerate(counted.labels)}


def extended(curve: Sequence[Figures], figures: Figures, work: Work) -> list[Figures]:
    """The curve as the folder keeps it. After an undo or a correction, a new point replaces outdated ones."""
    numbered = figures.rekeyed({one.name: str(one.number) for one in work.classes})
    return [*(point for point in curve if point.labels < figures.labels), numbered]


def shown(curve: Sequence[Figures], work: Work) -> list[Figures]:
    """Under the classes' present names, and without the points that had a class which is gone."""
    names = {str(one.number): one.name for one in work.classes}
    return [
        point.rekeyed(names)
        for point in curve
        if point.labels <= len(work.labelled) and names.keys() >= {*point.recall, *point.shares}
    ]


def _estimate(*values: float) -> Bounded:
    return Bounded(*(round(float(np.clip(value, 0, 1)), 4) for value in values))
