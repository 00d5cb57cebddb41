"""Learning sets of labels from several sources, whose answers are a yes or a no to each label that they cover."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.arrays import Floats
from softcount.corpus.columns.column import with_column
from softcount.corpus.columns.provenance import DENIED
from softcount.evaluation.sources import has_sources, source_metrics
from softcount.jobs.workspace import Learned
from softcount.labels.answers.label_sets import LabelVotes, as_lists, known_labels
from softcount.labels.answers.votes import label_votes, places_in
from softcount.methods.classification.votes import fit_sources
from softcount.verbs.shared.encoding import Encoded
from softcount.verbs.shared.review import shown_row
from softcount.verbs.shared.sources import disputed_rows, with_caveat, with_sources

METHOD = "Each yes or no to a label was weighed by its source's record."
CAPTION = (
    "The share of a source's decisions, a yes or a no to each label of a row, that seem right. It is estimated from "
    "how the sources agree. `no for yes` means that the source left out a label which seems to apply."
)


@dataclass(frozen=True)
class WeighedSets:
    sources: dict[str, Any]
    chances: Floats  # (answered rows, labels) that each applies


def weigh_sources(data: Encoded) -> tuple[Encoded, WeighedSets | None]:
    """The labelled rows with the labels that likely apply. One that a single source was asked about stays as it is."""
    labels, answers = data.labels, data.labels.answers
    if not (answers and has_sources(answers)):
        return data, None
    said = LabelVotes(answers, labels.classes)
    votes, is_item = label_votes(said)
    if not votes.cast.nnz:
        return data, None
    model, chances = fit_sources(votes), said.totals(said.ayes & said.counted).astype(float)
    chances[is_item] = np.where(said.totals(said.counted)[is_item] > 1, model.posteriors(votes)[:, 1], chances[is_item])
    table, present = labels.labelled, chances[places_in(labels.labelled, answers) >= 0] >= 0.5
    known = known_labels(table, labels.classes)
    denied = as_lists(known & ~present, labels.classes, mask=np.asarray(table[DENIED].is_null()))
    for role, lists in (("label", as_lists(present, labels.classes)), (DENIED, denied)):
        table = with_column(table, role, lists)
    sources = source_metrics(answers, votes, model, ("no", "yes"))
    for source in np.unique(said.sources[said.fired.any(axis=1)]):  # Nothing contradicts a rule's yes.
        sources[answers.names[source]] |= {"rule": True, "accuracy": None, "confusions": []}
    sources = {name: one | {"agreement_with_classifier": None} for name, one in sources.items()}
    labelled = replace(data.labelled, targets=present.astype(np.float32))
    return replace(data, labels=replace(labels, labelled=table), labelled=labelled), WeighedSets(sources, chances)


def with_weighed(learned: Learned, data: Encoded, weighed: WeighedSets) -> Learned:
    answers, classes = data.labels.answers, np.array(data.labels.classes)
    assert answers

    def describe(row: int) -> dict[str, Any]:
        label = ", ".join(classes[weighed.chances[row] >= 0.5]) or "none"
        return {"label": label, "text": shown_row(answers.merged, data.inputs, row)}

    doubt = np.minimum(weighed.chances, 1 - weighed.chances).sum(axis=1)
    disputes = disputed_rows(answers, doubt, describe, lambda at: _spelt(answers.table, at))
    metrics = learned.metrics | {"sources": weighed.sources, "disputed": disputes}
    summary = with_sources(learned.summary, metrics, METHOD, "estimated accuracy", CAPTION)
    summary, metrics = with_caveat(summary, metrics, answers)
    return replace(learned, metrics=metrics, summary=summary)


def _spelt(answers: pa.Table, at: int) -> str:
    denied = [f"not {name}" for name in answers[DENIED][at].as_py() or ()]
    return ", ".join([*answers["label"][at].as_py(), *denied]) or "none"
