"""Several answers about one sentence: a source's later one replaces its earlier, and spans and tags go by majority."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import spelt_out, with_column
from softcount.corpus.columns.spans import SPANS
from softcount.labels.answers.exports import as_answers
from softcount.labels.answers.matching import Subjects, codes
from softcount.labels.answers.table import Combined, Content, answers_in
from softcount.labels.tags.columns import original_texts

NOTHING = "nothing"

TagsCell = dict[str, Any]
"""A cell of the `tags` column: its `tags` or its `spans`."""


def combined_tags(table: pa.Table, carried: Sequence[str] = ()) -> Combined:
    """Offsets count in a text as it is, so only equal texts are one row, whatever their ids."""
    table = as_answers(table)
    table = table.filter(table["tags"].is_valid())
    tags, spans = table["tags"].combine_chunks().flatten()
    contents, has_tags = codes(original_texts(table)), np.asarray(tags.is_valid())
    of_spans = pa.array(
        [(marked and str(sorted(map(_key, marked)))) or "" for marked in spans.to_pylist()], pa.large_string()
    )
    of_tags = spelt_out(pa.LargeListArray.from_arrays(tags.offsets, pc.fill_null(tags.values, "_")))
    content = Content(
        said=codes(pc.if_else(has_tags, of_tags, of_spans)),
        empty=np.asarray(pc.equal(of_spans, "")) & ~has_tags,
        question=np.full(len(table), -1),
    )
    answers = answers_in(table, Subjects(contents, np.ones(len(table), bool), may_recur=has_tags), content, carried)
    if len(answers.table) == len(answers.merged):
        return Combined(answers.merged, answers)
    votes, counted = defaultdict(list), answers.counted
    for row, answer in zip(
        answers.rows[counted].tolist(), answers.table["tags"].filter(counted).to_pylist(), strict=True
    ):
        votes[row].append(answer)
    agreed = pa.array([_majority(votes[row]) for row in range(len(answers.merged))], table["tags"].type)
    return Combined(with_column(answers.merged, "tags", agreed), answers)


def tags_to_score(table: pa.Table) -> pa.Table:
    """Rows that judge a tagger count as they come, unless they are several sources' votes."""
    combined = combined_tags(table)
    return combined.rows if combined.answers.are_shared else table


@dataclass(frozen=True)
class Comparison:
    """An answer beside the majority's."""

    shared: int  # spans or tags that both have
    differences: list[tuple[str, str]]  # what the majority has, and what the answer has in its place
    total: int  # of the spans or tags of both

    @staticmethod
    def of(answer: TagsCell, agreed: TagsCell) -> "Comparison":
        own, theirs = _items(answer), _items(agreed)
        extra, differences = own - theirs, []
        for start, end, label in sorted(theirs - own):
            rivals = sorted(item for item in extra if item[0] < end and start < item[1])
            said = NOTHING if not rivals else f"{label} with other ends" if rivals[0][2] == label else rivals[0][2]
            differences.append((label, said))
            extra -= set(rivals)
        differences += [(NOTHING, label) for _, _, label in sorted(extra)]
        return Comparison(len(own & theirs), differences, len(own) + len(theirs))


def _items(answer: TagsCell) -> set[tuple[int, int, str]]:
    if answer[SPANS] is not None:
        return set(map(_key, answer[SPANS]))
    return {(at, at + 1, tag) for at, tag in enumerate(answer["tags"]) if tag}


def _majority(answers: list[TagsCell]) -> TagsCell:
    """Of answers that tie, the latest wins."""
    if answers[-1][SPANS] is not None:
        return {"tags": None, SPANS: _agreed_spans([one[SPANS] for one in answers if one[SPANS] is not None])}
    alike = [one["tags"] for one in answers[::-1] if one["tags"] and len(one["tags"]) == len(answers[-1]["tags"])]
    counts = (Counter(filter(None, votes)).most_common(1) for votes in zip(*alike, strict=True))
    return {"tags": [top[0][0] if top else None for top in counts], SPANS: None}


def _agreed_spans(answers: list[list[dict[str, Any]]]) -> list[dict[str, Any]]:
    """There is a span where at least half of the sources mark one. It has the ends and type that most of them gave."""
    if len(answers) == 1:
        return answers[0]
    spans = {_key(span): span for marked in answers[::-1] for span in marked}
    votes = Counter(key for marked in answers for key in set(map(_key, marked)))
    kept: list[dict[str, Any]] = []
    for key in sorted(spans, key=lambda key: -votes[key]):
        marking = sum(any(_overlap(spans[key], other) for other in marked) for marked in answers)
        if 2 * marking >= len(answers) and not any(_overlap(spans[key], other) for other in kept):
            kept.append(spans[key])
    return kept


def _overlap(one: dict[str, Any], other: dict[str, Any]) -> bool:
    return bool(one["start"] < other["end"] and other["start"] < one["end"])


def _key(span: dict[str, Any]) -> tuple[int, int, str]:
    return span["start"], span["end"], span["label"]
