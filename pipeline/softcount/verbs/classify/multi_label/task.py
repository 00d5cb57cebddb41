"""From a corpus and a few rows with lists of labels to a classifier, and what it gained over the labels alone."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.arrays import Floats
from softcount.errors import InputError
from softcount.evaluation.panel import folds_for
from softcount.jobs.workspace import Learned, Workspace
from softcount.labels.answers.label_sets import known_labels
from softcount.labels.groups import scored_groups
from softcount.methods.classification.auto.candidates import Candidates
from softcount.methods.classification.auto.label_sets import (
    LabelSets,
    fit_label_sets,
    label_rates,
    label_set_candidates,
    label_set_folds,
    student_candidates,
)
from softcount.methods.classification.auto.links import with_rest
from softcount.methods.classification.auto.unasked import UNASKED, completed, completed_split
from softcount.methods.classification.cross_validation import ENOUGH_ROWS, TRIAL_ROWS, Split
from softcount.methods.classification.problem import FEWEST_ROWS, Problem
from softcount.methods.rounds import Loop
from softcount.models.rows import Examples
from softcount.trained.multi_label import LabelSetPredictor, MultiLabelModel, presence
from softcount.trained.saved import load_model
from softcount.verbs.classify.check_rows import with_standing
from softcount.verbs.classify.multi_label.encoding import encode
from softcount.verbs.classify.multi_label.judging import cross_validated
from softcount.verbs.classify.multi_label.review import ScoredSets, reviewed, with_checks, with_doubts
from softcount.verbs.classify.multi_label.sources import weigh_sources, with_weighed
from softcount.verbs.classify.multi_label.summary import summarise
from softcount.verbs.classify.spec import Spec
from softcount.verbs.classify.teacher import TeacherLesson, take_lesson
from softcount.verbs.shared.encoding import Encoded
from softcount.verbs.shared.repeats import count_repeats

HELD_OUT_SHARE = 0.2  # of a teacher's rows
SAMPLE_CELLS = 4_000_000  # rows times labels of the sample. With hundreds of labels, more would take gigabytes


def learn(job: Spec, workspace: Workspace) -> Learned:
    teacher = _earlier_teacher(job)
    data, weighed = weigh_sources(encode(job, workspace, teacher.predictor.classes if teacher else ()))
    data, standing = with_standing(data)
    job = replace(job, folds=folds_for(standing, job.folds))
    classes, dev = data.labels.classes, data.labels.dev
    problem, has_corpus = _problem(job, data)
    folds = [] if dev and not standing.checks else label_set_folds(problem.labelled, job.folds, job.seed)
    splits = folds = [completed_split(fold, data.view) for fold in folds]
    if dev:
        splits = [Split(problem.labelled, Examples(data.encoder.encode(dev), _as_given(dev, classes)))]
    loop = workspace.loop(job.method, job.rounds, job.tolerance)
    candidates = label_set_candidates(data.view, data.encoder, problem, classes)
    alone = Candidates(candidates.supervised)
    with workspace.during("baseline"):
        trained = baseline = fit_label_sets(alone, problem, splits, Loop(0))

    lesson = take_lesson(job, workspace, replace(data, labelled=problem.labelled), teacher) if job.teacher else None
    if lesson:
        trained = _student(lesson, data, problem, loop)
    elif job.method != "supervised" and job.rounds and has_corpus and candidates.self_trained:
        trained = fit_label_sets(candidates, problem, splits, loop)

    predictor, of_baseline = (LabelSetPredictor(classes, one.model, one.thresholds) for one in (trained, baseline))
    answers = {"label": data.labels.column}
    encoder = data.encoder.only(predictor.scorer.names)
    model = MultiLabelModel(data.inputs, answers, encoder, predictor, label_rates(problem.labelled))
    metrics: dict[str, Any] = {
        "method": job.method,
        "multi_label": True,
        **trained.metrics,
        **data.counts(problem.size + data.shards.sum("count", count_repeats)),
        "how_chosen": standing.counts,
        "used_corpus": trained is not baseline,
        "weights": trained.weights,
        "thresholds": dict(zip(classes, predictor.thresholds.tolist(), strict=True)),
    }
    scored, places = None, None  # The report shows the most telling rows, which are scored last.
    if lesson:  # Every label has reached a student through its teacher, so it cannot be cross-validated.
        metrics["teacher"] = lesson.metrics
    elif folds:
        if dev:  # Those have been held out so far, and not the labelled rows.
            again = fit_label_sets(alone if trained is baseline else candidates, problem, folds, loop.stage("folds"))
            trained = replace(trained, held_out=again.held_out)
            baseline = replace(baseline, held_out=fit_label_sets(alone, problem, folds, Loop(0)).held_out)
        numbers = np.concatenate([fold.held_out.rows.numbers for fold in folds])
        places = np.searchsorted(data.labelled.rows.numbers, numbers)
        model, scored, found = cross_validated(model, data, standing, places, trained, baseline, len(folds))
        metrics |= found
    for name, table in (("dev", dev), ("test", data.labels.test)):
        if table:
            rows, names = data.encoder.encode(table), model.names_with(table)
            asked = known_labels(table, names)
            scored = ScoredSets(presence(table, names), predictor.given(rows, names) & asked, names)
            metrics[name] = scored.scores(
                of_baseline.given(rows, names) & asked, scored_groups(table, rows, data.inputs)
            )

    summary = summarise(job.out, metrics, data, labels_a_row=predictor.decide(problem.sample)[1].sum(axis=1).mean())
    learned = Learned(model, metrics, summary, predictions=None)
    learned = reviewed(learned, data, scored, job)
    if data.labels.test:
        learned = with_checks(learned, data)
    if weighed:
        learned = with_weighed(learned, data, weighed)
    return learned if places is None else with_doubts(learned, data, places, trained.held_out)


def _earlier_teacher(job: Spec) -> MultiLabelModel | None:
    if not job.teacher or job.teacher_is_encoder:
        return None
    model = load_model(job.teacher).model
    if not isinstance(model, MultiLabelModel) or list(model.inputs) != ["text"]:
        raise InputError(f"--teacher takes embedding:MODEL or a multi-label run on text, which {job.teacher} is not.")
    return model


def _student(lesson: TeacherLesson, data: Encoded, problem: Problem, loop: Loop) -> LabelSets:
    """Some of the teacher's rows are held out, to weigh and calibrate the student's blend."""
    rows, size = lesson.examples, len(lesson.taught)
    if size < FEWEST_ROWS:
        raise InputError(f"A teacher needs at least {FEWEST_ROWS} unlabelled rows. Check DATA and --teacher-rows.")
    held = (np.arange(len(rows)) < size) & (rows.rows.draws(problem.seed, 1) < min(HELD_OUT_SHARE, ENOUGH_ROWS / size))
    candidates = student_candidates(data.view, data.encoder, rows, data.labels.classes)
    loop = replace(loop, rounds=min(loop.rounds, 1))  # With so many labelled rows, a second is slow and adds nothing.
    return fit_label_sets(candidates, replace(problem, labelled=rows), [Split(rows.take(~held), rows.take(held))], loop)


def _problem(job: Spec, data: Encoded) -> tuple[Problem, bool]:
    """And whether there is a corpus to learn from. If it is tiny, the labelled rows stand in for its sample."""
    labels, weights = data.labels, data.labels.weights[:, None].astype(np.float32)
    labelled = replace(data.labelled, targets=weights * with_rest(data.labelled.targets))
    if not known_labels(labels.labelled, labels.classes).all():
        labelled = completed(
            replace(labelled, as_given=weights * _as_given(labels.labelled, labels.classes)), data.view
        )
    problem = Problem.of(labelled, data.unlabelled, job.seed, min(TRIAL_ROWS, SAMPLE_CELLS // len(labels.classes)))
    if len(problem.sample.without(labelled.rows)) >= FEWEST_ROWS:
        return problem, True
    return replace(problem, sample=labelled.rows.thinned(TRIAL_ROWS)), False


def _as_given(table: pa.Table, classes: tuple[str, ...]) -> Floats:
    return with_rest(np.where(known_labels(table, classes), presence(table, classes), UNASKED))
