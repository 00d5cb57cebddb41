"""What a run of `tag` says of its annotators."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from softcount.corpus.columns.spans import SPANS
from softcount.evaluation.sources import CONFUSIONS, coverage, has_sources, source_name
from softcount.labels.answers.table import Combined
from softcount.labels.tags.columns import original_texts
from softcount.labels.tags.majority import Comparison, TagsCell
from softcount.models.classification.dawid_skene import FEWEST_TELLING
from softcount.report.summary import Summary
from softcount.verbs.shared.sources import disputed_rows, with_caveat, with_sources
from softcount.verbs.shared.typical_rows import excerpt, shortened

METHOD = "Those went by majority."
CAPTION = (
    "The F1 of a source's spans or tags against the majority's, on the rows that others annotated too. The source is "
    "part of that majority, which flatters it where annotators are few."
)


def with_annotators(summary: Summary, metrics: dict[str, Any], combined: Combined) -> tuple[Summary, dict[str, Any]]:
    answers = combined.answers
    summary = replace(summary, notes=[*summary.notes, *answers.notes()])
    if not has_sources(answers):
        return summary, metrics
    agreed, is_shared = combined.rows["tags"].to_pylist(), np.bincount(answers.rows)[answers.rows] > 1
    compared = {
        at: Comparison.of(answers.table["tags"][at].as_py(), agreed[answers.rows[at]])
        for at in np.flatnonzero(is_shared).tolist()
    }
    sources = {
        source_name(answers, source): entry
        | _record([one for at, one in compared.items() if answers.sources[at] == source])
        for source, entry in coverage(answers).items()
    }
    texts = original_texts(combined.rows)

    def describe(row: int) -> dict[str, Any]:
        text = texts[row].as_py()
        return {"label": _spelt(agreed[row], text), "text": shortened(excerpt(text))}

    def spell(at: int) -> str:
        return _spelt(answers.table["tags"][at].as_py(), texts[answers.rows[at]].as_py())

    doubt = np.zeros(len(agreed))
    np.add.at(doubt, answers.rows[is_shared], [len(one.differences) for one in compared.values()])
    metrics = metrics | {"sources": sources, "disputed": disputed_rows(answers, doubt, describe, spell)}
    return with_caveat(with_sources(summary, metrics, METHOD, "agreement", CAPTION), metrics, answers)


def _record(compared: list[Comparison]) -> dict[str, Any]:
    """Of one source, on the rows that it shares with others."""
    if len(compared) < FEWEST_TELLING or not (total := sum(one.total for one in compared)):
        return {"accuracy": None, "confusions": []}
    commonest = Counter(pair for one in compared for pair in one.differences).most_common(CONFUSIONS)
    return {
        "accuracy": 2 * sum(one.shared for one in compared) / total,
        "confusions": [{"true": true, "said": said, "rows": count} for (true, said), count in commonest],
    }


def _spelt(answer: TagsCell, text: str) -> str:
    if answer[SPANS] is None:
        return shortened(" ".join(tag or "_" for tag in answer["tags"]))
    spans = sorted(answer[SPANS], key=lambda span: span["start"])
    return (
        shortened(" ".join(f"[{excerpt(text[span['start'] : span['end']])}: {span['label']}]" for span in spans))
        or "none"
    )
