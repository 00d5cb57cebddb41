"""The rows that best show each topic or cluster."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.arrays import Floats, Ints
from softcount.corpus.columns.column import ROW
from softcount.corpus.corpus import Corpus
from softcount.engine.shards import Shards
from softcount.features.text.cleaning import masked
from softcount.features.text.folding import normalised
from softcount.report.summary import Table

TYPICAL_ROWS = 3
EXCERPT = 240  # characters

Placed = tuple[Ints, Floats]
"""Each row's group, or -1 for none, and how well it fits there."""


def typical_rows(corpus: Corpus, placed: Shards[Placed], groups: int) -> list[list[dict[str, Any]]]:
    """For each group, the number and the opening text of its best rows. Repeats of a text are skipped."""
    tables = corpus.read("text") if "text" in corpus.columns else corpus.read()
    found: list[dict[object, dict[str, Any]]] = [{} for _ in range(groups)]
    for group, _, row, text in sorted(one for many in tables.zip(placed).gather("typical", _best) for one in many):
        found[group].setdefault(text or row, {"row": row, "text": text})
    return [list(rows.values())[:TYPICAL_ROWS] for rows in found]


def typical_table(title: str, kind: str, groups: Sequence[Mapping[str, Any]]) -> Table:
    """The report's table of typical rows, which each group holds under the key `typical`."""
    rows = [[str(at), str(row["row"]), row["text"]] for at, group in enumerate(groups) for row in group["typical"]]
    return Table(title, [kind, "Row", "Text"], rows, brief=False)


def _best(shard: tuple[pa.Table, Placed]) -> list[tuple[int, float, int, str]]:
    table, (groups, fit) = shard
    order = np.lexsort((-fit, groups))
    ranks = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    best = order[(ranks < 2 * TYPICAL_ROWS) & (groups[order] >= 0)]
    return [
        (int(groups[at]), -float(fit[at]), row[ROW], excerpt(row.get("text", "")))
        for at, row in zip(best, table.take(best).to_pylist(), strict=True)
    ]


def excerpt(text: str | list[str]) -> str:
    """The opening of a text. Reports are passed around, so it is masked as it would be for a model."""
    words = text[: 4 * EXCERPT].split() if isinstance(text, str) else text[:EXCERPT]
    plain = normalised(pa.array([" ".join(words)], pa.large_string()))
    if not (hidden := masked(plain)).equals(plain):
        words = hidden[0].as_py().split()
    return shortened(" ".join(words))


def shortened(text: str) -> str:
    return text if len(text) <= EXCERPT else text[: EXCERPT - 1] + "…"
