"""From a corpus and a few labels to a calibrated classifier, and what it gained over the labels alone."""

from dataclasses import replace
from functools import partial

import numpy as np

from softcount.arrays import Ints
from softcount.errors import InputError
from softcount.methods.classification.auto.blend import Auto, Blend
from softcount.methods.classification.auto.candidates import candidates
from softcount.methods.classification.class_mix import labelled_mix
from softcount.methods.classification.mix_estimate import MixEstimate, estimate_mix
from softcount.methods.classification.options import STARTS
from softcount.methods.classification.problem import Problem, Supervised
from softcount.methods.classification.setup import Setup
from softcount.methods.classification.validation.calibration import calibrated
from softcount.methods.classification.validation.cross_validation import CORPUS_ROWS, Fold, Validation, cross_validate
from softcount.methods.rounds import Record
from softcount.metrics.significance import comparison
from softcount.models.classification.row_scorers import RowScorer
from softcount.models.rows import Examples, Rows
from softcount.tasks.labelling.classifier import ClassifierModel, Predictor, answers
from softcount.tasks.labelling.encoding import Encoded, earlier_scorer
from softcount.tasks.labelling.labels import class_ids, label_column
from softcount.tasks.labelling.review import reviewed
from softcount.tasks.run.workspace import Learned, Workspace
from softcount.tasks.verbs.classify.auto import FEWEST_ROWS, choice_metrics, with_lsa
from softcount.tasks.verbs.classify.encoding import encode
from softcount.tasks.verbs.classify.export import export
from softcount.tasks.verbs.classify.spec import Spec
from softcount.tasks.verbs.classify.summary import summarise


def learn(job: Spec, workspace: Workspace) -> Learned:
    data = encode(job, workspace)
    earlier = None if job.start in STARTS else earlier_scorer(data.labelled.classes)
    labels, setup = data.labels, Setup(job, data.view, data.labelled, job.seed, earlier)
    method, loop = setup.method(), workspace.loop(job.method, job.rounds, job.tolerance)

    problem = Problem.of(data.labelled, data.unlabelled, job.seed)
    baseline = problem.train(setup.baseline) if len(data.labelled) else None
    mix = _class_mix(job, data, problem)
    problem = replace(problem, mix=mix.shares if mix else None)
    if job.method == "auto" and mix and problem.size >= FEWEST_ROWS:
        data, problem = with_lsa(job, data, problem)
        method = Auto(candidates(setup.baseline, problem, job.smoothing), mix, job.folds, _dev(data))
    test = labels.test and data.encoder.encode(labels.test)
    if test and not job.classes:
        problem = replace(problem, observe=partial(_accuracy, test, class_ids(labels.test, labels.classes)))
    outcome = method(problem, loop)

    if isinstance(outcome, Blend):
        trial, scorer = outcome.trial, outcome.model
    else:
        if baseline and (dev := _dev(data)):
            trial = Validation((Fold.of([outcome.model, baseline], dev, problem.sample.thinned(CORPUS_ROWS)),))
        else:
            trial = cross_validate([method, Supervised(setup.baseline)], problem, loop, job.folds)
        scorer = calibrated(outcome.model, trial, problem) if trial or job.folds else outcome.model
    model = _model(job, data, problem, scorer)

    held_out_mix = None if labels.dev else problem.mix  # dev rows are the user's own yardstick
    metrics = {
        "method": job.method,
        **outcome.metrics,
        **data.counts(problem.size),
        "class_mix": mix and dict(zip(labels.classes, mix.shares.tolist(), strict=True)),
        "class_mix_source": mix and mix.source,
        **(choice_metrics(outcome, held_out_mix) if isinstance(outcome, Blend) else {}),
    }
    if trial:
        held_out = comparison(trial.right(0), trial.right(1), trial.weights(held_out_mix))
        metrics["dev" if labels.dev else "cross_validation"] = held_out
    marks = model.marks(labels.test, test) if test else None
    if test and marks:
        metrics["test"] = marks.scores(answers(baseline, test) if baseline else None)
    predictions = data.predictions(model.predictor, job.probabilities)
    outputs = {} if job.export is None else {"pseudo_labels": partial(export, job, data, model.predictor, outcome)}
    learned = Learned(model, metrics, summarise(job, metrics), predictions, outputs)
    return reviewed(learned, data, problem.sample, marks, job.seed)


def _class_mix(job: Spec, data: Encoded, problem: Problem) -> MixEstimate | None:
    if isinstance(job.class_mix, dict):
        classes = data.labels.classes
        stated = {name.lower() if job.label_case == "fold" else name: part for name, part in job.class_mix.items()}
        if set(stated) != set(classes):
            raise InputError(f"--class-mix must give a share to each class, and to no other: {', '.join(classes)}.")
        return MixEstimate(np.array([stated[name] / sum(stated.values()) for name in classes]), "stated")
    if job.class_mix == "free" or not problem.labelled.targets.any(axis=0).all():
        return None
    if job.class_mix == "estimated" and problem.size < FEWEST_ROWS:
        return None  # so few rows need not have every class, and a mix would force each upon some of them
    if job.class_mix == "labelled" or job.method == "supervised":
        return MixEstimate(labelled_mix(problem.labelled), "labelled")
    return estimate_mix(problem, data.view)


def _accuracy(rows: Rows, truth: Ints, scorer: RowScorer) -> Record:
    return {"test_accuracy": float(np.mean(answers(scorer, rows) == truth))}


def _dev(data: Encoded) -> Examples | None:
    if not data.labels.dev:
        return None
    truth = class_ids(data.labels.dev, data.labels.classes)
    if not (known := truth >= 0).any():
        raise InputError("None of the labels in --dev is among the labelled rows' classes. Check their spelling.")
    return Examples.of(data.encoder.encode(data.labels.dev).take(known), truth[known], data.labelled.classes)


def _model(job: Spec, data: Encoded, problem: Problem, scorer: RowScorer) -> ClassifierModel:
    prior = problem.labelled.targets.sum(axis=0) + 1e-9 if problem.mix is None else problem.mix
    encoder, predictor = data.encoder.only(scorer.names), Predictor(data.labels.classes, scorer)
    columns = {"label": label_column(job)}
    return ClassifierModel(data.inputs, columns, encoder, predictor, prior / prior.sum(), bool(job.classes))
