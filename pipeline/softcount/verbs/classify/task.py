"""From a corpus and a few labels to a calibrated classifier, and what it gained over the labels alone."""

from dataclasses import replace
from functools import partial

import numpy as np

from softcount.evaluation.audit import audit
from softcount.evaluation.panel import folds_for
from softcount.jobs.workspace import Learned, Workspace
from softcount.methods.classification.cross_validation import scored_rows
from softcount.methods.classification.problem import Problem
from softcount.trained.classifier import ClassifierModel, Predictor, answers
from softcount.verbs.classify.check_rows import check_verdict, with_standing
from softcount.verbs.classify.decisions.held_out import marks_by_folds, marks_on_dev
from softcount.verbs.classify.decisions.new_classes import with_outsiders
from softcount.verbs.classify.decisions.precision import with_thresholds
from softcount.verbs.classify.decisions.summary import with_acceptance
from softcount.verbs.classify.encoding import encode
from softcount.verbs.classify.export import export
from softcount.verbs.classify.judging import judge
from softcount.verbs.classify.labels_alone import LabelsAlone
from softcount.verbs.classify.sources import weigh_sources, with_weighed
from softcount.verbs.classify.spec import Spec
from softcount.verbs.classify.summary import summarise
from softcount.verbs.classify.teacher import take_lesson
from softcount.verbs.classify.training import train
from softcount.verbs.classify.tuning import tune
from softcount.verbs.classify.wanted import Wanted
from softcount.verbs.shared.doubts import with_doubts
from softcount.verbs.shared.encoding import Encoded, earlier_run
from softcount.verbs.shared.review import reviewed

TEACHER_USAGE = "--teacher takes llm:MODEL, embedding:MODEL or"


def learn(job: Spec, workspace: Workspace) -> Learned:
    if job.multi_label:  # Other jobs need not wait for its imports.
        from softcount.verbs.classify.multi_label import task as multi_label

        return multi_label.learn(job, workspace)
    teacher, tuition = None, None
    if job.teacher_is_language_model:
        from softcount.verbs.classify.language_model.tuition import take_tuition

        tuition, weighed, workspace = take_tuition(job, workspace)
        people, data, standing = tuition.people, tuition.data, tuition.standing
    else:
        teacher = earlier_run(job.teacher, TEACHER_USAGE) if job.teacher and not job.teacher_is_encoder else None
        data, weighed = weigh_sources(job, workspace, encode(job, workspace, teacher))
        data, standing = with_standing(data)
        people = data
    job = replace(job, folds=folds_for(standing, job.folds))
    wanted = Wanted.of(job.precision).among(data.labels.classes, data.labels.other, job.label_case == "fold")
    lesson = take_lesson(job, workspace, data, teacher) if job.teacher and not tuition else None
    labels, alone = data.labels, LabelsAlone.of(data, workspace)
    tuning = tune(job, workspace, data, standing)
    trained = train(job, workspace, data, standing, alone, lesson)
    judged = judge(job, workspace, trained, alone, lesson, standing, labels.classes, tuning)
    metrics = trained.metrics(job, data) | judged.metrics | {"how_chosen": standing.counts}
    outsiders, sample = trained.outsiders, trained.whole.sample
    if tuning:
        data, sample = tuning.added_to(data), tuning.beside_sample(sample)
        alone = replace(alone, test=alone.test and tuning.beside(alone.test, labels.test))

    scorer = judged.calibration.sharpened(judged.scorer)
    membership = outsiders.model if outsiders else None
    predictor = Predictor(labels.classes, scorer, membership, labels.other, offsets=judged.calibration.offsets)
    model, held_out = _model(job, data, trained.problem, predictor), None
    by_folds, calibration = judged.by_folds, judged.calibration
    if by_folds and standing.checks:
        scored = scored_rows(data.labelled, job.folds, job.seed)
        checked = check_verdict(model, data, standing, by_folds, scored, calibration, outsiders)
        model, held_out = replace(model, checks=checked.kept), checked.marks
        metrics["cross_validation"] = checked.metrics
    elif by_folds:
        held_out = marks_by_folds(predictor, data, outsiders, by_folds.model, calibration, trained.mix, job)
    if alone.dev:
        held_out = marks_on_dev(predictor, data, outsiders)
    if job.precision:
        predictor, metrics["precision"] = with_thresholds(predictor, wanted, held_out, sample)
        model = replace(model, predictor=predictor)

    marks = model.marks(labels.test, alone.test) if alone.test else None
    if alone.test and marks:
        metrics["test"] = marks.scores(answers(alone.fitted, alone.test) if alone.fitted else None, predictor.wanted)
    pseudo_labels = partial(export, job, data, model.predictor, trained.outcome)
    outputs = {} if job.export is None else {"pseudo_labels": pseudo_labels}
    metrics = tuition.reported(metrics) if tuition else metrics
    learned = Learned(model, metrics, summarise(job, metrics), predictions=None, outputs=outputs)
    learned = reviewed(learned, data, sample, marks, job, held_out.marks if held_out else None)
    if tuition:
        learned = tuition.finished(learned)
    if weighed:
        learned = with_weighed(learned, people, weighed)
    if job.folds and people.labelled.as_given is None:  # Combined labels come with their own doubts.
        audited = partial(audit, people.labelled, alone.start, trained.outcome.model, trained.problem.sample, job.seed)
        learned = with_doubts(learned, workspace.stage("label audit", audited), people.labels.labelled, people)
    learned = with_outsiders(learned, data, outsiders, sample, trained.left_outsiders_out, job.seed)
    return with_acceptance(learned) if job.precision else learned


def _model(job: Spec, data: Encoded, problem: Problem, predictor: Predictor) -> ClassifierModel:
    prior = problem.labelled.targets.sum(axis=0) + 1e-9 if problem.mix is None else problem.mix
    if predictor.other is not None:
        prior = np.append(np.zeros(len(prior)), 1.0)  # A row with nothing to go on is like none of the classes.
    encoder, columns = data.encoder.only(predictor.names), {"label": data.labels.column}
    return ClassifierModel(data.inputs, columns, encoder, predictor, prior / prior.sum(), bool(job.classes))
