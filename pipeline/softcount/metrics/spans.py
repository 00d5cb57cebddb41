"""Labelled spans of tokens, and their exact-match precision, recall and F1 (Tjong Kim Sang and De Meulder 2003)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from softcount.arrays import Bools, Floats, Ints
from softcount.metrics.repeats import group_totals

RESAMPLES = 2000  # More would steady the last digit of an interval, and take longer.


@dataclass(frozen=True)
class Spans:
    """Spans that do not overlap, in order. Tokens are numbered through all the sentences, end to end."""

    starts: Ints
    stops: Ints  # one past the last token
    types: Ints

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, chosen: Ints | Bools) -> "Spans":
        return Spans(self.starts[chosen], self.stops[chosen], self.types[chosen])

    def rows(self, offsets: Ints) -> Ints:
        """The sentence that each span is in."""
        return np.searchsorted(offsets, self.starts, "right") - 1

    def among(self, others: "Spans") -> Bools:
        """Whether each span is one of the others, with the same ends and the same type."""
        if not len(others):
            return np.zeros(len(self), bool)
        nearest = others.take(np.minimum(np.searchsorted(others.starts, self.starts), len(others) - 1))
        return np.asarray(
            (nearest.starts == self.starts) & (nearest.stops == self.stops) & (nearest.types == self.types)
        )


def span_counts(predicted: Spans, truth: Spans, offsets: Ints) -> Ints:
    """(sentences, 3): how many spans of each sentence are right, predicted and true."""
    right = predicted.take(predicted.among(truth))
    counts = [np.bincount(spans.rows(offsets), minlength=len(offsets) - 1) for spans in (right, predicted, truth)]
    return np.column_stack(counts)


def f1(counts: Ints | Floats) -> Floats:
    """F1 from counts of right, predicted and true spans, which lie along the last axis. With no spans it is 0."""
    return np.asarray(2 * counts[..., 0] / np.maximum(counts[..., 1] + counts[..., 2], 1))


def type_counts(predicted: Spans, truth: Spans, types: int) -> Ints:
    """(types, 3): how many spans of each of the first `types` types are right, predicted and true."""
    right = predicted.take(predicted.among(truth))
    return np.column_stack([np.bincount(spans.types, minlength=types)[:types] for spans in (right, predicted, truth)])


def span_scores(by_type: Ints, names: Sequence[str]) -> dict[str, Any]:
    """Precision, recall and F1 over all spans, and for each type that is predicted or true, from `type_counts`."""
    types = {name: _scores(counts) for name, counts in zip(names, by_type, strict=True) if counts.any()}
    return _scores(by_type.sum(axis=0)) | {"types": types}


def paired_bootstrap(counts: Ints, baseline_counts: Ints, groups: Ints | None = None) -> dict[str, Any]:
    """Compare two taggers' F1 by resampling the sentences (Koehn 2004). Both counts are from `span_counts`.

    A sentence is drawn together with its repeats. Those with the same counts are interchangeable, so a resample only
    draws how many there are of each kind.
    """
    kinds, sizes = np.unique(group_totals(np.hstack([counts, baseline_counts]), groups), axis=0, return_counts=True)
    totals = np.random.default_rng(0).multinomial(sizes.sum(), sizes / sizes.sum(), RESAMPLES) @ kinds
    gains = f1(totals[:, :3]) - f1(totals[:, 3:])
    contrary = min(np.count_nonzero(gains <= 0), np.count_nonzero(gains >= 0))
    return {
        "f1": float(f1(counts.sum(axis=0))),
        "baseline_f1": float(f1(baseline_counts.sum(axis=0))),
        "gain_interval": np.quantile(gains, [0.025, 0.975]).tolist(),
        "p_value": min(1.0, 2 * (int(contrary) + 1) / (RESAMPLES + 1)),
    }


def _scores(counts: Ints) -> dict[str, Any]:
    right, predicted, true = counts.tolist()
    return {
        "f1": float(f1(counts)),
        "precision": right / max(predicted, 1),
        "recall": right / max(true, 1),
        "spans": true,
        "predicted_spans": predicted,
    }
