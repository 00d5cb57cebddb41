"""Scores for rows with any number of labels. `truth` and `predicted` are (rows, labels)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from softcount.arrays import Bools, Floats, Ints
from softcount.metrics.repeats import group_totals

RESAMPLES = 1000  # More would steady the last digit of an interval, and take longer.


def label_set_scores(truth: Bools, predicted: Bools, names: Sequence[str]) -> dict[str, Any]:
    """Micro-F1 pools all decisions. Macro-F1 is the mean F1 of the labels that some row has or is given."""
    hits, true, given = (truth & predicted).sum(axis=0), truth.sum(axis=0), predicted.sum(axis=0)
    precision, recall, f1 = _share(hits, given), _share(hits, true), _share(2 * hits, true + given)
    used = np.flatnonzero(true + given)
    return {
        "rows": len(truth),
        "micro_f1": float(_share(2 * hits.sum(), true.sum() + given.sum())),
        "macro_f1": float(_share(f1.sum(), len(used))),
        "precision": float(_share(hits.sum(), given.sum())),
        "recall": float(_share(hits.sum(), true.sum())),
        "exact_match": float((truth == predicted).all(axis=1).mean()),
        "labels": {
            names[at]: {
                "precision": float(precision[at]),
                "recall": float(recall[at]),
                "f1": float(f1[at]),
                "rows": int(true[at]),
            }
            for at in used.tolist()
        },
    }


def label_set_comparison(
    truth: Bools, predicted: Bools, baseline: Bools, names: Sequence[str], groups: Ints | None = None
) -> dict[str, Any]:
    """The scores beside a baseline's, with 95% intervals of micro-F1 and its gain from a paired bootstrap.

    A row is drawn together with its repeats.
    """
    counts = np.array(
        [(2 * (truth & one).sum(axis=1), truth.sum(axis=1) + one.sum(axis=1)) for one in (predicted, baseline)]
    )
    counts = group_totals(counts.T, groups).T
    random, rows = np.random.default_rng(0), counts.shape[-1]
    totals = np.array(
        [counts @ np.bincount(random.integers(rows, size=rows), minlength=rows) for _ in range(RESAMPLES)]
    )
    ours, theirs = _share(totals[..., 0], totals[..., 1]).T
    alone = label_set_scores(truth, baseline, names)
    return label_set_scores(truth, predicted, names) | {
        "micro_f1_interval": np.quantile(ours, [0.025, 0.975]).tolist(),
        "baseline_micro_f1": alone["micro_f1"],
        "baseline_macro_f1": alone["macro_f1"],
        "gain_interval": np.quantile(ours - theirs, [0.025, 0.975]).tolist(),
    }


def _share(part: Floats | Ints, whole: Floats | Ints | int) -> Floats:
    """The share is 0 where the whole is 0."""
    return np.asarray(part / np.maximum(whole, 1))
