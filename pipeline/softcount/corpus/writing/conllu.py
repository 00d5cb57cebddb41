"""Predictions as one CoNLL-U file, which the workers write if they can."""

from collections.abc import Mapping
from shutil import copyfileobj

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import Columns
from softcount.corpus.corpus import Corpus
from softcount.corpus.formats.text.conll import FIELDS, SOURCE, WORD_LINE
from softcount.corpus.patterns import matches
from softcount.engine.shards import Shards
from softcount.models.sequences import places_in
from softcount.store.place import Place


def write_conllu(answers: Columns, corpus: Corpus, predictions: Shards[pa.Table], scratch: Place, file: Place) -> None:
    """Write what a model with these `answers` predicts. Tags go in UPOS, unless it learned them from XPOS."""
    fields = {role: role for role in answers}
    fields["tags"] = "xpos" if answers["tags"].names[0].casefold() == "xpos" else "upos"
    texts = corpus.read(SOURCE).zip(predictions).map(_formatted, fields)
    if texts.cluster.reaches(file.url):
        parts = texts.numbered().gather("write", _write, scratch / "conllu")
        Shards.spread(texts.cluster, "parts", [parts]).gather("write", _join, file)
    else:
        with file.writing() as whole:
            whole.writelines(texts.fetch("write"))


def _formatted(shard: tuple[pa.Table, pa.Table], fields: Mapping[str, str]) -> bytes:
    rows, predicted = shard
    values = {field: predicted[column].combine_chunks() for column, field in fields.items()}
    return format_conllu(rows[SOURCE].combine_chunks(), predicted["tokens"].combine_chunks(), values)


def _write(shard: tuple[int, bytes], folder: Place) -> Place:
    number, text = shard
    (part := folder / str(number)).write(text)
    return part


def _join(parts: list[Place], file: Place) -> None:
    with file.writing() as whole:
        for part in parts:
            with part.open() as stream:
                copyfileobj(stream, whole)


def format_conllu(sources: pa.Array, tokens: pa.Array, values: Mapping[str, pa.Array]) -> bytes:
    """Put a list of values in each of some fields of each sentence's own lines. One with no source gets bare lines."""
    sources = sources.cast(pa.large_string())
    if sources.null_count:
        sources = pc.coalesce(sources, _bare(tokens))
    sentences = sources.filter(pc.not_equal(sources, ""))
    lines = pc.split_pattern(_joined("", sentences, "\n"), "\n").flatten()
    words = matches(lines, WORD_LINE)
    rest = 1 + max(FIELDS[field] for field in values)
    split = pc.split_pattern(lines.filter(words), "\t", max_splits=rest)
    cells = [pc.list_element(split, at) for at in range(rest + 1)]
    for field, lists in values.items():
        cells[FIELDS[field]] = _head_numbers(lists, cells[0]) if field == "heads" else _one_field(lists.flatten())
    lines = pc.replace_with_mask(lines, pa.array(words), _joined("\t", *cells))
    whole = pa.LargeListArray.from_arrays([0, len(lines)], _joined("", lines, "\n"))
    return bytes(pc.binary_join(whole, _text(""))[0].as_buffer())


def _head_numbers(heads: pa.Array, numbers: pa.Array) -> pa.Array:
    """Call each head by the number that its own line has, which is not its place if a line is missing."""
    places, offsets = np.asarray(heads.flatten()), np.asarray(heads.offsets) - heads.offsets[0].as_py()
    lines = np.repeat(offsets[:-1], np.diff(offsets)) + places - 1
    return pc.fill_null(numbers.take(pa.array(lines, mask=places == 0)), "0")


def _bare(tokens: pa.Array) -> pa.Array:
    offsets = np.asarray(tokens.offsets) - tokens.offsets[0].as_py()
    numbers = pa.array(1 + places_in(offsets)).cast(pa.large_string())
    lines = _joined("\t", numbers, _one_field(tokens.flatten()), "\t".join("_" * 8))
    return pc.binary_join(pa.LargeListArray.from_arrays(offsets, lines), _text("\n"))


def _one_field(values: pa.Array) -> pa.Array:
    """A token from a list may be empty, or hold what would end its field or line."""
    return pc.if_else(pc.equal(values, ""), "_", pc.replace_substring_regex(values, r"[\t\r\n]", " "))


def _joined(separator: str, *parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*(_text(one) if isinstance(one, str) else one for one in (*parts, separator)))


def _text(text: str) -> pa.Scalar:
    return pa.scalar(text, pa.large_string())
