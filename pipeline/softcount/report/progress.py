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
            caption = _why_not_the_headline(points[-1][1], metrics) if key == "test_accuracy" else ""
            curves.append(Curve(title, points, "round", reference, "the labels alone", key != "objective", caption))
    return curves


def _why_not_the_headline(last: float, metrics: dict[str, Any]) -> str:
    """Nothing, if the last round's test accuracy reads the same as the finished model's."""
    final = metrics.get("test", {}).get("accuracy", last)
    if f"{last:.1%}" == f"{final:.1%}":
        return ""
    if other := metrics.get("no_class", {}).get("label"):
        reason = f"the finished model also answers {other} when it is unsure which class a row would have"
    else:
        reason = "the finished model is put together after the rounds, and is not simply the last one's"
    return f"The last round has {last:.1%} and the result above has {final:.1%}, because {reason}."
