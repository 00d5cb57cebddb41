"""From a corpus and a few rows with lists of labels to a classifier, and what it gained over the labels alone."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.arrays import Floats, Ints
from softcount.evaluation.panel import folds_for
from softcount.jobs.workspace import Learned, Workspace
from softcount.labels.answers.label_sets import known_labels
from softcount.labels.groups import scored_groups
from softcount.methods.classification.auto.candidates import Candidates
from softcount.methods.classification.auto.label_sets import (
    fit_label_sets,
    label_rates,
    label_set_candidates,
    label_set_folds,
)
from softcount.methods.classification.auto.links import with_rest
from softcount.methods.classification.auto.unasked import UNASKED, completed, completed_split
from softcount.methods.classification.cross_validation import TRIAL_ROWS, Split
from softcount.methods.classification.problem import FEWEST_ROWS, Problem
from softcount.methods.rounds import Loop
from softcount.models.rows import Examples, Rows
from softcount.trained.multi_label import LabelSetPredictor, MultiLabelModel, presence
from softcount.verbs.classify.check_rows import with_standing
from softcount.verbs.classify.multi_label.encoding import encode
from softcount.verbs.classify.multi_label.judging import cross_validated
from softcount.verbs.classify.multi_label.review import ScoredSets, reviewed, with_checks, with_doubts
from softcount.verbs.classify.multi_label.sources import weigh_sources, with_weighed
from softcount.verbs.classify.multi_label.summary import summarise
from softcount.verbs.classify.multi_label.teacher import earlier_teacher, take_lesson
from softcount.verbs.classify.spec import Spec
from softcount.verbs.shared.encoding import Encoded
from softcount.verbs.shared.repeats import count_repeats

SAMPLE_CELLS = 4_000_000  # rows times labels of the sample. With hundreds of labels, more would take gigabytes


def learn(job: Spec, workspace: Workspace) -> Learned:
    teacher = earlier_teacher(job)
    data, weighed = weigh_sources(encode(job, workspace, teacher.predictor.classes if teacher else ()))
    data, standing = with_standing(data, workspace)
    job = replace(job, folds=folds_for(standing, job.folds))
    classes = data.labels.classes
    problem, has_corpus = _problem(job, data)
    splits, loop = _splits(job, data, problem.labelled), workspace.loop(job.method, job.rounds, job.tolerance)
    candidates = label_set_candidates(data.view, data.encoder, problem, classes)
    with workspace.during("baseline"):
        trained = baseline = fit_label_sets(Candidates(candidates.supervised), problem, splits, Loop(0))

    lesson = take_lesson(job, workspace, data, problem, teacher) if job.teacher else None
    if lesson:  # A student's rounds are slow, since it has many labelled rows, and the second adds nothing.
        trained = fit_label_sets(
            lesson.candidates, lesson.problem, [lesson.split], replace(loop, rounds=min(job.rounds, 1))
        )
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
    elif (standing.checks or not data.labels.dev) and (
        folds := _folds(job, data, problem.labelled) if data.labels.dev else splits
    ):
        if data.labels.dev:  # Those have been held out so far, and not the labelled rows.
            used = Candidates(candidates.supervised) if trained is baseline else candidates
            trained = replace(trained, held_out=fit_label_sets(used, problem, folds, loop.stage("folds")).held_out)
            of_folds = fit_label_sets(Candidates(candidates.supervised), problem, folds, Loop(0)).held_out
            baseline = replace(baseline, held_out=of_folds)
        places = _held_out_places(problem.labelled, job)
        model, scored, found = cross_validated(model, data, standing, places, trained, baseline, len(folds))
        metrics |= found
    for name, table in (("dev", data.labels.dev), ("test", data.labels.test)):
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
    if places is None:
        return learned
    held_out = data.labelled.take(places)
    return with_doubts(learned, data, held_out.rows.numbers, held_out.targets > 0, trained.held_out)


def _held_out_places(labelled: Examples, job: Spec) -> Ints:
    """The places among the labelled rows of those that are held out, fold after fold."""
    numbered = replace(labelled, rows=Rows(np.arange(len(labelled)), {}))
    return np.concatenate([split.held_out.rows.numbers for split in label_set_folds(numbered, job.folds, job.seed)])


def _problem(job: Spec, data: Encoded) -> tuple[Problem, bool]:
    """And whether there is a corpus to learn from. If it is tiny, the labelled rows stand in for its sample."""
    targets = data.labels.weights[:, None].astype(np.float32) * with_rest(data.labelled.targets)
    labelled, sample_rows = replace(data.labelled, targets=targets), SAMPLE_CELLS // len(data.labels.classes)
    if not known_labels(data.labels.labelled, data.labels.classes).all():
        as_given = data.labels.weights[:, None].astype(np.float32) * _as_given(
            data.labels.labelled, data.labels.classes
        )
        labelled = completed(replace(labelled, as_given=as_given), data.view)
    problem = Problem.of(labelled, data.unlabelled, job.seed, min(TRIAL_ROWS, sample_rows))
    if len(problem.sample.without(labelled.rows)) >= FEWEST_ROWS:
        return problem, True
    return replace(problem, sample=labelled.rows.thinned(TRIAL_ROWS)), False


def _splits(job: Spec, data: Encoded, labelled: Examples) -> list[Split]:
    if dev := data.labels.dev:
        return [Split(labelled, Examples(data.encoder.encode(dev), _as_given(dev, data.labels.classes)))]
    return _folds(job, data, labelled)


def _folds(job: Spec, data: Encoded, labelled: Examples) -> list[Split]:
    return [completed_split(split, data.view) for split in label_set_folds(labelled, job.folds, job.seed)]


def _as_given(table: pa.Table, classes: tuple[str, ...]) -> Floats:
    return with_rest(np.where(known_labels(table, classes), presence(table, classes), UNASKED))
