"""Model-labelled rows beside people's, which weigh them. Only people's check rows give an accuracy."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.arrays import Bools, Floats
from softcount.corpus.columns.column import ROW
from softcount.evaluation.panel import folds_for
from softcount.evaluation.standing import Standing
from softcount.evaluation.survey import Ratio, Survey
from softcount.jobs.dry_run import Planned
from softcount.jobs.workspace import Learned, Workspace
from softcount.labels.chosen import CHOSEN
from softcount.labels.keys import row_keys
from softcount.labels.language_model.saved import MODEL_CELL
from softcount.methods.classification.class_mix import MixSource
from softcount.models.rows import Examples
from softcount.trained.classifier import ClassifierModel
from softcount.verbs.classify.check_rows import with_standing
from softcount.verbs.classify.encoding import encode
from softcount.verbs.classify.language_model.consulting import Consultation, consult
from softcount.verbs.classify.language_model.dry_run import with_requests
from softcount.verbs.classify.language_model.rounds import UNASKED
from softcount.verbs.classify.language_model.weighing import Contest, by_its_record
from softcount.verbs.classify.sources import Weighed, weigh_sources
from softcount.verbs.classify.spec import Spec
from softcount.verbs.shared.encoding import Encoded
from softcount.verbs.shared.standing import standing_in


@dataclass(frozen=True)
class Tuition:
    consultation: Consultation
    people: Encoded  # the job with their labels alone
    their_standing: Standing
    contest: Contest | None
    data: Encoded  # the job with the model-labelled rows too, unless they lost the contest
    standing: Standing

    @staticmethod
    def of(job: Spec, people: Encoded, asked: Consultation) -> "Tuition":
        people, theirs = with_standing(people)
        taught = by_its_record(
            asked.said.examples(asked.pool, people.labelled.classes), people.labelled, asked.on_peoples
        )
        contest = Contest.of(people, taught, asked.on_peoples, folds_for(theirs, job.folds), job.seed)
        if contest and not contest.teacher_helps:
            return Tuition(asked, people, theirs, contest, people, theirs)
        return Tuition(asked, people, theirs, contest, *_with_model_labels(people, asked, taught))

    def reported(self, metrics: dict[str, Any]) -> dict[str, Any]:
        """The job's metrics, in which nothing that was scored against the model's labels is called accuracy."""
        learned = len(self.data.labelled) - len(self.people.labelled)
        metrics, teacher = dict(metrics), self.consultation.metrics | {"agreement": None} | self._on_peoples_rows()
        if not learned:
            return metrics | {"rows": metrics["rows"] | {"model_labelled": 0}, "teacher": teacher}
        if not self.standing.checks and (scores := metrics.pop("cross_validation", None)):
            teacher |= {f"agreement{end}": scores[f"accuracy{end}"] for end in ("", "_interval")}
            teacher["agreement_rows"] = scores["rows"]
        if "candidates" in metrics and "dev" not in metrics:
            metrics["candidates"] = [{"name": one["name"], "weight": one["weight"]} for one in metrics["candidates"]]
        if metrics["class_mix_source"] not in (None, MixSource.CHECK_ROWS, MixSource.STATED):
            metrics["class_mix_source"] = "teacher"
        if "label_noise" in metrics:
            teacher["label_noise"] = metrics.pop("label_noise")
        teacher["weight"] = float(self.data.labelled.weights[:learned].mean())
        rows = self.people.counts(metrics["rows"]["unlabelled"])["rows"] | {"model_labelled": learned}
        return metrics | {"rows": rows, "how_chosen": self.their_standing.counts, "teacher": teacher}

    def finished(self, learned: Learned) -> Learned:
        """A row that only the language model has labelled can still be a check row for `count`."""
        assert isinstance(learned.model, ClassifierModel)
        keys = np.unique(row_keys(self.people.labels.labelled, self.people.inputs))
        summary = replace(learned.summary, notes=[*learned.summary.notes, *self.consultation.notes])
        return replace(learned, model=replace(learned.model, labelled_keys=keys), summary=summary)

    def _on_peoples_rows(self) -> dict[str, Any]:
        standing, said, scores = self.their_standing, self.consultation.on_peoples, {}
        if (measured := standing.is_check & (said != UNASKED)).any():
            right = said == self.people.labelled.unaided().labels
            scores["check_rows"] = _accuracy(right[measured], standing.drawn[measured])
        if self.contest:
            scores["contest"] = self.contest.metrics()
        if self.contest and standing.checks:
            scores["people_alone"] = _accuracy(self.contest.alone[standing.is_check], standing.drawn[standing.is_check])
        return scores


def take_tuition(job: Spec, workspace: Workspace) -> tuple[Tuition, Weighed | None, Workspace]:
    """Also the weighing of people's own sources, and a workspace for the student."""
    try:
        data = encode(job, workspace)
    except Planned as planned:
        raise Planned(with_requests(planned.args[0], job, workspace)) from None
    asked = consult(job, workspace, data)
    people, weighed = weigh_sources(job, workspace, data)
    with workspace.during("weighing the language model"):
        tuition = Tuition.of(job, people, asked)
    # A repeated job may have more answers than before, and must not then resume the earlier student.
    answers = np.concatenate([asked.said.labels, asked.said.at_random, asked.on_peoples])
    student = "student " + hashlib.sha256(answers.tobytes()).hexdigest()[:10]
    own = replace(workspace, checkpoints=workspace.checkpoints / student, stages=workspace.stages / student)
    return tuition, weighed, own


def _with_model_labels(people: Encoded, asked: Consultation, taught: Examples) -> tuple[Encoded, Standing]:
    """The model's rows go first among the labelled ones, so that any seed words stay last.

    Besides check rows, only its random rows are a sample: people's others were in the prompt, or steered the picks.
    """
    labels, said, size = people.labels, asked.said, len(taught)
    cells = {field.name: pa.nulls(size, field.type) for field in labels.labelled.schema}
    cells |= {role: asked.pool.table[role].filter(said.labels >= 0) for role in (ROW, *people.inputs)}
    cells |= {"label": pa.array(labels.classes).take(taught.unaided().labels), "weight": np.ones(size)}
    cells[CHOSEN] = pa.repeat(MODEL_CELL, size)
    table = pa.concat_tables([pa.table(cells), labels.labelled], promote_options="permissive")
    data = people.with_labels(replace(labels, labelled=table), np.vstack([taught.targets, people.labelled.targets]))
    as_given = np.vstack([taught.unaided().targets, people.labelled.unaided().targets])

    standing = standing_in(data.corpus, data.inputs, table)
    is_random = np.zeros(len(table), bool)
    is_random[:size] = said.at_random[said.labels >= 0]
    standing = replace(standing, is_picked=~(is_random | standing.is_check), own_are_random=bool(is_random.any()))
    labelled = standing.marked(replace(data.labelled, as_given=as_given))
    if standing.checks:  # They alone then set the confidence.
        labelled = replace(labelled, evidence=labelled.sample_weights * standing.is_check)
    return replace(data, labelled=labelled), standing


def _accuracy(right: Bools, weights: Floats) -> dict[str, Any]:
    survey, tally = Survey(weights, weights), Ratio(right, np.ones(len(right)))
    return {"rows": len(right), "accuracy": survey.score(tally), "accuracy_interval": survey.interval(tally)}
