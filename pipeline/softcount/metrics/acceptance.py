"""How right the rows that a threshold accepts are, together and class by class."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from softcount.arrays import Bools, Floats, Ints
from softcount.metrics.significance import weighted_accuracy


def acceptance_scores(
    accepted_as: Ints,
    right: Bools,
    weights: Floats,
    groups: Ints | None,
    names: Sequence[str],
    wanted: Mapping[str, float],
) -> dict[str, Any]:
    """`accepted_as` is each row's predicted class, or -1 if it is not accepted.

    A class falls short if its precision is under the one `wanted` of it. The clearest such case is listed first.
    """

    def scores(rows: Bools) -> dict[str, Any]:
        if not rows.any():
            return {"rows": 0, "precision": None, "precision_interval": None}
        precision, interval = weighted_accuracy(right[rows], weights[rows], None if groups is None else groups[rows])
        return {"rows": int(rows.sum()), "precision": precision, "precision_interval": interval}

    accepted = (accepted_as >= 0) & (weights > 0)
    classes: dict[str, dict[str, Any]] = {
        names[at]: scores(accepted & (accepted_as == at)) | {"wanted": wanted.get(names[at])}
        for at in np.unique(accepted_as[accepted])
    }
    short = [name for name, one in classes.items() if one["precision"] < (one["wanted"] or 0) - 1e-9]
    short.sort(key=lambda name: classes[name]["precision_interval"][1] - classes[name]["wanted"])
    share = float(np.average(accepted, weights=weights))
    return {"share": share, **scores(accepted), "classes": classes, "short_classes": short}
