"""Running a job's method on its corpus, once the rows of no class are found and the class mix is settled."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from softcount.arrays import Bools, Ints
from softcount.errors import InputError
from softcount.evaluation.standing import Standing
from softcount.jobs.workspace import Workspace
from softcount.labels.labelled import Labels, class_ids
from softcount.methods.classification.baseline import baseline_of_terms
from softcount.methods.classification.class_mix import MixEstimate, MixSource, labelled_mix
from softcount.methods.classification.mix_estimate import estimate_mix
from softcount.methods.classification.options import STARTS
from softcount.methods.classification.problem import FEWEST_ROWS, Method, Problem, ViewLearner
from softcount.methods.classification.setup import Setup
from softcount.methods.rounds import Loop, Outcome, Record
from softcount.models.classification.quantification import random_sample
from softcount.models.classification.row_scorers import RowScorer
from softcount.models.rows import Rows
from softcount.trained.classifier import answers
from softcount.verbs.classify.decisions.outsiders import Outsiders, find_outsiders
from softcount.verbs.classify.labels_alone import LabelsAlone
from softcount.verbs.classify.spec import Spec
from softcount.verbs.classify.teacher import TeacherLesson
from softcount.verbs.shared.encoding import Encoded, earlier_scorer
from softcount.verbs.shared.repeats import count_repeats


@dataclass(frozen=True)
class Training:
    """What a method was given, and what it gave."""

    whole: Problem  # with every unlabelled row
    problem: Problem  # with the rows that were learned from, and the class mix
    outsiders: Outsiders | None
    left_outsiders_out: bool
    mix: MixEstimate | None
    method: Method
    loop: Loop
    outcome: Outcome[RowScorer]

    def metrics(self, job: Spec, data: Encoded) -> dict[str, Any]:
        repeats = data.shards.sum("count", count_repeats) if job.method_entry.screens_corpus else 0
        return {
            "method": job.method,
            **self.outcome.metrics,
            **data.counts(self.whole.size + repeats),
            "repeats": {"unlabelled": repeats, "labelled": int(np.count_nonzero(~data.labelled.is_first))},
            "class_mix": self.mix and dict(zip(data.labels.classes, self.mix.shares.tolist(), strict=True)),
            "class_mix_source": self.mix and self.mix.source.value,
        }


def train(
    job: Spec, workspace: Workspace, data: Encoded, standing: Standing, alone: LabelsAlone, lesson: TeacherLesson | None
) -> Training:
    earlier = None if job.start in STARTS else earlier_scorer(data.labelled.classes)
    method = Setup(
        options=job,
        view=data.view,
        labelled=data.labelled,
        seed=job.seed,
        earlier=earlier,
        start=alone.start,
        encoder=data.encoder,
        classes=dict(zip(data.labels.classes, data.labels.class_texts, strict=True)),
        dev=alone.dev,
        folds=job.folds,
        dimensions=job.dimensions,
    ).method()

    whole = Problem.of(data.labelled, data.unlabelled, job.seed)
    outsiders = workspace.stage("rows of no class", partial(find_outsiders, job, data, whole))
    problem = outsiders.left_out_of(whole) if outsiders and not lesson else whole
    left_out = problem is not whole
    find_mix = partial(_class_mix, job, data, standing, problem, alone.start)
    mix = lesson.mix if lesson and not isinstance(job.class_mix, dict) else workspace.stage("class mix", find_mix)
    if mix:
        problem = replace(problem, mix=mix.shares, mix_source=mix.source)
    if alone.test and not job.classes:
        problem = replace(problem, observe=_observer(data.labels, alone.test, outsiders))

    if lesson:
        method = lesson.student(job, data, problem)
    loop = workspace.loop(job.method, job.rounds, job.tolerance)
    if job.teacher_is_encoder:  # More rounds make another teacher, whose student must start afresh.
        loop = loop.stage(f"student of {job.rounds} rounds")
    with workspace.during(job.method):
        return Training(whole, problem, outsiders, left_out, mix, method, loop, method(problem, loop))


def _class_mix(
    job: Spec, data: Encoded, standing: Standing, problem: Problem, start: ViewLearner
) -> MixEstimate | None:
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
    if job.class_mix == "labelled":
        return MixEstimate(labelled_mix(problem.labelled.counted_once()), MixSource.LABELLED)
    own = standing.own(problem.labelled)
    counts = own.targets[~own.is_seed].sum(axis=0)
    if standing.own_are_random and not counts.all():  # A class that they lack is rare, and was not just passed over.
        expected = MixEstimate(random_sample(counts), MixSource.RANDOM_SAMPLE)
    elif job.method == "supervised":
        expected = MixEstimate(labelled_mix(own.counted_once()), MixSource.LABELLED)
    else:
        of_terms = baseline_of_terms(start, data.encoder, problem, data.labels.classes)
        expected = estimate_mix(replace(problem, labelled=own), start, of_terms)
    return standing.class_mix(problem.labelled, expected)


def _observer(labels: Labels, test: Rows, outsiders: Outsiders | None) -> Callable[[RowScorer], Record]:
    """What to record of each round's model: its accuracy on the test rows."""
    no_class = outsiders.model.chances(test) < 0.5 if outsiders and labels.other else np.zeros(len(test), bool)
    is_other = class_ids(labels.test, [labels.other or ""]) == 0
    return partial(_accuracy, test, class_ids(labels.test, labels.classes), no_class, is_other)


def _accuracy(rows: Rows, truth: Ints, no_class: Bools, is_other: Bools, scorer: RowScorer) -> Record:
    right = np.where(no_class, is_other, (answers(scorer, rows) == truth) & (truth >= 0))
    return {"test_accuracy": float(np.mean(right))}
