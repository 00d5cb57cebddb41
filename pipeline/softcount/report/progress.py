"""The curves by round, which every iterative verb has."""

from typing import Any

from softcount.report.figures import Curve

CURVES = {  # a round's key: the title, and the section and key of metrics.json that hold the baseline
    "test_accuracy": ("Test accuracy by round", "test", "baseline_accuracy"),
    "held_out_accuracy": ("Held-out accuracy by round", "held_out", "baseline_accuracy"),
    "held_out_f1": ("Held-out F1 by round", "held_out", "baseline_f1"),
    "objective": ("The objective by round", "", ""),
    "change": ("The share that changed in each round", "", ""),
}


def progress(metrics: dict[str, Any]) -> list[Curve]:
    curves = []
    for key, (title, section, name) in CURVES.items():
        if key == "change" and any("objective" in record for record in metrics.get("rounds", ())):
            continue  # the change is then that of the objective, whose curve is drawn
        numbered = enumerate(metrics.get("rounds", ()), 1)
        points = [(number, record[key]) for number, record in numbered if key in record]
        if len(points) > 1:
            baseline = metrics.get(section, {}).get(name)
            reference = [] if baseline is None else [(points[0][0], baseline), (points[-1][0], baseline)]
            curves.append(Curve(title, points, "round", reference, "the labels alone", shares=key != "objective"))
    return curves
