"""What `--method auto` adds to a job: features of its own, and an account of its choice."""

from dataclasses import replace
from typing import Any

import numpy as np

from softcount.arrays import Floats
from softcount.features.dense.lsa import Lsa, Projected, learn_lsa
from softcount.features.encoder import Encoder
from softcount.features.text.terms import Terms
from softcount.methods.classification.auto.blend import Blend
from softcount.methods.classification.auto.candidates import LSA
from softcount.methods.classification.problem import Problem
from softcount.metrics.significance import weighted_accuracy
from softcount.models.rows import Rows, View
from softcount.report.figures import Estimate, Intervals
from softcount.report.summary import Summary, Table
from softcount.tasks.labelling.encoding import Encoded, Shard
from softcount.tasks.verbs.classify.spec import Spec

FEWEST_ROWS = 50  # unlabelled ones, below which there is nothing to try
LSA_ROWS = 200_000  # more hardly move the basis
ROWS_A_DIMENSION = 5  # with fewer, ridge regression would only learn its own labels by heart

REASONS = {
    "no gain": "no other candidate explained the held-out labels better than it, and better than chance",
    "evidence": "each counts by how well it explained the held-out labels",
    "another domain": "the labelled rows can rule a candidate out, but cannot say which suits the corpus best",
    "nothing to hold out": "no class has a labelled row to spare, so these are the usual weights, untested here",
    "no folds": "with no cross-validation to judge by, it is the one that strays least from the labels",
}


def with_lsa(job: Spec, data: Encoded, problem: Problem) -> tuple[Encoded, Problem]:
    """Add the LSA of the first set of terms, if there is one, and the job has no LSA already."""
    terms = [(name, step) for name, step in data.encoder.steps.items() if isinstance(step, Terms)]
    if LSA in data.view.names or not terms:
        return data, problem
    name, step = terms[0]
    share = min(1.0, LSA_ROWS / problem.size)
    matrices = problem.corpus.map(_part, View((name,)), share)
    dimensions = min(job.dimensions, problem.size // ROWS_A_DIMENSION)
    lsa = learn_lsa(matrices, name, (int(share * problem.size), len(step.vocabulary)), dimensions, job.seed)

    labelled = replace(data.labelled, rows=Rows.joined([_projected(data.labelled.rows, lsa)]))
    encoder = Encoder({**data.encoder.steps, LSA: lsa})
    data = replace(data, encoder=encoder, shards=data.shards.map(_projected_shard, lsa), labelled=labelled)
    sample = Rows.joined([_projected(problem.sample, lsa)])
    return data, replace(problem, labelled=labelled, corpus=data.unlabelled, sample=sample)


def _part(rows: Rows, view: View, share: float) -> Any:
    return view.of(rows.thinned(int(np.ceil(share * len(rows)))))


def _projected(rows: Rows, lsa: Lsa) -> Rows:
    return Rows(rows.numbers, Projected(rows.matrices, LSA, lsa))


def _projected_shard(shard: Shard, lsa: Lsa) -> Shard:
    return Shard(_projected(shard.unlabelled, lsa), _projected(shard.others, lsa))


def choice_metrics(blend: Blend, mix: Floats | None) -> dict[str, Any]:
    """Held-out rows count so as to have this class `mix`, or else as they come."""
    found: list[dict[str, Any]] = []
    for at, candidate in enumerate(blend.candidates):
        found.append({"name": candidate.name, "weight": float(blend.weights[at])})
        if blend.trial and blend.evidence is not None:
            accuracy, interval = weighted_accuracy(blend.trial.right(at + 1), blend.trial.weights(mix))
            found[-1] |= {"accuracy": accuracy, "interval": interval, "evidence": float(blend.evidence[at])}
    chosen = [one["name"] for one in sorted(found, key=lambda one: -one["weight"]) if one["weight"]]
    return {"candidates": found, "chosen": chosen, "reason": blend.reason, "used_corpus": blend.used_corpus}


def explained(summary: Summary, metrics: dict[str, Any]) -> Summary:
    """The summary, with what was tried, what was chosen, and why."""
    found, chosen = {one["name"]: one for one in metrics["candidates"]}, metrics["chosen"]
    parts = ", ".join(f"{name} ({found[name]['weight']:.0%})" for name in chosen)
    choice, reason = f"blended {parts}", REASONS[metrics["reason"]]
    if len(chosen) == 1:
        choice = f"chose {chosen[0]}"
        reason = "it explained the held-out labels best by far" if metrics["reason"] == "evidence" else reason
    summary = replace(summary, notes=[f"auto {choice}: {reason}.", *summary.notes])
    if "accuracy" not in metrics["candidates"][0]:
        return summary
    title = f"The candidates, on the {'dev' if 'dev' in metrics else 'held-out labelled'} rows"
    table = Table(title, ["candidate", "accuracy", "95% interval", "evidence", "weight"], [*map(_row, found.values())])
    estimates = [Estimate(name, one["accuracy"], one["interval"], name in chosen) for name, one in found.items()]
    return replace(summary, tables=[table, *summary.tables], figures=[Intervals(title, estimates), *summary.figures])


def _row(one: dict[str, Any]) -> list[str]:
    interval = "{:.1%} to {:.1%}".format(*one["interval"])
    return [one["name"], f"{one['accuracy']:.1%}", interval, f"{one['evidence']:+.1f}", f"{one['weight']:.0%}"]
