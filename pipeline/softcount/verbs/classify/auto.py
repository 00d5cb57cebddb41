"""What `--method auto` adds to a job: the candidates that suit its features, and an account of their weights."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.arrays import Floats, Ints
from softcount.engine.shards import Shards
from softcount.features.dense.lsa import learn_lsa
from softcount.features.kinds import TABLE, is_encoder
from softcount.methods.classification.auto import candidates
from softcount.methods.classification.auto.blend import Auto, Blend, Reason
from softcount.methods.classification.auto.candidates import Candidates
from softcount.methods.classification.auto.hedge import Hedged
from softcount.methods.classification.auto.sentence_vectors import of_sentence_vectors
from softcount.methods.classification.baseline import ridge_on_terms, terms_of
from softcount.methods.classification.mix_estimate import MixEstimate
from softcount.methods.classification.problem import Problem, ViewLearner
from softcount.metrics.significance import weighted_accuracy
from softcount.models.classification.kernel_ridge import KernelRidge
from softcount.models.probability import log_softmax
from softcount.models.rows import Examples, Rows, View
from softcount.report.figures import Estimate, Intervals
from softcount.report.summary import Summary, Table
from softcount.verbs.classify.spec import Spec
from softcount.verbs.classify.word_pairs import WITH_PAIRS, WORDS
from softcount.verbs.shared.encoding import Encoded

FEWEST_ROWS = 50  # unlabelled ones, below which there is nothing to try
LSA_TERMS = 20_000  # the rest are too rare in the sample to be worth their time
ROWS_A_DIMENSION = 5  # of the LSA. With fewer, the discriminant would only learn its own labels by heart
TABLE_PRIOR = 2.0  # the baseline's weight on a table, whose classes are seldom its clusters

REASONS = {
    Reason.EVIDENCE: "these weights best explained the held-out labels",
    Reason.NO_GAIN: "the held-out labels spoke against blending it with the other candidates",
    Reason.ANOTHER_DOMAIN: "the labelled rows can rule a candidate out, but cannot say which suits the corpus best",
    Reason.NOTHING_TO_HOLD_OUT: "no class has a labelled row to spare, so these are the usual weights, untested here",
    Reason.NO_FOLDS: "there is no cross-validation to judge by, so these are the usual weights, untested here",
}


def build_auto(
    job: Spec,
    data: Encoded,
    problem: Problem,
    baseline: ViewLearner,
    words: ViewLearner | None,
    mix: MixEstimate,
    dev: Examples | None,
) -> Auto | Hedged:
    """All the terms are one view, and each other set of features is another. `words` is from `words_beside_encoder`."""
    is_table = data.view.names == (TABLE,)
    terms, others = _views(data, problem)
    found = candidates.of_baseline(baseline, TABLE_PRIOR) if is_table else candidates.of_baseline(baseline)
    of_terms = Candidates(())
    if terms.names:
        ridge = (words or baseline).learner
        if not isinstance(ridge, KernelRidge):
            ridge = ridge_on_terms(terms, data.encoder, data.labelled, data.labels.classes)
        of_terms = candidates_of_terms(job, terms, ridge, problem.sample, data.labelled)
        found += of_terms
    for name, title in zip(others, _titles(others), strict=True):
        view, step = View((name,)), data.encoder.steps[name]
        if is_encoder(name):
            named = step.encode(pa.table({"text": data.labels.class_texts}), {})
            found += of_sentence_vectors(view, title, problem.sample, baseline, data.labelled, named)
        else:
            found += candidates.of_others(view, title, job.smoothing, problem.sample, baseline)
    everything = Auto(found, mix, job.folds, dev, cautious=is_table)
    if not words:
        return everything
    return Hedged(everything, Auto(candidates.of_baseline(words) + of_terms, mix, job.folds, dev))


def words_beside_encoder(data: Encoded, problem: Problem) -> ViewLearner | None:
    """The baseline of the words, if there is an encoder beside them, for the class mix and the hedge."""
    terms, others = _views(data, problem)
    if not (terms.names and len(data.labelled) and any(map(is_encoder, others))):
        return None
    return ViewLearner(ridge_on_terms(terms, data.encoder, data.labelled, data.labels.classes), terms)


def _views(data: Encoded, problem: Problem) -> tuple[View, list[str]]:
    """The terms, and the names of the other features."""
    matrices = problem.sample.matrices
    names = [
        name for name in dict.fromkeys([*data.view.names, *matrices]) if name != WORDS or WITH_PAIRS not in matrices
    ]
    terms = View(tuple(name for name in names if terms_of(data.encoder.steps[name])))
    return terms, [name for name in names if name not in terms.names]


def candidates_of_terms(job: Spec, terms: View, ridge: KernelRidge, sample: Rows, labelled: Examples) -> Candidates:
    """Their LSA is learned from the commonest of the first set of terms, without the pairs of words."""
    name = WORDS if terms.names[0] == WITH_PAIRS else terms.names[0]
    matrix = sample.matrices[name][:, :LSA_TERMS]
    dimensions = min(job.dimensions, len(sample) // ROWS_A_DIMENSION)
    lsa = learn_lsa(Shards.here(matrix), name, matrix.shape, dimensions, job.seed)
    return candidates.of_terms(terms, ridge, lsa.basis, job.smoothing, sample, labelled)


def _titles(names: list[str]) -> list[str]:
    """Short names, such as `embedding`, which are numbered if two would be the same."""
    kinds = [name.partition(":")[0] for name in names]
    return [f"{kind} {kinds[: at + 1].count(kind)}" if kinds.count(kind) > 1 else kind for at, kind in enumerate(kinds)]


def choice_metrics(blend: Blend, scoring_mix: Floats | None, groups: Ints | None) -> dict[str, Any]:
    """Held-out rows are weighted to the `scoring_mix`, or count as they come. `groups` are their repeats."""
    found: list[dict[str, Any]] = []
    for at, name in enumerate(blend.names):
        found.append({"name": name, "weight": float(blend.weights[at])})
        if blend.trial:
            alone = blend.alone[at]
            scored = blend.trial.baseline if at == 0 else alone
            accuracy, interval = weighted_accuracy(scored.right, scored.weights(scoring_mix), groups)
            chance = np.log(blend.trial.mix.shares)
            above_chance = (log_softmax(alone.scores) - chance)[np.arange(len(alone.scores)), alone.labels]
            found[-1] |= {"accuracy": accuracy, "interval": interval, "evidence": float(above_chance.sum())}
    chosen = [one["name"] for one in sorted(found, key=lambda one: -one["weight"]) if one["weight"]]
    return {"candidates": found, "chosen": chosen, "reason": blend.reason.value, "used_corpus": blend.used_corpus}


def explained(summary: Summary, metrics: dict[str, Any]) -> Summary:
    """The summary, with what was tried, what was chosen, and why."""
    found, chosen = {one["name"]: one for one in metrics["candidates"]}, metrics["chosen"]
    parts = ", ".join(f"{name} ({found[name]['weight']:.0%})" for name in chosen)
    choice = f"chose {chosen[0]}" if len(chosen) == 1 else f"blended {parts}"
    summary = replace(summary, notes=[f"auto {choice}: {REASONS[Reason(metrics['reason'])]}.", *summary.notes])
    if "accuracy" not in metrics["candidates"][0]:
        return summary
    title = f"The candidates, on the {'dev' if 'dev' in metrics else 'held-out labelled'} rows"
    table = Table(title, ["candidate", "accuracy", "95% interval", "weight"], [*map(_row, found.values())])
    estimates = [Estimate(name, one["accuracy"], one["interval"], name in chosen) for name, one in found.items()]
    return replace(summary, tables=[table, *summary.tables], figures=[Intervals(title, estimates), *summary.figures])


def _row(one: dict[str, Any]) -> list[str]:
    interval = "{:.1%} to {:.1%}".format(*one["interval"])
    return [one["name"], f"{one['accuracy']:.1%}", interval, f"{one['weight']:.0%}"]
