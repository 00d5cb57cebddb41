"""A trained aligner: from rows of sentence pairs to links."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import ROW, Columns, Text
from softcount.corpus.formats.text.pairs import LinkText
from softcount.errors import InputError
from softcount.features.structured.bitexts import BitextEncoder, tokenise_pairs
from softcount.features.text.tokeniser import ALREADY_SPLIT, Tokeniser
from softcount.labels.links import format_links, parse_links
from softcount.metrics.links import Links, count_links, link_scores
from softcount.models.alignment.bitext import Bitext
from softcount.models.alignment.decoding import decode
from softcount.models.alignment.model import AlignmentModel

SIDES = ("source", "target")
MOST_BAD_PAIRS = 0.02  # published references have the odd impossible link; in more pairs than this, the format is wrong
BATCH_CELLS = 4 << 20  # possible links that `predict` holds at once


def pair_columns(source: str, target: str) -> Columns:
    return {"source": Text((source,), "--source-column"), "target": Text((target,), "--target-column")}


def link_columns(links: str) -> Columns:
    return {"links": LinkText((links,), "--links-column")}


def known_links(rows: pa.Table, origin: str, kind: str = "blanks") -> tuple[Links, int]:
    """The rows' links, and how many lie outside their sentences. Positions count the tokens as they are given."""
    links = parse_links(rows["links"].combine_chunks())
    if not len(links.rows):
        raise InputError(f"{origin} has no links to score against. Give each pair its links, such as 0-0 1-2 2?1.")
    heights, widths = (np.diff(Tokeniser(kind).split(rows[side]).offsets)[links.rows] for side in SIDES)
    outside = np.flatnonzero((links.source >= heights) | (links.target >= widths))
    if len(np.unique(links.rows[outside])) > MOST_BAD_PAIRS * len(np.unique(links.rows)):
        at = outside[0]
        raise InputError(
            f"{origin}, row {rows[ROW][links.rows[at]].as_py() + 1}: the link {links.source[at]}-{links.target[at]} "
            f"lies outside its {heights[at]} and {widths[at]} words. Count from 0, and put the source first."
        )
    return links, len(outside)


@dataclass(frozen=True)
class WordAligner:
    columns: tuple[str, str, str]  # source, target and links
    tokeniser: Tokeniser
    encoder: BitextEncoder
    model: AlignmentModel
    symmetrise: str
    threshold: float

    @property
    def inputs(self) -> Columns:
        return pair_columns(*self.columns[:2])

    @property
    def answers(self) -> Columns:
        return link_columns(self.columns[2])

    def predict(self, rows: pa.Table) -> pa.Table:
        tokens = {side: replace(self.tokeniser, lowercase=False).split(rows[side]) for side in SIDES}
        cells = np.prod([np.diff(side.offsets).clip(max=self.encoder.max_length) for side in tokens.values()], axis=0)
        cuts = np.flatnonzero(np.diff(np.cumsum(cells) // BATCH_CELLS)) + 1
        batches = (rows[start:stop] for start, stop in zip([0, *cuts], [*cuts, rows.num_rows], strict=True))
        links = pa.concat_tables(
            self.align(self.encoder.encode(tokenise_pairs(one, self.tokeniser))) for one in batches
        )
        return links if self.tokeniser.kind in ALREADY_SPLIT else pa.table(tokens | {"links": links["links"]})

    def align(self, bitext: Bitext) -> pa.Table:
        links = decode(bitext, self.model.posteriors(bitext), self.symmetrise, self.threshold)
        return pa.table({"links": format_links(links, bitext.usable)})

    def evaluate(self, rows: pa.Table) -> dict[str, Any]:
        """Rows with null links are left out. A pair that is too long to align counts against recall."""
        rows = rows.filter(rows["links"].is_valid())
        kind = self.tokeniser.kind if self.tokeniser.kind in ALREADY_SPLIT else "blanks"
        reference, outside = known_links(rows, "The data", kind)
        as_given = replace(self, tokeniser=replace(self.tokeniser, kind=kind))
        found = parse_links(as_given.predict(rows)["links"].combine_chunks())
        return link_scores(count_links(found, reference)) | {"pairs": rows.num_rows, "links_outside": outside}

    def lexicon(self) -> pa.Table:
        """The pairs of words that are linked, those with most links first."""
        columns = self.model.lexicon.words.translations()
        table = pa.table(columns | {side: self.encoder.words.take(columns[side]) for side in SIDES})
        return table.take(pc.sort_indices(table, [("links", "descending")]))
