"""From a corpus and a few labels to a small set of prototypes, and how well they classify."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from softcount.errors import InputError
from softcount.jobs.workspace import Learned, Workspace
from softcount.methods.classification.class_mix import labelled_mix
from softcount.methods.classification.problem import Problem, ViewLearner
from softcount.methods.prototypes.condensation import Cnn, Scnn
from softcount.methods.prototypes.editing import Editing, KeepAll, SemiSupervisedEditing
from softcount.methods.prototypes.rule import Condensed, Prototypes, Rule
from softcount.methods.rounds import Loop
from softcount.models.classification.linear import Logistic, Ridge
from softcount.models.neighbours.knn import Knn
from softcount.models.rows import Rows, View
from softcount.trained.classifier import ClassifierModel, Predictor, ScoredRows, answers
from softcount.verbs.condense.kept import Parts, kept_table, shown_columns
from softcount.verbs.condense.spec import Spec
from softcount.verbs.condense.summary import summarise
from softcount.verbs.condense.teacher import GUIDE, guide
from softcount.verbs.shared.encoding import Encoded, earlier_run, earlier_scorer, encode_rows
from softcount.verbs.shared.feature_choice import feature_names, refuse_unused_options
from softcount.verbs.shared.review import reviewed

USUAL_SHARE, USUAL_RANGE = 0.05, (200, 2000)  # the default budget: a share of the corpus, within this many rows
REVIEWED_ROWS = 2000  # of the corpus, in the sample from which the report takes its telling words


def _scnn(job: Spec, rule: Rule, classes: int) -> Scnn:
    return Scnn(rule, earlier_scorer(classes) if job.teacher else None, job.doubt, job.threshold, job.margin)


def _semi_supervised_editing(job: Spec, rule: Rule, classes: int) -> SemiSupervisedEditing:
    first, second, third = (ViewLearner(learner, rule.view) for learner in (rule.knn, Logistic(), Ridge()))
    return SemiSupervisedEditing(rule, (first, second, third), job.keep_pseudo_labels, job.pool)


METHODS: dict[str, Callable[[Spec, Rule, int], Callable[[Problem, Loop], Condensed]]] = {
    "scnn": _scnn,
    "cnn": lambda job, rule, classes: Cnn(rule),
    "editing": lambda job, rule, classes: Editing(rule),
    "semi-supervised-editing": _semi_supervised_editing,
    "knn": lambda job, rule, classes: KeepAll(rule),
}


def learn(job: Spec, workspace: Workspace) -> Learned:
    teacher = earlier_run(job.teacher, "--teacher takes") if job.teacher else None
    names = feature_names(job, "lsa")
    refuse_unused_options(job, names)
    derived = {GUIDE: partial(guide, names, job.guide)} if teacher and job.guide else None
    encoded, labels = encode_rows(job, workspace, names, teacher, shown=shown_columns(job), derived=derived)
    data = encoded.with_labels(labels)
    data.check_learnable()
    problem = Problem.of(data.labelled, data.unlabelled, job.seed, REVIEWED_ROWS)
    rule = Rule(data.view, Knn(job.k, job.metric), _budget(job, data))
    _check_classes(data, rule, teacher.predictor.classes if teacher and problem.size else ())

    method = METHODS[job.method](job, rule, problem.labelled.classes)
    outcome = method(problem, workspace.loop(job.method, job.rounds, job.tolerance))
    prior = teacher.prior if teacher and not len(data.labelled) else labelled_mix(data.labelled)
    predictor, columns = Predictor(data.labels.classes, outcome.model), {"label": data.labels.column}
    model = ClassifierModel(data.inputs, columns, data.encoder.only(data.view.names), predictor, prior)

    metrics = {"method": job.method, **outcome.metrics, **data.counts(problem.size)}
    metrics["kept"] = _kept_counts(outcome.kept, data.labels.classes, rule.limit)
    test = data.labels.test and data.encoder.encode(data.labels.test)
    marks = model.marks(data.labels.test, test) if test else None
    if test and marks:
        metrics["test"] = _test_scores(marks, replace(rule, view=View(names)), data, test, bool(teacher))
    kept = kept_table(outcome.kept, data)
    learned = Learned(model, metrics, summarise(job, metrics, kept), predictions=None, outputs={"kept": Parts(kept)})
    return reviewed(learned, data, problem.sample, marks, job)


def _budget(job: Spec, data: Encoded) -> int:
    classes = len(data.labels.classes)
    if job.budget and job.budget < classes:
        raise InputError(
            f"A budget of {job.budget} cannot keep a row of each of the {classes} classes. Raise --budget."
        )
    return job.budget or max(int(np.clip(USUAL_SHARE * data.corpus.rows, *USUAL_RANGE)), len(data.labelled), classes)


def _check_classes(data: Encoded, rule: Rule, taught: tuple[str, ...]) -> None:
    for name, present in zip(data.labels.classes, rule.seen(data.labelled).targets.sum(axis=0), strict=True):
        if not present and name not in taught:
            raise InputError(f"No row of the class {name!r} has usable features, so none can be kept. Label another.")


def _kept_counts(kept: Prototypes, classes: tuple[str, ...], budget: int) -> dict[str, Any]:
    counts = [np.bincount(side.labels, minlength=len(classes)) for side in (kept.labelled, kept.pseudo_labelled)]
    by_class = {
        name: {"labelled": labelled, "pseudo_labelled": pseudo}
        for name, (labelled, pseudo) in zip(classes, np.transpose(counts).tolist(), strict=True)
    }
    return {"rows": len(kept), "budget": budget, "classes": by_class}


def _test_scores(marks: ScoredRows, rule: Rule, data: Encoded, test: Rows, taught: bool) -> dict[str, Any]:
    """The baseline is k-NN on all the labelled rows, with no help from a teacher."""
    scores = marks.scores(answers(rule.scorer(rule.seen(data.labelled)), test) if len(data.labelled) else None)
    if taught:
        scores["teacher_accuracy"] = float(np.mean(answers(earlier_scorer(data.labelled.classes), test) == marks.truth))
    return scores
