"""Calibrating a trained model on labelled rows that it did not learn from, and saying what it gained."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from softcount.arrays import Ints
from softcount.evaluation.label_noise import label_noise
from softcount.features.kinds import is_encoder
from softcount.jobs.workspace import Workspace
from softcount.methods.classification.auto.blend import Blend
from softcount.methods.classification.cross_validation import HeldOut, scored_rows
from softcount.methods.classification.mix_estimate import MixSource
from softcount.methods.classification.problem import Supervised, share_changed
from softcount.methods.classification.student import Taught
from softcount.methods.classification.validation.calibration import calibrated, calibrated_by_agreement
from softcount.models.classification.row_scorers import ProductOfExperts, RowScorer
from softcount.models.rows import Examples
from softcount.verbs.classify.auto import choice_metrics
from softcount.verbs.classify.held_out import Validation
from softcount.verbs.classify.labels_alone import LabelsAlone
from softcount.verbs.classify.spec import Spec
from softcount.verbs.classify.teacher import Lesson
from softcount.verbs.classify.training import Training


@dataclass(frozen=True)
class Judgement:
    scorer: RowScorer  # calibrated
    validation: Validation | None
    sharpness: float  # the factor on the scores that was applied after the held-out rows had been scored
    metrics: dict[str, Any]


def judge(job: Spec, workspace: Workspace, trained: Training, alone: LabelsAlone, lesson: Lesson | None) -> Judgement:
    outcome, problem, mix, dev = trained.outcome, trained.problem, trained.mix, alone.dev
    scorer, metrics = outcome.model, dict[str, Any]()
    groups = dev.groups if dev else _held_out_groups(problem.labelled, job)
    if isinstance(outcome, Blend):
        tried, held_out = outcome.trial, outcome.held_out
        validation = Validation(held_out, tried.baseline) if tried and held_out else None
        metrics |= choice_metrics(outcome, mix.for_scoring if mix and not dev else None, groups)
        if not validation and problem.labelled.is_seed.all() and any(map(is_encoder, alone.start.view.names)):
            scorer = calibrated_by_agreement(scorer, _baseline_for_corpus(alone), problem)
    elif lesson and isinstance(outcome, Taught):  # Every label has reached a student, so only dev rows can judge it.
        metrics |= lesson.report(outcome)
        validation = Validation.on_dev(scorer, alone.fitted, dev) if alone.fitted and dev else None
        scorer = calibrated(scorer, HeldOut(dev.targets, scorer.scores(dev.rows)), problem) if dev else scorer
    else:
        validation = _validation(job, workspace, trained, alone)
        if validation or job.folds:
            scorer = calibrated(scorer, validation.model if validation else None, problem)

    if validation and dev:
        metrics["dev"] = validation.dev_verdict(groups)
    elif validation:
        if noise := label_noise(validation.model):
            metrics["label_noise"] = noise.wrong_share
            scorer = ProductOfExperts((outcome.model,), (noise.factor,))
        disagreement = 0.0
        if mix and mix.source is MixSource.ANOTHER_DOMAIN:
            disagreement = share_changed(problem.answers(_baseline_for_corpus(alone)), problem.answers(scorer))
        metrics["cross_validation"] = validation.folds_verdict(problem, job.folds, mix, disagreement, groups)
    sharpness = scorer.weights[0] if isinstance(scorer, ProductOfExperts) and scorer is not outcome.model else 1.0
    return Judgement(scorer, validation, sharpness, metrics)


def _held_out_groups(labelled: Examples, job: Spec) -> Ints:
    """Cross-validation scores a group of repeats once for each label that it was given."""
    return labelled.group_numbers[scored_rows(labelled, job.folds, job.seed)]


def _baseline_for_corpus(alone: LabelsAlone) -> RowScorer:
    """The fitted baseline, on the features that the corpus has."""
    if alone.fitted and alone.learner is alone.start:
        return alone.fitted
    return Supervised(alone.start).fit(alone.labelled)


def _validation(job: Spec, workspace: Workspace, trained: Training, alone: LabelsAlone) -> Validation | None:
    if alone.fitted and alone.dev:
        return Validation.on_dev(trained.outcome.model, alone.fitted, alone.dev)
    by_folds = partial(Validation.by_folds, trained.method, trained.problem, trained.loop, job.folds)
    return workspace.stage("cross-validation", partial(by_folds, alone.learner, alone.labelled))
