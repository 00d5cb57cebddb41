"""Looking a job's labelled rows up in its corpus, to find what each stands for."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from softcount.arrays import Ints
from softcount.corpus.columns.column import Columns, Text
from softcount.corpus.corpus import Corpus
from softcount.evaluation.standing import Standing
from softcount.labels.chosen import CHOSEN, Chosen
from softcount.labels.keys import occurrences, row_keys
from softcount.models.counts import Additive


def standing_in(corpus: Corpus | None, inputs: Columns, labelled: pa.Table) -> Standing:
    """The corpus is read only if there are check rows."""
    chosen = Chosen.in_table(labelled)
    if not chosen.is_check.any():
        nothing = np.zeros(len(labelled), np.int64)
        return Standing.of(chosen, nothing, nothing, 0)
    if corpus is None:  # They are then taken for a sample of the corpus that they name.
        keys = row_keys(labelled, inputs)
        return Standing.of(chosen, keys, np.ones_like(keys), int(chosen.corpus_rows.max()) or len(keys))
    whole, keys = corpus.whole or corpus, row_keys(labelled, inputs)
    tables = whole.read(*inputs, *([CHOSEN] if CHOSEN in whole.columns else []))
    found = tables.sum("find check rows", _census, inputs, keys, chosen.were_added_to(whole.rows))
    are_texts = any(isinstance(column, Text) for column in inputs.values())
    return Standing.of(chosen, keys, found.occurrences, found.rows, are_texts)


@dataclass(frozen=True)
class _Census(Additive):
    rows: int
    occurrences: Ints


def _census(table: pa.Table, inputs: Columns, keys: Ints, skips_sheets: bool) -> _Census:
    if skips_sheets and CHOSEN in table.column_names:
        table = table.filter(table[CHOSEN].is_null())
    return _Census(len(table), occurrences(keys, row_keys(table, inputs)))
