"""Calibrating a trained model on labelled rows that it did not learn from, and saying what it gained."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from softcount.evaluation.audit import label_noise
from softcount.evaluation.calibration import Calibration, calibrate
from softcount.evaluation.standing import Standing
from softcount.features.kinds import is_encoder
from softcount.jobs.workspace import Workspace
from softcount.methods.classification.auto.method import Choice
from softcount.methods.classification.class_mix import MixSource
from softcount.methods.classification.cross_validation import HeldOut, scored_rows
from softcount.methods.classification.joining import without_labelled
from softcount.methods.classification.problem import Problem, Supervised, share_changed
from softcount.methods.classification.student import Taught
from softcount.models.classification.row_scorers import RowScorer
from softcount.verbs.classify.candidates import choice_metrics
from softcount.verbs.classify.held_out import Validation
from softcount.verbs.classify.labels_alone import LabelsAlone
from softcount.verbs.classify.spec import Spec
from softcount.verbs.classify.teacher import TeacherLesson
from softcount.verbs.classify.training import Training
from softcount.verbs.classify.tuning import Tuning

MOST_UNTESTED_CONFIDENCE = 0.9  # Two models may also agree because one has learned nothing.


@dataclass(frozen=True)
class Judgement:
    scorer: RowScorer  # the trained model, with any tuned encoder joined to it
    calibration: Calibration
    by_folds: Validation | None  # of the labelled rows. Beside dev rows, it is made only if some are check rows
    metrics: dict[str, Any]


def judge(
    job: Spec,
    workspace: Workspace,
    trained: Training,
    alone: LabelsAlone,
    lesson: TeacherLesson | None,
    standing: Standing,
    names: Sequence[str],
    tuning: Tuning | None,
) -> Judgement:
    """The verdict of any check rows is left until the model is finished."""
    outcome, problem, mix, dev = trained.outcome, trained.problem, trained.mix, alone.dev
    scorer, metrics = outcome.model, dict[str, Any]()
    judges = dev or problem.labelled.take(scored_rows(problem.labelled, job.folds, job.seed))
    factor, usual_confidence = None, None  # Stacking leaves a blend's scores as sharp as they should be.
    if isinstance(outcome, Choice):
        trial, held_out = outcome.trial, outcome.held_out
        validation = Validation(held_out, trial.baseline) if trial and held_out else None
        metrics |= choice_metrics(outcome, problem, None if dev else problem.mix_estimate.for_scoring, judges.groups)
        has_both = 0 < np.count_nonzero(judges.sample_weights) < len(judges)  # picked rows, and others to go by
        factor = 1.0 if trial and outcome.used_corpus and not has_both else None
        if problem.labelled.is_seed.all() and any(map(is_encoder, alone.start.view.names)):
            # Where the corpus's clusters are the classes, both it and the names are mostly right, and so they agree.
            usual_confidence = min(1 - _disagreement(scorer, alone, problem), MOST_UNTESTED_CONFIDENCE)
    elif lesson and isinstance(outcome, Taught):  # Every label has reached a student, so only dev rows can judge it.
        metrics |= lesson.report(outcome)
        validation = Validation.on_dev(scorer, alone.fitted, dev) if alone.fitted and dev else None
        held_out, factor = (HeldOut(dev.targets, scorer.scores(dev.rows)), None) if dev else (None, 1.0)
    else:
        on_dev = Validation.on_dev(scorer, alone.fitted, dev) if alone.fitted and dev else None
        validation = on_dev or _by_folds(job, workspace, trained, alone)
        held_out = validation.model if validation else None

    by_folds = _by_folds(job, workspace, trained, alone) if dev and standing.checks and not lesson else None
    unseen = problem  # A tuned encoder is too sure of the corpus's copies of the labelled rows to be measured on them.
    if tuning and validation:
        problem = replace(problem, sample=tuning.beside_sample(problem.sample))
        unseen = without_labelled(problem)
        joined = tuning.joined(scorer, validation.model, unseen)
        weights = judges.sample_weights * validation.model.weights(mix.for_scoring if mix and not dev else None)
        metrics["tuning"] = tuning.metrics(joined, validation.model, weights)
        scorer, held_out, validation = joined.model, joined.held_out, replace(validation, model=joined.held_out)
        if by_folds and tuning.by_folds is not None:
            by_folds = replace(by_folds, model=joined.with_second(by_folds.model, tuning.by_folds))

    if validation and dev:
        metrics["dev"] = validation.dev_verdict(dev.groups, names)
    elif validation and judges.sample_weights.any():
        by_folds, held_out = validation, validation.model.weighed(judges.sample_weights)
        if noise := label_noise(held_out):
            metrics["label_noise"], factor = noise.wrong_share, noise.factor
        if not standing.checks:
            foreign = problem.mix_source is MixSource.ANOTHER_DOMAIN
            disagreement = _disagreement(scorer, alone, problem) if foreign else 0.0
            metrics["cross_validation"] = validation.folds_verdict(problem, job.folds, mix, disagreement, names)
    elif validation:  # Only picked rows could be held out.
        by_folds, held_out = (validation if standing.checks else None), None
    if not (held_out or job.folds or isinstance(outcome, Choice | Taught)):
        return Judgement(scorer, Calibration(), None, metrics)  # --folds 0 leaves a named method's own posteriors.
    return Judgement(scorer, calibrate(scorer, unseen, held_out, factor, usual_confidence), by_folds, metrics)


def _disagreement(scorer: RowScorer, alone: LabelsAlone, problem: Problem) -> float:
    """The share of the corpus to which the baseline, on the features that the corpus has, gives another class."""
    fitted = alone.fitted if alone.learner is alone.start else None
    baseline = fitted or Supervised(alone.start).fit(alone.labelled)
    return share_changed(problem.answers(baseline), problem.answers(scorer))


def _by_folds(job: Spec, workspace: Workspace, trained: Training, alone: LabelsAlone) -> Validation | None:
    by_folds = partial(Validation.by_folds, trained.method, trained.problem, trained.loop, job.folds)
    return workspace.stage("cross-validation", partial(by_folds, alone.learner, alone.labelled.rows))
