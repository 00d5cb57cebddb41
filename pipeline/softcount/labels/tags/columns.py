"""A row's sentence and its tags or spans, whatever form the file gave them."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import ROW, BadRow, Column, Columns, Text, is_text, only_where, plain, spelt_out
from softcount.corpus.columns.label_sets import written_lists
from softcount.corpus.columns.labels import ANNOTATION, annotated, hugging_face_feature, spelling, without_rejected
from softcount.corpus.columns.offsets import in_characters
from softcount.corpus.columns.spans import SPAN, SPANS, holds_spans, span_lists
from softcount.corpus.formats.text.conll import SKIPPED, SOURCE
from softcount.corpus.patterns import matches
from softcount.errors import InputError
from softcount.features.structured.token_places import TokenNotInText, TokenPlaces
from softcount.features.structured.treebank import AT_SPACES, TreebankTokeniser
from softcount.features.text.tokeniser import Tokeniser, Tokens
from softcount.models.sequences import offsets_of

MANY_ROWS = 20  # With fewer, a word to each row may be chance.
SENTENCE = ["text", "tokens"]
TOKENS = pa.large_list(pa.large_string())
SKIPPING: Columns = {SKIPPED: Column((SKIPPED,), "--skip-bad-lines", required=False)}
SOURCES: Columns = {SOURCE: Column((SOURCE,), "--conllu", required=False)}


@dataclass(frozen=True)
class Sentence(Text):
    """Reads raw text or lists of tokens into a struct, so that a corpus may mix them. A row may lack either."""

    with_text: bool = False  # whether a `text` column beside the tokens is read too, for the offsets of spans
    reads_lists: bool = False  # whether a list that is written out is tokens. To stored models that lack it, it is text
    sentences = True
    companions = ("text",)

    def cells(self, raw: pa.Table, name: str) -> pa.Array:
        given = super().cells(raw, name)
        if self.reads_lists and (lists := written_lists(given)) is not None:
            given = lists
        if self.with_text and "text" in self.names and name != "text" and raw.column_names.count("text") == 1:
            texts = plain(raw["text"])
            if pa.types.is_nested(given.type) and is_text(texts.type):
                return pa.StructArray.from_arrays([texts, given], SENTENCE)
        return given

    def convert(self, values: pa.Array) -> pa.Array:
        if pa.types.is_struct(values.type) and values.type.names == SENTENCE:
            texts, lists = values.flatten()
            has_tokens = pc.or_(lists.is_valid(), texts.is_null())
            both = [
                pc.if_else(texts.is_valid(), super().convert(texts), None),
                only_where(has_tokens, super().convert(lists)),
            ]
            return pa.StructArray.from_arrays(both, SENTENCE)
        given, rows = super().convert(values), len(values)
        listed = pa.types.is_nested(given.type)
        both = [pa.nulls(rows, pa.large_string()), given] if listed else [given, pa.nulls(rows, TOKENS)]
        return pa.StructArray.from_arrays(both, SENTENCE)


@dataclass(frozen=True)
class Tags(Text):
    """Reads a row's answer into a struct of `tags` and `spans`, of which it has one. A row with neither is null.

    Tags are a list, or a string with spaces between, and `_` is no tag.
    """

    named: bool = False  # whether numbers get the names that Hugging Face keeps for them. Stored models may lack it
    companions = ("answer", "text", "Comments", ANNOTATION)

    def cells(self, raw: pa.Table, name: str) -> pa.Array:
        values = without_rejected(super().cells(raw, name), raw, name)
        if (lists := written_lists(values)) is not None:
            return lists
        if name.strip().casefold() == SPANS or holds_spans(values):
            return pa.StructArray.from_arrays([_spans_of(values, raw)], [SPANS])
        names = hugging_face_feature(raw.schema, name).get("feature", {}).get("names")
        return _by_name(values, names) if self.named and names and pa.types.is_nested(values.type) else values

    def convert(self, values: pa.Array) -> pa.Array:
        if pa.types.is_struct(values.type) and values.type.names == [SPANS]:
            tags, spans = pa.nulls(len(values), TOKENS), values.field(SPANS)
        else:
            tags, spans = self._tags(values), pa.nulls(len(values), pa.large_list(SPAN))
        neither = pc.and_(tags.is_null(), spans.is_null())
        return pa.StructArray.from_arrays([tags, spans], ["tags", SPANS], mask=neither)

    def _tags(self, values: pa.Array) -> pa.Array:
        given = super().convert(values)
        if not pa.types.is_nested(given.type):
            written_out = matches(given, r"""^\s*\[['"].*\]\s*$""")
            if written_out.any():
                row = int(written_out.argmax())
                raise BadRow(row, "this is a list written out, but other rows are not. Write all of them in one way.")
        lists = AT_SPACES.split(given)
        encoded = pc.dictionary_encode(lists.values)
        names = spelling(encoded.dictionary)
        tags = pc.if_else(pc.equal(names, "_"), None, names).take(encoded.indices)
        tagged = offsets_of(np.asarray(tags.is_valid()))[np.asarray(lists.offsets)]
        return pa.LargeListArray.from_arrays(lists.offsets, tags, mask=pa.array(np.diff(tagged) == 0))


def _spans_of(values: pa.Array, raw: pa.Table) -> pa.Array:
    """Label Studio's flat exports have nothing for an annotation with no spans, and doccano counts UTF-16 units."""
    spans = span_lists(values)
    if (answered := annotated(raw)) is not None:
        with_empty = pa.concat_arrays([spans, pa.array([[]], spans.type)])
        spans = with_empty.take(np.where(answered & np.asarray(spans.is_null()), len(spans), np.arange(len(spans))))
    if raw.column_names.count("text") == 1 and is_text((texts := plain(raw["text"])).type):
        return in_characters(spans, texts, from_browser="Comments" in raw.column_names)
    return spans


def _by_name(numbers: pa.Array, names: list[str]) -> pa.Array:
    """A number that has no name, such as -100, is no tag."""
    given = np.asarray(pc.fill_null(numbers.flatten(), -1))
    tags = pa.array(names, pa.large_string()).take(pa.array(given, mask=(given < 0) | (given >= len(names))))
    return pa.LargeListArray.from_arrays(offsets_of(np.asarray(pc.fill_null(pc.list_value_length(numbers), 0))), tags)


def sentence_column(name: str = "text") -> Columns:
    names = ("tokens", "text") if name == "text" else (name,)
    return {"text": Sentence(names, "--text-column", with_text=True, reads_lists=True)}


def tag_column(name: str = "tags") -> Columns:
    usual = ("ner_tags",) if name == "tags" else ()  # as Hugging Face's data sets name them
    return {"tags": Tags(tuple(dict.fromkeys((name, SPANS, *usual))), "--tag-column", named=True)}


def optional(columns: Columns) -> Columns:
    return {role: replace(column, required=False) for role, column in columns.items()}


def tokenise(rows: pa.Table, tokeniser: Tokeniser | TreebankTokeniser) -> Tokens:
    """Tokenise the rows of raw text, take the rows of tokens as they are, and keep the order of the rows."""
    texts, lists = rows["text"].combine_chunks().flatten()
    if lists.null_count == len(lists):
        return tokeniser.tokenise(texts)
    both = AT_SPACES.tokenise(lists.drop_null())
    if not lists.null_count:
        return both
    raw = np.asarray(lists.is_null())
    return (both + tokeniser.tokenise(texts.filter(raw))).take(np.argsort(np.argsort(raw, kind="stable")))


def original_texts(rows: pa.Table) -> pa.Array:
    """The texts that spans' offsets count in. For a row that has only tokens, it is those with spaces between."""
    texts, lists = rows["text"].combine_chunks().flatten()
    return pc.coalesce(texts, spelt_out(lists)) if texts.null_count else texts


def places_of(rows: pa.Table, tokens: Tokens, origin: str) -> TokenPlaces:
    try:
        return TokenPlaces.of(tokens, original_texts(rows))
    except TokenNotInText as error:
        raise InputError(
            f"{origin}, row {rows[ROW][error.row].as_py() + 1}: {error} "
            "Take out one of the columns `tokens` and `text`, or give --text-column tokens."
        ) from None


def tagged_rows(rows: pa.Table) -> pa.Table:
    return rows.filter(rows["tags"].is_valid())


def untagged_rows(rows: pa.Table) -> pa.Table:
    return rows.filter(rows["tags"].is_null())


def answers_of(rows: pa.Table, kind: str) -> tuple[pa.Table, pa.Array]:
    """The rows that have answers of this kind, `tags` or `spans`, and a list of those for each."""
    answers = pc.struct_field(rows["tags"].combine_chunks(), kind)
    return rows.filter(answers.is_valid()), answers.drop_null()


def tokens_and_tags(rows: pa.Table, tags: pa.Array, origin: str, kind: str = "tag") -> tuple[Tokens, pa.Array]:
    """Return the tokens of tagged rows, and their tags end to end. Tagged text is split only at whitespace."""
    tokens = tokenise(rows, AT_SPACES)
    lengths, counts = tokens.sequences.lengths, np.asarray(pc.list_value_length(tags))
    if (lengths != counts).any():
        at = int(np.argmax(lengths != counts))
        one = "a tag, or null or _ for none" if kind == "tag" else f"a {kind}"
        raise InputError(
            f"{origin}, row {rows[ROW][at].as_py() + 1}: there are {lengths[at]} tokens but {counts[at]} {kind}s. "
            f"Give each token {one}, with spaces between the tokens of a text."
        )
    if len(lengths) >= MANY_ROWS and np.mean(lengths == 1) > 0.98:
        raise InputError(
            f"{origin} has one word in each row, but a row must be a whole sentence. In CSV, say which sentence "
            "each word is in with a `sentence_id` column. For a word to a line and a blank line after each sentence, "
            "take out any header row and give --format FILE=conll."
        )
    return tokens, tags.flatten()


def skipped(rows: pa.Table) -> int:
    return int(pc.sum(rows[SKIPPED].cast(pa.int64()), min_count=0).as_py()) if SKIPPED in rows.column_names else 0
