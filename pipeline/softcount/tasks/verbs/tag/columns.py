"""A row's sentence and its tags, whatever form the file gave them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import ROW, BadRow, Column, Columns, Text
from softcount.corpus.columns.labels import spelling, without_rejected
from softcount.corpus.formats.text.conll import SKIPPED, SOURCE
from softcount.corpus.patterns import matches
from softcount.errors import InputError
from softcount.features.structured.treebank import AT_SPACES, TreebankTokeniser
from softcount.features.text.tokeniser import Tokeniser, Tokens
from softcount.models.sequences import offsets_of
from softcount.tasks.verbs.tag.spec import Spec

MANY_ROWS = 20
TOKENS = pa.large_list(pa.large_string())
SKIPPING: Columns = {SKIPPED: Column((SKIPPED,), "--skip-bad-lines", required=False)}
SOURCES: Columns = {SOURCE: Column((SOURCE,), "--conllu", required=False)}


@dataclass(frozen=True)
class Sentence(Text):
    """Reads raw text or lists of tokens into a struct with one of the two null, so that a corpus may mix them."""

    sentences = True

    def convert(self, values: pa.Array) -> pa.Array:
        given, rows = super().convert(values), len(values)
        listed = pa.types.is_nested(given.type)
        both = [pa.nulls(rows, pa.large_string()), given] if listed else [given, pa.nulls(rows, TOKENS)]
        return pa.StructArray.from_arrays(both, ["text", "tokens"])


@dataclass(frozen=True)
class Tags(Text):
    """A list of labels, or a string of them with spaces between. `_` is no tag, and a row with none is null."""

    companions = ("answer",)

    def cells(self, raw: pa.Table, name: str) -> pa.Array:
        return without_rejected(super().cells(raw, name), raw, name)

    def convert(self, values: pa.Array) -> pa.Array:
        given = super().convert(values)
        if not pa.types.is_nested(given.type):
            written_out = matches(given, r"""^\s*\[['"].*\]\s*$""")
            if written_out.any():
                row = int(written_out.argmax())
                raise BadRow(row, "this is a list written out as text. Join it with spaces, or save as Parquet.")
        lists = AT_SPACES.split(given)
        encoded = pc.dictionary_encode(lists.values)
        names = spelling(encoded.dictionary)
        tags = pc.if_else(pc.equal(names, "_"), None, names).take(encoded.indices)
        tagged = offsets_of(np.asarray(tags.is_valid()))[np.asarray(lists.offsets)]
        return pa.LargeListArray.from_arrays(lists.offsets, tags, mask=pa.array(np.diff(tagged) == 0))


def sentence_column(job: Spec) -> Columns:
    return {"text": Sentence(("tokens", "text") if job.text_column == "text" else (job.text_column,), "--text-column")}


def tag_column(job: Spec, required: bool = True) -> Columns:
    return {"tags": Tags((job.tag_column,), "--tag-column", required)}


def tokenise(rows: pa.Table, tokeniser: Tokeniser | TreebankTokeniser) -> Tokens:
    """Tokenise the rows of raw text, take the rows of tokens as they are, and keep the order of the rows."""
    texts, lists = rows["text"].combine_chunks().flatten()
    if not texts.null_count:
        return tokeniser.tokenise(texts)
    both = AT_SPACES.tokenise(lists.drop_null())
    if not lists.null_count:
        return both
    raw = np.asarray(texts.is_valid())
    return (both + tokeniser.tokenise(texts.drop_null())).take(np.argsort(np.argsort(raw, kind="stable")))


def tagged_rows(rows: pa.Table) -> pa.Table:
    return rows.filter(rows["tags"].is_valid())


def tokens_and_tags(rows: pa.Table, origin: str) -> tuple[Tokens, pa.Array]:
    """Return the tokens of the tagged rows, and their tags end to end. Tagged text is split only at whitespace."""
    rows = tagged_rows(rows)
    tokens, tags = tokenise(rows, AT_SPACES), rows["tags"].combine_chunks()
    lengths, counts = tokens.sequences.lengths, np.asarray(pc.list_value_length(tags))
    if (lengths != counts).any():
        at = int(np.argmax(lengths != counts))
        raise InputError(
            f"{origin}, row {rows[ROW][at].as_py() + 1}: there are {lengths[at]} tokens but {counts[at]} tags. "
            "Give each token a tag, or null or _ for none, with spaces between the tokens of a text."
        )
    if len(lengths) >= MANY_ROWS and np.mean(lengths == 1) > 0.98:
        raise InputError(
            f"{origin} has one word in each row, but a row must be a whole sentence. For a word to a line and a "
            "blank line after each sentence, take out any header row and give --format FILE=conll."
        )
    return tokens, tags.flatten()


def skipped(rows: pa.Table) -> int:
    return int(pc.sum(rows[SKIPPED].cast(pa.int64()), min_count=0).as_py()) if SKIPPED in rows.column_names else 0
