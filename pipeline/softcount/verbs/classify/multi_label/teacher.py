"""What `--teacher` adds to a multi-label job. Its probabilities for a part of the corpus are the student's labels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.corpus.columns.column import ROW
from softcount.errors import InputError
from softcount.features.encoder import Encoder
from softcount.jobs.workspace import Workspace
from softcount.methods.classification.auto.candidates import Candidates
from softcount.methods.classification.auto.label_sets import student_candidates
from softcount.methods.classification.auto.links import with_rest
from softcount.methods.classification.cross_validation import ENOUGH_ROWS, Split
from softcount.methods.classification.problem import FEWEST_ROWS, Problem
from softcount.models.rows import Examples, Rows
from softcount.trained.multi_label import MultiLabelModel
from softcount.trained.saved import load_model
from softcount.verbs.classify.spec import Spec
from softcount.verbs.classify.teacher import OWN_LABEL_SHARE, SCORED_ROWS
from softcount.verbs.shared.encoding import Encoded
from softcount.verbs.shared.teaching import TeacherRows, rows_for_teacher, train_teacher

HELD_OUT_SHARE = 0.2  # of the teacher's rows, on which the student's blend is weighed and calibrated
KEPT_SCORES = ("rows", "micro_f1", "macro_f1")


@dataclass(frozen=True)
class LabelSetLesson:
    problem: Problem  # whose labelled rows are the teacher's, and then the user's
    split: Split
    candidates: Candidates
    metrics: dict[str, Any]  # of the teacher


def earlier_teacher(job: Spec) -> MultiLabelModel | None:
    if not job.teacher or job.teacher_is_encoder:
        return None
    model = load_model(job.teacher).model
    if not isinstance(model, MultiLabelModel) or list(model.inputs) != ["text"]:
        raise InputError(f"--teacher takes embedding:MODEL or a multi-label run on text, which {job.teacher} is not.")
    return model


def take_lesson(
    job: Spec, workspace: Workspace, data: Encoded, problem: Problem, teacher: MultiLabelModel | None
) -> LabelSetLesson:
    """If there is no `teacher` from an earlier run, one is trained here with the encoder."""
    labels = data.labels
    within = np.array(labels.labelled[ROW]) if "label" in data.corpus.columns else np.zeros(0, np.int64)
    rows = TeacherRows.of(data.corpus, data.unlabelled, within, rows_for_teacher(job, data.corpus), job.seed)
    if np.count_nonzero(rows.is_taught) < FEWEST_ROWS:
        raise InputError(f"A teacher needs at least {FEWEST_ROWS} unlabelled rows. Check DATA and --teacher-rows.")
    metrics: dict[str, Any] = {"name": job.teacher, "rows": rows.corpus.rows}
    if teacher is None:
        learned = train_teacher(job, workspace, rows)
        assert isinstance(learned.model, MultiLabelModel)
        teacher = learned.model
        if scores := learned.metrics.get("cross_validation"):
            metrics["cross_validation"] = {key: scores[key] for key in KEPT_SCORES}
    if unknown := sorted(set(labels.classes) - set(teacher.predictor.classes)):
        raise InputError(f"The teacher does not know the label {unknown[0]!r}. Train it again with that label.")
    for name, table in (("dev", labels.dev), ("test", labels.test)):
        if table:
            scores = teacher.evaluate(table.take(np.arange(0, len(table), -(-len(table) // SCORED_ROWS))))
            metrics[name] = {key: scores[key] for key in KEPT_SCORES}

    parts = rows.corpus.read(*data.inputs).gather("teach", _labelled_by, teacher, data.encoder)
    taught = Examples(Rows.joined([part.rows for part in parts]), np.concatenate([part.targets for part in parts]))
    taught, stated = taught.take(rows.is_taught), problem.labelled.counted_once()
    own = _labelled_by(labels.labelled, teacher, data.encoder)
    mixed = OWN_LABEL_SHARE * stated.targets + (1 - OWN_LABEL_SHARE) * stated.weights[:, None] * own.targets
    own = Examples(own.rows, mixed.astype(np.float32))

    held = taught.rows.draws(job.seed, 1) < min(HELD_OUT_SHARE, ENOUGH_ROWS / len(taught))
    problem = replace(problem, labelled=taught + own)
    candidates = student_candidates(data.view, data.encoder, problem.labelled, labels.classes)
    return LabelSetLesson(problem, Split(taught.take(~held) + own, taught.take(held)), candidates, metrics)


def _labelled_by(table: pa.Table, teacher: MultiLabelModel, encoder: Encoder) -> Examples:
    """The rows as the student's `encoder` sees them, with the teacher's probabilities."""
    return Examples(encoder.encode(table), with_rest(teacher.predictor.decide(teacher.encoder.encode(table))[0]))
