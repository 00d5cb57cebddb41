"""An account of the candidates that `auto` blended, and of their weights."""

from dataclasses import replace
from typing import Any

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.methods.classification.auto.method import Choice, Grounds
from softcount.methods.classification.problem import Problem
from softcount.metrics.significance import weighted_accuracy
from softcount.models.probability import log_softmax
from softcount.report.figures import Estimate, Intervals
from softcount.report.summary import Summary, Table

REASONS = {
    Grounds.EVIDENCE: "these weights best explained the held-out labels",
    Grounds.NO_GAIN: "the held-out labels spoke against blending it with the other candidates",
    Grounds.ANOTHER_DOMAIN: "the labelled rows can rule a candidate out, but cannot say which suits the corpus best",
    Grounds.NOTHING_TO_HOLD_OUT: "no class has a labelled row to spare, so these are the usual weights, untested here",
    Grounds.NO_FOLDS: "there is no cross-validation to judge by, so these are the usual weights, untested here",
    Grounds.EARLIER_FIT: "these are the weights of an earlier fit",
}


def choice_metrics(choice: Choice, problem: Problem, scoring_mix: Floats | None, groups: Ints | None) -> dict[str, Any]:
    """Held-out rows are weighted to the `scoring_mix`, or count as they come. `groups` are their repeats."""
    found: list[dict[str, Any]] = []
    for at, (name, weight) in enumerate(choice.weights.items()):
        found.append({"name": name, "weight": weight / sum(choice.weights.values())})
        if trial := choice.trial:
            alone = replace(trial.baseline, scores=trial.alone[at])
            scored = trial.baseline if at == 0 else alone
            accuracy, interval = weighted_accuracy(scored.right, scored.weights(scoring_mix), groups)
            above_chance = (log_softmax(alone.scores) - np.log(problem.shares))[
                np.arange(len(alone.scores)), alone.labels
            ]
            found[-1] |= {"accuracy": accuracy, "interval": interval, "evidence": float(above_chance.sum())}
    chosen = [one["name"] for one in sorted(found, key=lambda one: -one["weight"]) if one["weight"]]
    return {"candidates": found, "chosen": chosen, "reason": choice.reason.value, "used_corpus": choice.used_corpus}


def explained(summary: Summary, metrics: dict[str, Any]) -> Summary:
    """The summary, with what was tried, what was chosen, and why."""
    found, chosen = {one["name"]: one for one in metrics["candidates"]}, metrics["chosen"]
    parts = ", ".join(f"{name} ({found[name]['weight']:.0%})" for name in chosen)
    choice = f"chose {chosen[0]}" if len(chosen) == 1 else f"blended {parts}"
    summary = replace(summary, details=[f"auto {choice}: {REASONS[Grounds(metrics['reason'])]}.", *summary.details])
    if "accuracy" not in metrics["candidates"][0]:
        return summary
    title = f"The candidates, on the {'dev' if 'dev' in metrics else 'held-out labelled'} rows"
    table = Table(title, ["candidate", "accuracy", "95% interval", "weight"], [*map(_row, found.values())], brief=False)
    estimates = [Estimate(name, one["accuracy"], one["interval"], name in chosen) for name, one in found.items()]
    return replace(summary, tables=[table, *summary.tables], figures=[Intervals(title, estimates), *summary.figures])


def _row(one: dict[str, Any]) -> list[str]:
    interval = "{:.1%} to {:.1%}".format(*one["interval"])
    return [one["name"], f"{one['accuracy']:.1%}", interval, f"{one['weight']:.0%}"]
