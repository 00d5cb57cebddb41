"""Model-labelled rows beside people's: they are learned from alike, but only people's check rows give an accuracy."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.arrays import Bools, Floats
from softcount.corpus.columns.column import ROW
from softcount.evaluation.standing import Standing
from softcount.evaluation.survey import Ratio, Survey
from softcount.jobs.workspace import Learned, Workspace
from softcount.labels.keys import row_keys
from softcount.methods.classification.baseline import baseline
from softcount.methods.classification.class_mix import MixSource
from softcount.methods.classification.cross_validation import folds_of, scored_rows, stand_ins
from softcount.methods.classification.problem import Supervised
from softcount.trained.classifier import ClassifierModel, answers
from softcount.verbs.classify.language_model.consulting import Consultation, consult
from softcount.verbs.classify.language_model.rounds import Said, Unasked
from softcount.verbs.classify.sources import Weighed
from softcount.verbs.classify.spec import Spec
from softcount.verbs.shared.encoding import Encoded
from softcount.verbs.shared.standing import standing_in


@dataclass(frozen=True)
class Tuition:
    consultation: Consultation
    people: Encoded  # the job with their labels alone
    weighed: Weighed | None
    their_standing: Standing
    data: Encoded  # the job with the model-labelled rows too
    standing: Standing
    workspace: Workspace

    def reported(self, metrics: dict[str, Any], job: Spec) -> dict[str, Any]:
        """The job's metrics, in which nothing that was scored against the model's labels is called accuracy."""
        metrics, teacher = dict(metrics), self.consultation.metrics | {"agreement": None}
        if self.standing.checks:
            teacher |= self._on_check_rows(job)
        elif scores := metrics.pop("cross_validation", None):
            teacher |= {f"agreement{end}": scores[f"accuracy{end}"] for end in ("", "_interval")}
            teacher["agreement_rows"] = scores["rows"]
        if "candidates" in metrics and "dev" not in metrics:
            metrics["candidates"] = [{"name": one["name"], "weight": one["weight"]} for one in metrics["candidates"]]
        if metrics["class_mix_source"] not in (None, MixSource.CHECK_ROWS, MixSource.STATED):
            metrics["class_mix_source"] = "teacher"
        if "label_noise" in metrics:
            teacher["label_noise"] = metrics.pop("label_noise")
        rows = self.people.counts(metrics["rows"]["unlabelled"])["rows"]
        rows["model_labelled"] = len(self.data.labelled) - len(self.people.labelled)
        return metrics | {"rows": rows, "how_chosen": self.their_standing.counts, "teacher": teacher}

    def finished(self, learned: Learned) -> Learned:
        """A row that only the language model has labelled can still be a check row for `count`."""
        assert isinstance(learned.model, ClassifierModel)
        keys = np.unique(row_keys(self.people.labels.labelled, self.people.inputs))
        summary = replace(learned.summary, notes=[*learned.summary.notes, *self.consultation.notes])
        return replace(learned, model=replace(learned.model, labelled_keys=keys), summary=summary)

    def _on_check_rows(self, job: Spec) -> dict[str, Any]:
        """The accuracy of the model, whose answers for these rows are never learned, and of people's labels alone."""
        standing, said = self.their_standing, self.consultation.on_checks
        labelled, scores = standing.marked(self.people.labelled).unaided(), {}
        keys = standing.keys.tolist()
        if (measured := standing.is_check & np.isin(standing.keys, list(said))).any():
            right = np.array([said.get(key, -1) for key in keys]) == labelled.labels
            scores["check_rows"] = _accuracy(right[measured], standing.drawn[measured])
        if splits := folds_of(labelled, job.folds, job.seed):
            alone = Supervised(baseline(self.people.view, self.people.encoder, labelled, self.people.labels.classes))
            held_out = np.concatenate([answers(alone.fit(split.training), split.held_out.rows) for split in splits])
            places = stand_ins(labelled, scored_rows(labelled, job.folds, job.seed))
            right = (places >= 0) & (held_out[places] == labelled.labels)
            scores["people_alone"] = _accuracy(right[standing.is_check], standing.drawn[standing.is_check])
        return scores


def take_tuition(job: Spec, workspace: Workspace) -> Tuition:
    asked = consult(job, workspace)
    people, said = asked.people, asked.said
    data, standing = with_model_labels(people, asked.pool, said)
    theirs = standing_in(people.corpus, people.inputs, people.labels.labelled)
    # A repeated job may have more answers than before, and must not then resume the earlier student.
    student = "student " + hashlib.sha256(said.labels.tobytes() + said.at_random.tobytes()).hexdigest()[:10]
    own = replace(workspace, checkpoints=workspace.checkpoints / student, stages=workspace.stages / student)
    return Tuition(asked, people, asked.weighed, theirs, data, standing, own)


def with_model_labels(people: Encoded, pool: Unasked, said: Said) -> tuple[Encoded, Standing]:
    """The model's rows go first among the labelled ones, so that any seed words stay last.

    Besides check rows, only its random rows are a sample: people's others were in the prompt, or steered the picks.
    None of its rows stands for a part of the corpus, since its label is not the truth.
    """
    labels, taught = people.labels, said.examples(pool, len(people.labels.classes))
    schema, size = labels.labelled.schema, len(taught)
    cells = {field.name: pa.nulls(size, field.type) for field in schema}
    cells |= {role: pool.table[role].filter(said.labels >= 0) for role in (ROW, *people.inputs)}
    cells |= {"label": pa.array(labels.classes).take(taught.labels), "weight": np.ones(size)}
    table = pa.concat_tables([pa.table(cells), labels.labelled], promote_options="permissive")
    data = people.with_labels(replace(labels, labelled=table), np.vstack([taught.targets, people.labelled.targets]))
    as_given = None if people.labelled.as_given is None else np.vstack([taught.targets, people.labelled.as_given])

    standing = standing_in(data.corpus, data.inputs, table)
    is_peoples, is_random = np.arange(len(table)) >= size, np.zeros(len(table), bool)
    is_random[:size] = said.at_random[said.labels >= 0]
    standing = replace(
        standing,
        is_picked=~(is_random | standing.is_check),
        itself=standing.itself * is_peoples,
        copies=standing.copies * is_peoples,
    )
    labelled = standing.marked(replace(data.labelled, as_given=as_given))
    if standing.checks:  # They alone then set the confidence.
        labelled = replace(labelled, evidence=labelled.sample_weights * standing.is_check)
    return replace(data, labelled=labelled), standing


def _accuracy(right: Bools, weights: Floats) -> dict[str, Any]:
    survey, tally = Survey(weights, weights), Ratio(right, np.ones(len(right)))
    return {"rows": len(right), "accuracy": survey.score(tally), "accuracy_interval": survey.interval(tally)}
