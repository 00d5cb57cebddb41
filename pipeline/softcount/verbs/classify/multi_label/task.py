"""From a corpus and a few rows with lists of labels to a classifier, and what it gained over the labels alone."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from softcount.arrays import Bools, Floats
from softcount.jobs.workspace import Learned, Workspace
from softcount.labels.groups import scored_groups
from softcount.methods.classification.cross_validation import TRIAL_ROWS
from softcount.methods.classification.problem import Problem as SampledCorpus
from softcount.methods.multi_label.blend import Blend, Blended
from softcount.methods.multi_label.problem import Fold, LabelledSets, Problem, folds_of
from softcount.methods.multi_label.verdict import allowing_for_folds
from softcount.methods.rounds import Loop
from softcount.metrics.label_sets import label_set_comparison
from softcount.models.multi_label.scorer import sigmoid
from softcount.models.multi_label.thresholds import best_thresholds
from softcount.trained.multi_label import LabelSetPredictor, MultiLabelModel, presence
from softcount.verbs.classify.auto import FEWEST_ROWS
from softcount.verbs.classify.multi_label.blends import blend_for, student_blend
from softcount.verbs.classify.multi_label.encoding import encode
from softcount.verbs.classify.multi_label.review import ScoredSets, reviewed, with_checks, with_doubts
from softcount.verbs.classify.multi_label.summary import summarise
from softcount.verbs.classify.multi_label.teacher import earlier_teacher, take_lesson
from softcount.verbs.classify.spec import Spec
from softcount.verbs.shared.encoding import Encoded
from softcount.verbs.shared.repeats import count_repeats

SAMPLE_CELLS = 4_000_000  # rows times labels of the sample. With hundreds of labels, more would take gigabytes


@dataclass(frozen=True)
class Trained:
    outcome: Blended
    predictor: LabelSetPredictor

    @property
    def held_out(self) -> Floats:
        """(held-out rows, labels) probabilities."""
        assert self.outcome.trial.held_out is not None
        return sigmoid(self.outcome.trial.held_out)

    @property
    def given_held_out(self) -> Bools:
        return self.held_out >= self.predictor.thresholds


def learn(job: Spec, workspace: Workspace) -> Learned:
    teacher = earlier_teacher(job)
    data = encode(job, workspace, teacher.predictor.classes if teacher else ())
    classes = data.labels.classes
    corpus = SampledCorpus.of(data.labelled, data.unlabelled, job.seed, min(TRIAL_ROWS, SAMPLE_CELLS // len(classes)))
    problem, loop = _problem(job, data, corpus), workspace.loop(job.method, job.rounds, job.tolerance)
    blend = blend_for(data, problem.sample)
    trained = baseline = workspace.stage("baseline", lambda: _trained(blend.labels_alone(), problem, Loop(0), classes))

    enough = len(corpus.sample.without(data.labelled.rows)) >= FEWEST_ROWS
    lesson = take_lesson(job, workspace, data, problem, teacher) if job.teacher else None
    if lesson:  # A student's rounds are slow, since it has many labelled rows, and the second adds nothing.
        student = student_blend(data, lesson.problem.labelled)
        trained = _trained(student, lesson.problem, replace(loop, rounds=min(job.rounds, 1)), classes)
    elif job.method == "auto" and job.rounds and enough and blend.self_trained:
        trained = _trained(blend, problem, loop, classes)

    predictor, answers = trained.predictor, {"label": data.labels.column}
    encoder = data.encoder.only(predictor.scorer.names)
    model = MultiLabelModel(data.inputs, answers, encoder, predictor, problem.labelled.rates)
    metrics: dict[str, Any] = {
        "method": job.method,
        "multi_label": True,
        **trained.outcome.metrics,
        **data.counts(corpus.size + data.shards.sum("count", count_repeats)),
        "used_corpus": trained is not baseline,
        "weights": trained.outcome.weights,
        "thresholds": dict(zip(classes, predictor.thresholds.tolist(), strict=True)),
    }
    scored, held_out = None, None  # The report shows the most telling rows, which are scored last.
    if lesson:  # Every label has reached a student through its teacher, so it cannot be cross-validated.
        metrics["teacher"] = lesson.metrics
    elif problem.folds and not data.labels.dev:
        held_out = LabelledSets.joined([fold.held_out for fold in problem.folds])
        scored = ScoredSets(held_out.present > 0, trained.given_held_out, classes, "held-out labelled rows")
        scores = label_set_comparison(scored.truth, scored.given, baseline.given_held_out, classes)
        metrics["cross_validation"] = allowing_for_folds(scores, len(problem.folds))
    for name, table in (("dev", data.labels.dev), ("test", data.labels.test)):
        if table:
            rows, names = data.encoder.encode(table), model.names_with(table)
            scored = ScoredSets(presence(table, names), predictor.given(rows, names), names, f"{name} rows")
            alone = baseline.predictor.given(rows, names)
            groups = scored_groups(table, rows, data.inputs)
            metrics[name] = label_set_comparison(scored.truth, scored.given, alone, names, groups)

    summary = summarise(metrics, data, labels_a_row=predictor.decide(problem.sample)[1].sum(axis=1).mean())
    learned = Learned(model, metrics, summary, data.predictions(predictor, job.probabilities))
    learned = reviewed(learned, data, predictor, scored, job.probabilities)
    if data.labels.test:
        learned = with_checks(learned, data)
    if held_out is None:
        return learned
    return with_doubts(learned, data, held_out.rows.numbers, held_out.present > 0, trained.held_out)


def _problem(job: Spec, data: Encoded, corpus: SampledCorpus) -> Problem:
    """A row and its repeats count for one. If the corpus is tiny, the labelled rows stand in for its sample."""
    groups = data.labelled.group_numbers
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    labelled = LabelledSets(data.labelled.rows, data.labelled.targets, data.labels.weights / sizes[group_of])
    folds = folds_of(labelled, groups, job.folds, job.seed)
    if dev := data.labels.dev:
        present = presence(dev, data.labels.classes).astype(np.float32)
        folds = (Fold(labelled, LabelledSets(data.encoder.encode(dev), present, np.ones(len(dev)))),)
    # A held-out row that a fold had learned from, even without its labels, would look surer than new rows do.
    sample = corpus.sample.without(folds[0].held_out.rows if dev else labelled.rows)
    if len(sample) < FEWEST_ROWS:
        sample = labelled.rows.thinned(TRIAL_ROWS)
    return Problem(labelled, folds, corpus.corpus, sample)


def _trained(blend: Blend, problem: Problem, loop: Loop, classes: tuple[str, ...]) -> Trained:
    outcome = blend(problem, loop)
    thresholds = best_thresholds(outcome.model.probabilities(problem.sample))
    return Trained(outcome, LabelSetPredictor(classes, outcome.model, thresholds))
