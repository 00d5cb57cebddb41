"""Learning classes from several sources' votes: soft labels, and what the run says and writes of them."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.arrays import Floats
from softcount.corpus.columns.column import with_column
from softcount.evaluation.audit import LEAST_CHANCE, Audit
from softcount.evaluation.sources import disputed, has_sources, source_metrics
from softcount.jobs.workspace import Learned, Workspace
from softcount.labels.answers.votes import class_votes, places_in
from softcount.labels.labelled import class_ids
from softcount.methods.classification.baseline import baseline
from softcount.methods.classification.votes import fit_sources, with_witness
from softcount.models.classification.dawid_skene import FEWEST_TELLING, DawidSkene, Votes
from softcount.verbs.classify.spec import Spec
from softcount.verbs.shared.doubts import labels_as_csv, with_doubts
from softcount.verbs.shared.encoding import Encoded
from softcount.verbs.shared.review import shown_row
from softcount.verbs.shared.sources import disputed_rows, with_caveat, with_sources

COMPARED_ROWS = 20_000  # With more, and no votes to weigh, a witness would take long and only fill in the report.
FILE = "combined_labels.csv"
METHOD = (
    f"Each vote was weighed by its source's record, with the classifier as one more witness. {FILE} has the result."
)
BY_MAJORITY = "They overlap too little to be weighed, so those go by majority, and a tie to the latest answer."
CAPTION = (
    "Estimated from how the sources and the classifier agree, with no true labels, so mistakes that they share go "
    "unseen. `a for b` means that the source said a where the class seems to be b."
)


@dataclass(frozen=True)
class Weighed:
    """The votes on a job's labelled rows, without its seed words, and the model of their sources."""

    votes: Votes
    model: DawidSkene
    posteriors: Floats | None  # (rows, classes), or None if there is nothing to weigh, and the labels stand as given


def weigh_sources(job: Spec, workspace: Workspace, data: Encoded) -> tuple[Encoded, Weighed | None]:
    """The rows with soft labels to learn from, if their sources overlap.

    A model must not be judged by labels that its like has helped to choose. So the `label` of the rows, and their
    targets when they are held out, come from the votes alone.
    """
    labels, answers = data.labels, data.labels.answers
    if not (answers and has_sources(answers)):
        return data, None
    real = np.flatnonzero(~labels.is_seed)
    votes = class_votes(answers, labels.labelled[: len(real)], labels.classes)
    if not votes.cast.nnz:
        return data, None
    # A `source` may say where a text came from, and then the odd text that two have in common must change nothing.
    shared = (votes.cast.sum(axis=1) > 1) & (votes.known < 0)
    overlap, heard = shared.sum() >= FEWEST_TELLING and disputed(answers).any(), votes
    with workspace.during("sources"):
        if overlap or (len(real) <= COMPARED_ROWS and np.ptp(answers.sources)):
            learner = baseline(data.view, data.encoder, data.labelled, labels.classes)
            heard = with_witness(votes, data.labelled.take(real), learner, job.seed)
        model = fit_sources(heard)
    if not overlap:
        return data, Weighed(heard, model, None)

    posteriors, weights = model.posteriors(heard), labels.weights[real, None]
    targets, unaided = data.labelled.targets.copy(), data.labelled.targets.copy()
    targets[real], unaided[real] = weights * posteriors, weights * model.posteriors(votes)
    table = _with_labels(labels.labelled, labels.classes, unaided)
    labelled = replace(data.labelled, targets=targets, as_given=unaided)
    return replace(data, labels=replace(labels, labelled=table), labelled=labelled), Weighed(heard, model, posteriors)


def with_weighed(learned: Learned, data: Encoded, weighed: Weighed) -> Learned:
    """Add the sources and their disputes to a run and, if they were combined, the labels and the doubtful ones."""
    labels, answers = data.labels, data.labels.answers
    assert answers
    rows = labels.labelled.filter(~labels.is_seed)
    posteriors = weighed.posteriors
    if posteriors is None:
        posteriors = np.eye(len(labels.classes))[class_ids(rows, labels.classes)]
    rows, places = _with_labels(rows, labels.classes, posteriors), places_in(rows, answers)
    confidence = posteriors.max(axis=1)

    def describe(row: int) -> dict[str, Any]:
        text = {"text": shown_row(answers.merged, data.inputs, row)}
        if (place := places[row]) < 0:
            return {"label": "left out", **text}
        return {"label": rows["label"][place].as_py(), "confidence": float(confidence[place]), **text}

    doubt = np.where(places >= 0, 1 - confidence[places], 0)
    metrics = learned.metrics | {
        "sources": source_metrics(answers, weighed.votes, weighed.model, labels.classes),
        "disputed": disputed_rows(answers, doubt, describe, partial(_spelt, answers.table)),
    }
    method = BY_MAJORITY if weighed.posteriors is None else METHOD
    summary = with_sources(learned.summary, metrics, method, "estimated accuracy", CAPTION)
    summary, metrics = with_caveat(summary, metrics, answers)
    learned = replace(learned, metrics=metrics, summary=summary)
    if weighed.posteriors is None:
        return learned
    votes = np.bincount(answers.rows)[places >= 0]
    columns = {"label": rows["label"], "confidence": confidence.round(3), "votes": votes}
    content, _ = labels_as_csv(rows, columns, data)
    return with_doubts(replace(learned, outputs={**learned.outputs, FILE: content}), _doubts(posteriors), rows, data)


def _doubts(posteriors: Floats) -> Audit:
    """The least sure of the combined labels, as many as are expected to be wrong."""
    chances = 1 - posteriors.max(axis=1)
    ranked = np.argsort(-chances, kind="stable")
    count = min(round(chances.sum()), np.sum(chances >= LEAST_CHANCE))
    return Audit(chances, np.argsort(-posteriors, axis=1, kind="stable")[:, 1], ranked, ranked[:count])


def _with_labels(table: pa.Table, classes: tuple[str, ...], posteriors: Floats) -> pa.Table:
    labels = pa.array(classes, pa.large_string()).take(posteriors.argmax(axis=1))
    return with_column(table, "label", labels)


def _spelt(answers: pa.Table, at: int) -> str:
    return str(answers["label"][at].as_py() or "rejected")
