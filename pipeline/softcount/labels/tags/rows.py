"""A tagger's labelled rows, of which any part can be made ready to train on or to score."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from softcount.arrays import Ints
from softcount.corpus.columns.column import ROW, with_column
from softcount.features.structured.cuts import Cuts
from softcount.features.structured.treebank import TreebankTokeniser
from softcount.features.text.tokeniser import Tokeniser
from softcount.labels.tags.gold import Gold, annotated, as_entities, numbered
from softcount.labels.tags.notation import Notation
from softcount.labels.tags.scheme import Scheme
from softcount.methods.tagging.problem import Tagged


@dataclass(frozen=True)
class TaggedRows:
    table: pa.Table  # They have been read whole once, so no fault is left to refuse.
    tokeniser: Tokeniser | TreebankTokeniser
    notation: Notation
    tags: pa.Array
    scheme: Scheme | None

    def for_training(self, rows: Ints, cuts: Cuts) -> Tagged:
        gold = self._gold(rows, scored=False)[0]
        return gold.pieces(cuts) if self.scheme else gold.tagged

    def for_scoring(self, rows: Ints) -> tuple[Gold, Ints]:
        """And for each of its sentences, the place of its row in the table."""
        return self._gold(rows, scored=True)

    def _gold(self, rows: Ints, scored: bool) -> tuple[Gold, Ints]:
        table = self.table.take(rows)
        table = with_column(table, ROW, pa.array(rows))
        given = annotated(table, "The labelled rows", self.tokeniser, scored, self.notation)
        gold = as_entities(given, self.scheme) if self.scheme else Gold(numbered(given.tokens, given.tags, self.tags))
        return gold, np.asarray(given.rows - 1)
