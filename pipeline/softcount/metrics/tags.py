"""Scores of a tagger, over the tokens that have a true tag."""

from typing import Any

import numpy as np

from softcount.arrays import Bools, Ints
from softcount.metrics.labels import confusion
from softcount.metrics.significance import comparison


def tag_scores(right: Bools, unknown: Bools) -> dict[str, Any]:
    """Accuracy on all tokens, and on the `unknown` ones, whose word was in no tagged sentence."""
    return {
        "tokens": len(right),
        "accuracy": float(right.mean()),
        "unknown_tokens": int(unknown.sum()),
        "unknown_accuracy": float(right[unknown].mean()) if unknown.any() else None,
    }


def against_baseline(right: Bools, baseline_right: Bools, groups: Ints | None = None) -> dict[str, Any]:
    """The share of the baseline's errors that are gone, with McNemar's test on the tokens."""
    errors, scores = int(np.sum(~baseline_right)), comparison(right, baseline_right, groups=groups)
    scores["tokens"] = scores.pop("rows")
    return scores | {"error_reduction": 1 - int(np.sum(~right)) / errors if errors else None}


def many_to_one(states: Ints, truth: Ints) -> Ints:
    """Map each token's state to the true tag that the state most often coincides with."""
    return np.asarray(confusion(states, truth, max(states.max(), truth.max()) + 1).argmax(axis=1)[states])
