"""Finding the text of answers that give only an id: in another answer, or else in the corpus."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import is_text, unnumbered, with_column
from softcount.corpus.columns.labels import spelling
from softcount.corpus.columns.provenance import ID
from softcount.corpus.columns.schemas import common_schema, conformed
from softcount.corpus.corpus import KEPT, Corpus
from softcount.errors import InputError
from softcount.labels.answers.edits import are_edits
from softcount.labels.answers.matching import codes, firsts, lasts

CORPUS_ID = KEPT + "id"


def with_inputs(table: pa.Table, roles: Sequence[str], corpus: Corpus, origin: str) -> tuple[pa.Table, int]:
    """The answers with the columns that a model reads, and how many were left out because no row has their id."""
    bare = np.logical_and.reduce([np.asarray(table[role].is_null()) for role in roles])
    if not bare.any():
        return table, 0
    ids = spelling(table[ID].combine_chunks())
    own = table.select(roles).append_column(CORPUS_ID, ids).filter(~bare)
    wanted = pc.unique(ids.filter(bare).drop_null())
    parts = [own]
    if len(wanted):
        corpus = corpus.whole or corpus
        given_ids = {**corpus.columns, CORPUS_ID: unnumbered(corpus.columns[CORPUS_ID])}
        parts += corpus.with_columns(given_ids).read(*roles, CORPUS_ID).gather("ids", _with_ids, wanted, roles)
    schema = common_schema(part.schema for part in parts)
    known = pa.concat_tables(conformed(part, schema, origin) for part in parts)
    _refuse_shared_ids(known[len(own) :], origin)
    _refuse_two_numberings(known, len(own), roles[0], origin)
    places = np.asarray(pc.fill_null(pc.index_in(ids, known[CORPUS_ID].combine_chunks(), skip_nulls=True), -1)).copy()
    in_labels = (places >= 0) & (places < len(own))  # There the last text counts, which may have been edited.
    places[in_labels] = lasts(codes(own[CORPUS_ID].combine_chunks()))[places[in_labels]]
    places[~bare] = np.arange(len(own))
    if (places[bare] < 0).all():
        raise InputError(
            f"{origin} has ids but no text, and no row of DATA has any of its ids, such as "
            f"{ids.filter(bare)[0].as_py()!r}. Name the column of ids with --id-column, or of text with --text-column."
        )
    table = table.filter(places >= 0)
    for role in roles:
        table = with_column(table, role, known[role].take(places[places >= 0]))
    return table, int(np.sum(places < 0))


def _with_ids(rows: pa.Table, wanted: pa.Array, roles: Sequence[str]) -> pa.Table:
    ids = spelling(rows[CORPUS_ID].combine_chunks())
    return rows.select(roles).append_column(CORPUS_ID, ids).filter(pc.is_in(ids, wanted))


def _refuse_shared_ids(found: pa.Table, origin: str) -> None:
    counts = pc.value_counts(found[CORPUS_ID])
    if len(shared := counts.filter(pc.greater(counts.field("counts"), 1))):
        raise InputError(
            f"{origin} has ids but no text, and several rows of DATA have the id {shared[0]['values'].as_py()!r}. "
            "Give each row an id of its own, or add the text to the labels."
        )


def _refuse_two_numberings(known: pa.Table, labelled: int, role: str, origin: str) -> None:
    """The first `labelled` of the `known` rows are from files of labels, and the rest are from the corpus."""
    if not is_text(known[role].type):
        return
    texts, first = pc.fill_null(known[role], "").combine_chunks(), firsts(codes(known[CORPUS_ID].combine_chunks()))
    twice = labelled + np.flatnonzero((codes(texts) != codes(texts)[first])[labelled:])
    if len(clashes := twice[~are_edits(texts, twice, first[twice])]):
        raise InputError(
            f"{origin} has ids but no text, and the id {known[CORPUS_ID][clashes[0]].as_py()!r} is that of one text in "
            "DATA and of another among the labels. Add the text to the labels."
        )
