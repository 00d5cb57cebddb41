"""From a corpus and a few labels to a calibrated classifier, and what it gained over the labels alone."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from softcount.arrays import Bools, Ints
from softcount.errors import InputError
from softcount.methods.classification.auto.blend import Blend
from softcount.methods.classification.baseline import baseline as baseline_learner
from softcount.methods.classification.class_mix import labelled_mix
from softcount.methods.classification.mix_estimate import MixEstimate, MixSource, estimate_mix
from softcount.methods.classification.options import STARTS
from softcount.methods.classification.problem import Problem, Supervised, ViewLearner, share_changed
from softcount.methods.classification.setup import Setup
from softcount.methods.classification.student import Taught
from softcount.methods.classification.validation.audit import audit
from softcount.methods.classification.validation.calibration import calibrated
from softcount.methods.classification.validation.cross_validation import HeldOut
from softcount.methods.classification.validation.label_noise import label_noise
from softcount.methods.rounds import Record
from softcount.models.classification.row_scorers import ProductOfExperts, RowScorer
from softcount.models.rows import Examples, Rows
from softcount.tasks.labelling.classifier import ClassifierModel, Predictor, answers
from softcount.tasks.labelling.doubts import with_doubts
from softcount.tasks.labelling.encoding import Encoded, earlier_run, earlier_scorer
from softcount.tasks.labelling.labels import Labels, class_ids, label_column
from softcount.tasks.labelling.repeats import count_repeats
from softcount.tasks.labelling.review import reviewed
from softcount.tasks.run.workspace import Learned, Workspace
from softcount.tasks.verbs.classify.auto import FEWEST_ROWS, build_auto, choice_metrics, words_beside_encoder
from softcount.tasks.verbs.classify.decisions.held_out import marks_by_folds, marks_on_dev
from softcount.tasks.verbs.classify.decisions.new_classes import with_outsiders
from softcount.tasks.verbs.classify.decisions.outsiders import Outsiders, find_outsiders
from softcount.tasks.verbs.classify.decisions.precision import with_acceptance, with_threshold
from softcount.tasks.verbs.classify.encoding import encode
from softcount.tasks.verbs.classify.export import export
from softcount.tasks.verbs.classify.held_out import Validation
from softcount.tasks.verbs.classify.multi_label import task as multi_label
from softcount.tasks.verbs.classify.spec import Spec
from softcount.tasks.verbs.classify.summary import summarise
from softcount.tasks.verbs.classify.teacher import take_lesson
from softcount.tasks.verbs.classify.word_pairs import with_labelled_pairs

TEACHER_USAGE = "--teacher takes embedding:MODEL or"


def learn(job: Spec, workspace: Workspace) -> Learned:
    if job.multi_label:
        return multi_label.learn(job, workspace)
    teacher = earlier_run(job.teacher, TEACHER_USAGE) if job.teacher and not job.teacher_is_encoder else None
    data = encode(job, workspace, teacher)
    lesson = take_lesson(job, workspace, data, teacher) if job.teacher else None
    labels, start = data.labels, _labels_alone(data)
    earlier = None if job.start in STARTS else earlier_scorer(data.labelled.classes)
    method = Setup(job, data.view, data.labelled, job.seed, earlier, start).method()

    # Only `auto` and `supervised` make pairs of words for the corpus, but the baseline has them in every job.
    with_pairs = with_labelled_pairs(data)
    learner = start if with_pairs is data else _labels_alone(with_pairs)
    fit_baseline = partial(Supervised(learner).fit, with_pairs.labelled)
    baseline = workspace.stage("baseline", fit_baseline) if len(data.labelled) else None
    dev, test = _dev(with_pairs), labels.test and with_pairs.encoder.encode(labels.test)

    whole = Problem.of(data.labelled, data.unlabelled, job.seed)
    with workspace.during("rows of no class"):
        outsiders = find_outsiders(job, data, whole)
    problem = outsiders.left_out_of(whole) if outsiders and not lesson else whole
    left_out = problem is not whole
    find_mix = partial(_class_mix, job, data, problem, start)
    mix = lesson.mix if lesson and not isinstance(job.class_mix, dict) else workspace.stage("class mix", find_mix)
    problem = replace(problem, mix=mix.shares if mix else None)
    if test and not job.classes:
        problem = replace(problem, observe=_observer(labels, test, outsiders))
    if lesson:
        method = lesson.student(job, data, problem)
    elif job.method == "auto" and mix and problem.size >= FEWEST_ROWS:
        method = build_auto(job, data, problem, start, mix, dev)
    loop = workspace.loop(job.method, job.rounds, job.tolerance)
    if job.teacher_is_encoder:  # More rounds make another teacher, whose student must start afresh.
        loop = loop.stage(f"student of {job.rounds} rounds")
    with workspace.during(job.method):
        outcome = method(problem, loop)

    repeats = data.shards.sum("count", count_repeats) if job.method == "auto" else 0
    metrics = {
        "method": job.method,
        **outcome.metrics,
        **data.counts(whole.size + repeats),
        "repeats": {"unlabelled": repeats, "labelled": int(np.count_nonzero(~data.labelled.is_first))},
        "class_mix": mix and dict(zip(labels.classes, mix.shares.tolist(), strict=True)),
        "class_mix_source": mix and mix.source.value,
    }
    scorer = outcome.model
    if isinstance(outcome, Blend):
        validation = outcome.trial and outcome.held_out and Validation(outcome.held_out, outcome.trial.baseline)
        metrics |= choice_metrics(outcome, mix.for_scoring if mix and not dev else None)
    elif lesson and isinstance(outcome, Taught):  # Every label has reached a student, so only dev rows can judge it.
        metrics |= lesson.report(outcome)
        validation = Validation.on_dev(scorer, baseline, dev) if baseline and dev else None
        scorer = calibrated(scorer, HeldOut(dev.targets, scorer.scores(dev.rows)), problem) if dev else scorer
    else:
        if baseline and dev:
            validation = Validation.on_dev(scorer, baseline, dev)
        else:
            by_folds = partial(Validation.by_folds, method, problem, loop, job.folds, learner, with_pairs.labelled)
            validation = workspace.stage("cross-validation", by_folds)
        if validation or job.folds:
            scorer = calibrated(scorer, validation.model if validation else None, problem)
    if validation and not dev and (noise := label_noise(validation.model)):
        metrics["label_noise"] = noise.wrong_share
        scorer = ProductOfExperts((outcome.model,), (noise.factor,))
    if validation and dev:
        metrics["dev"] = validation.dev_verdict()
    elif validation:
        disagreement = 0.0
        if mix and mix.source is MixSource.ANOTHER_DOMAIN:
            disagreement = share_changed(problem.answers(Supervised(start).fit(data.labelled)), problem.answers(scorer))
        metrics["cross_validation"] = validation.folds_verdict(problem, job.folds, mix, disagreement)

    predictor = Predictor(labels.classes, scorer, outsiders.model if outsiders else None, labels.other)
    if dev:
        held_out = marks_on_dev(predictor, data, outsiders)
    elif validation:
        sharpness = scorer.weights[0] if isinstance(scorer, ProductOfExperts) and scorer is not outcome.model else 1.0
        held_out = marks_by_folds(predictor, data, outsiders, validation.model, sharpness, mix, job)
    else:
        held_out = None
    if job.precision:
        predictor, metrics["precision"] = with_threshold(predictor, job.precision, held_out, whole.sample)

    model = _model(job, data, problem, predictor)
    marks = model.marks(labels.test, test) if test else None
    if test and marks:
        metrics["test"] = marks.scores(answers(baseline, test) if baseline else None)
    predictions = data.predictions(model.predictor, job.probabilities)
    outputs = {} if job.export is None else {"pseudo_labels": partial(export, job, data, model.predictor, outcome)}
    learned = Learned(model, metrics, summarise(job, metrics), predictions, outputs)
    learned = reviewed(learned, data, whole.sample, marks, job, held_out.marks if held_out else None)
    if job.folds:
        audited = workspace.stage("label audit", partial(audit, data.labelled, start, scorer, problem.sample, job.seed))
        learned = with_doubts(learned, audited, labels.labelled)
    learned = with_outsiders(learned, data, outsiders, whole.sample, left_out, job.seed)
    return with_acceptance(learned) if job.precision else learned


def _labels_alone(data: Encoded) -> ViewLearner:
    return baseline_learner(data.view, data.encoder, data.labelled, data.labels.classes)


def _class_mix(job: Spec, data: Encoded, problem: Problem, start: ViewLearner) -> MixEstimate | None:
    if isinstance(job.class_mix, dict):
        classes = data.labels.classes
        stated = {name.lower() if job.label_case == "fold" else name: part for name, part in job.class_mix.items()}
        if set(stated) != set(classes):
            raise InputError(f"--class-mix must give a share to each class, and to no other: {', '.join(classes)}.")
        return MixEstimate(np.array([stated[name] / sum(stated.values()) for name in classes]), MixSource.STATED)
    if job.class_mix == "free" or not problem.labelled.targets.any(axis=0).all():
        return None
    if job.class_mix == "estimated" and problem.size < FEWEST_ROWS:
        return None  # so few rows need not have every class, and a mix would force each upon some of them
    if job.class_mix == "labelled" or job.method == "supervised":
        return MixEstimate(labelled_mix(problem.labelled.counted_once()), MixSource.LABELLED)
    return estimate_mix(problem, start, *words_beside_encoder(data, problem))


def _observer(labels: Labels, test: Rows, outsiders: Outsiders | None) -> Callable[[RowScorer], Record]:
    """What to record of each round's model: its accuracy on the test rows."""
    no_class = outsiders.model.chances(test) < 0.5 if outsiders and labels.other else np.zeros(len(test), bool)
    is_other = class_ids(labels.test, [labels.other or ""]) == 0
    return partial(_accuracy, test, class_ids(labels.test, labels.classes), no_class, is_other)


def _accuracy(rows: Rows, truth: Ints, no_class: Bools, is_other: Bools, scorer: RowScorer) -> Record:
    right = np.where(no_class, is_other, (answers(scorer, rows) == truth) & (truth >= 0))
    return {"test_accuracy": float(np.mean(right))}


def _dev(data: Encoded) -> Examples | None:
    if not data.labels.dev:
        return None
    truth = class_ids(data.labels.dev, data.labels.classes)
    if not (known := truth >= 0).any():
        raise InputError("None of the labels in --dev is among the labelled rows' classes. Check their spelling.")
    return Examples.of(data.encoder.encode(data.labels.dev).take(known), truth[known], data.labelled.classes)


def _model(job: Spec, data: Encoded, problem: Problem, predictor: Predictor) -> ClassifierModel:
    prior = problem.labelled.targets.sum(axis=0) + 1e-9 if problem.mix is None else problem.mix
    if predictor.other is not None:
        prior = np.append(np.zeros(len(prior)), 1.0)  # A row with nothing to go on is like none of the classes.
    encoder, columns = data.encoder.only(predictor.names), {"label": label_column(job)}
    return ClassifierModel(data.inputs, columns, encoder, predictor, prior / prior.sum(), bool(job.classes))
