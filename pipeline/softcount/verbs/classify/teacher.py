"""What `--teacher` adds to a job: the teacher's labels for a part of the corpus, and an account of the student."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.corpus.columns.column import ROW
from softcount.errors import InputError
from softcount.features.encoder import Encoder
from softcount.features.kinds import TUNED
from softcount.jobs.workspace import Workspace
from softcount.labels.keys import row_keys
from softcount.labels.labelled import class_ids
from softcount.methods.classification.auto.candidates import learn_corpus_lsa, of_terms
from softcount.methods.classification.auto.links import with_rest
from softcount.methods.classification.baseline import ridge_on_terms
from softcount.methods.classification.class_mix import MixEstimate, MixSource
from softcount.methods.classification.problem import FEWEST_ROWS, Problem
from softcount.methods.classification.student import Student, Taught
from softcount.models.rows import Examples, Rows
from softcount.report.advice import ONLY_ROWS_ALIKE, class_findings
from softcount.report.summary import Summary, Table, gain_in_points
from softcount.trained.multi_label import AnyClassifier, MultiLabelModel
from softcount.verbs.classify.spec import Spec
from softcount.verbs.shared.encoding import Encoded
from softcount.verbs.shared.teaching import TeacherRows, rows_for_teacher, train_teacher

SCORED_ROWS = 5000  # The teacher is scored on at most this many test rows, since it is slow.
OWN_LABEL_SHARE = 0.75  # of a labelled row's target. The rest is the teacher's, so that every class has a logit


@dataclass(frozen=True)
class TeacherLesson:
    """A teacher's soft labels, for rows that have the student's features."""

    taught: Examples  # rows of the corpus
    examples: Examples  # those, and then the user's own
    metrics: dict[str, Any]  # of the teacher

    @property
    def mix(self) -> MixEstimate:
        shares = self.taught.targets.mean(axis=0) + 1e-9
        return MixEstimate(shares / shares.sum(), MixSource.LABELLED)

    def student(self, job: Spec, data: Encoded, problem: Problem) -> Student:
        ridge = ridge_on_terms(data.view, data.encoder, self.examples, data.labels.classes)
        if min(problem.size, len(self.examples)) < FEWEST_ROWS:
            return Student(self.examples, data.view, ridge, ())
        lsa = learn_corpus_lsa(data.view, problem.sample, job.dimensions, job.seed)
        usual = of_terms(data.view, ridge.names, lsa, job.smoothing, self.examples)
        return Student(self.examples, data.view, ridge, usual.self_trained)

    def report(self, taught: Taught) -> dict[str, Any]:
        """For metrics.json."""
        figures = {"agreement": taught.agreement, "expected_loss": taught.expected_loss}
        return {"teacher": self.metrics | figures, "class_mix_source": "teacher"}


def take_lesson(job: Spec, workspace: Workspace, data: Encoded, earlier: AnyClassifier | None) -> TeacherLesson:
    """The teacher is the `earlier` run's model if there is one. Otherwise it is trained here, with the encoder."""
    labels, classes = data.labels, data.labels.classes
    real = labels.labelled.filter(~labels.is_seed)
    within = np.array(real[ROW]) if "label" in data.corpus.columns else np.zeros(0, np.int64)
    rows = TeacherRows.of(data.corpus, data.unlabelled, within, rows_for_teacher(job, data.corpus), job.seed)
    metrics: dict[str, Any] = {"name": job.teacher, "rows": rows.corpus.rows}
    if earlier:
        teacher = earlier
    else:
        learned = train_teacher(job, workspace, rows, export=None, precision=None)
        assert isinstance(learned.model, AnyClassifier)
        teacher = learned.model
        kept = ("cross_validation", "chosen", "tuning")
        metrics |= {name: learned.metrics[name] for name in kept if name in learned.metrics}
    if unknown := sorted(set(classes) - set(teacher.predictor.classes)):
        raise InputError(
            f"The teacher does not know the class {unknown[0]!r}, so it cannot teach it. "
            "Train the teacher again with that class, or name an encoder as --teacher embedding:MODEL."
        )
    dev = labels.dev
    if dev and not job.multi_label:  # As for the student, only the rows that have a class count.
        dev = dev.filter(class_ids(dev, classes) >= 0)
    for name, table in (("dev", dev), ("test", labels.test)):
        if table:
            scores = teacher.evaluate(table.take(np.arange(0, len(table), -(-len(table) // SCORED_ROWS))))
            metrics[name] = {key: scores[key] for key in ("rows", "accuracy", "micro_f1", "macro_f1") if key in scores}

    tables, encoder = rows.corpus.read(*{**teacher.inputs, **data.inputs}), data.encoder
    parts = tables.gather("teach", _labelled_by, teacher, encoder, classes)
    taught = Examples(
        Rows.joined([part.rows for part in parts]),
        np.concatenate([part.targets for part in parts]),
        np.concatenate([part.is_seed for part in parts]),
    )
    taught = taught.take(rows.is_taught & taught.targets.any(axis=1))
    if not len(taught):
        raise InputError("The teacher has no unlabelled row to teach with. Check that DATA has some that it can read.")
    if not len(real):
        return TeacherLesson(taught, taught, metrics)
    own, stated = _labelled_by(real, teacher, encoder, classes), data.labelled.counted_once().take(~labels.is_seed)
    mixed = OWN_LABEL_SHARE * stated.targets + (1 - OWN_LABEL_SHARE) * stated.weights[:, None] * own.targets
    return TeacherLesson(taught, taught + replace(own, targets=mixed.astype(own.targets.dtype)), metrics)


def _labelled_by(table: pa.Table, teacher: AnyClassifier, encoder: Encoder, classes: tuple[str, ...]) -> Examples:
    """The rows as the student's `encoder` sees them. One for which the teacher has no class has targets of zero.

    A tuned teacher knows its labelled rows by heart. So they and their copies are seeds, which are never held out.
    """
    rows, columns = teacher.encoder.encode(table), list(map(teacher.predictor.classes.index, classes))
    if isinstance(teacher, MultiLabelModel):
        return Examples(encoder.encode(table), with_rest(teacher.predictor.decide(rows)[0][:, columns]))
    posteriors, best = teacher.predictor.posteriors(rows)
    seeds = None
    if TUNED in teacher.encoder.steps and teacher.labelled_keys is not None:
        seeds = np.isin(row_keys(table, teacher.inputs), teacher.labelled_keys)
    return Examples(encoder.encode(table), posteriors[:, columns] * (best >= 0)[:, None], seeds)


def beside_teacher(summary: Summary, metrics: dict[str, Any]) -> Summary:
    """The summary, with the student set beside its teacher and the labels alone."""
    teacher = metrics["teacher"]
    note = f"The teacher, {teacher['name']}, saw {teacher['rows']:,} rows. The saved model does not need it."
    if teacher["agreement"] is not None:
        note += f" The student gives the teacher's answer for {teacher['agreement']:.1%} of held-out rows."
    summary = replace(summary, notes=[note, *summary.notes])
    for name in ("test", "dev"):
        if name in metrics:
            return _measured(summary, metrics[name], teacher[name], name, bool(metrics["rows"]["labelled"]))
    if "cross_validation" in teacher and teacher["expected_loss"] is not None:
        return _estimated(summary, teacher["cross_validation"], teacher["expected_loss"])
    answer = "The student is trained, but its accuracy is unknown. Give --test to measure it."
    if not metrics["rows"]["labelled"]:
        answer += " `softcount suggest` picks the rows to check first."
    return replace(summary, answer=answer)


def _measured(summary: Summary, student: dict[str, Any], teacher: dict[str, Any], name: str, labelled: bool) -> Summary:
    rows = [
        [title, f"{scores['accuracy']:.1%}", f"{scores['rows']:,} {name} rows"]
        for title, scores in (("the student", student), ("its teacher", teacher))
    ]
    low, high = student["accuracy_interval"]
    answer = (
        f"The student has {student['accuracy']:.1%} accuracy on {student['rows']:,} {name} rows (95% interval "
        f"{low:.1%} to {high:.1%}; macro-F1 {student['macro_f1']:.1%}), "
        f"against {teacher['accuracy']:.1%} for its teacher"
    )
    if labelled and "baseline_accuracy" in student:
        rows.append(["the labels alone, with words", f"{student['baseline_accuracy']:.1%}", rows[0][2]])
        answer += f" and {student['baseline_accuracy']:.1%} from the labels alone ({gain_in_points(student)})"
    return _with_table(summary, " ".join([f"{answer}.", *class_findings(student["classes"], f"{name} rows")]), rows)


def _estimated(summary: Summary, teacher: dict[str, Any], loss: float) -> Summary:
    """The student cannot be cross-validated, since every label has reached it through the teacher."""
    kind = "check rows" if "check_rows" in teacher else "labelled rows"
    student, evidence = teacher["accuracy"] - loss, f"{teacher['rows']:,} {kind}, in cross-validation"
    rows = [
        ["the student", f"about {student:.0%}", "an estimate, from where it departs from its teacher"],
        ["its teacher", f"{teacher['accuracy']:.1%}", evidence],
        ["the labels alone, with the encoder", f"{teacher['baseline_accuracy']:.1%}", evidence],
    ]
    low, high = teacher["accuracy_interval"]
    answer = (
        f"The teacher has {teacher['accuracy']:.1%} accuracy on {evidence} (95% interval {low:.1%} to "
        f"{high:.1%}), and its student is estimated to have about {student:.0%}. Give --test to measure that."
    )
    return _with_table(summary, answer if "check_rows" in teacher else f"{answer} {ONLY_ROWS_ALIKE}", rows)


def _with_table(summary: Summary, answer: str, rows: list[list[str]]) -> Summary:
    table = Table("The student beside its teacher", ["model", "accuracy", "measured on"], rows)
    return replace(summary, answer=answer, tables=[table, *summary.tables])
