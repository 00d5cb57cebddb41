"""Predictions as one CoNLL-U file, which the workers write if they can."""

from shutil import copyfileobj

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.corpus import Corpus
from softcount.corpus.formats.text.conll import FIELDS, SOURCE, WORD_LINE
from softcount.corpus.patterns import matches
from softcount.engine.shards import Shards
from softcount.store.place import Place


def write_conllu(tag_column: str, corpus: Corpus, predictions: Shards[pa.Table], scratch: Place, file: Place) -> None:
    """The tags go in the XPOS field if `tag_column` is of that name, and otherwise in UPOS."""
    field = "xpos" if tag_column.casefold() == "xpos" else "upos"
    texts = corpus.read(SOURCE).zip(predictions).map(_formatted, field)
    if texts.cluster.reaches(file.url):
        parts = texts.numbered().gather("write", _write, scratch / "conllu")
        Shards.spread(texts.cluster, "parts", [parts]).gather("write", _join, file)
    else:
        with file.writing() as whole:
            whole.writelines(texts.fetch("write"))


def _formatted(shard: tuple[pa.Table, pa.Table], field: str) -> bytes:
    rows, predicted = shard
    sources, tokens, tags = (
        column.combine_chunks() for column in (rows[SOURCE], predicted["tokens"], predicted["tags"])
    )
    return format_conllu(sources, tokens, tags, field)


def _write(shard: tuple[int, bytes], folder: Place) -> Place:
    number, text = shard
    (part := folder / str(number)).write(text)
    return part


def _join(parts: list[Place], file: Place) -> None:
    with file.writing() as whole:
        for part in parts:
            with part.open() as stream:
                copyfileobj(stream, whole)


def format_conllu(sources: pa.Array, tokens: pa.Array, tags: pa.Array, field: str) -> bytes:
    """Put the tags in one field of each sentence's own lines. A sentence with no source gets bare lines."""
    sources = sources.cast(pa.large_string())
    if sources.null_count:
        sources = pc.coalesce(sources, _bare(tokens))
    sentences = sources.filter(pc.not_equal(sources, ""))
    lines = pc.split_pattern(_joined("", sentences, "\n"), "\n").flatten()
    words = matches(lines, WORD_LINE)
    cells = pc.split_pattern(lines.filter(words), "\t", max_splits=FIELDS[field] + 1)
    before = pc.binary_join(pc.list_slice(cells, 0, FIELDS[field]), _text("\t"))
    after = pc.list_element(cells, FIELDS[field] + 1)
    lines = pc.replace_with_mask(lines, pa.array(words), _joined("\t", before, _one_field(tags.flatten()), after))
    whole = pa.LargeListArray.from_arrays([0, len(lines)], _joined("", lines, "\n"))
    return bytes(pc.binary_join(whole, _text(""))[0].as_buffer())


def _bare(tokens: pa.Array) -> pa.Array:
    offsets = np.asarray(tokens.offsets) - tokens.offsets[0].as_py()
    numbers = pa.array(1 + np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))).cast(pa.large_string())
    lines = _joined("\t", numbers, _one_field(tokens.flatten()), "\t".join("_" * 8))
    return pc.binary_join(pa.LargeListArray.from_arrays(offsets, lines), _text("\n"))


def _one_field(values: pa.Array) -> pa.Array:
    """A token from a list may be empty, or hold what would end its field or line."""
    return pc.if_else(pc.equal(values, ""), "_", pc.replace_substring_regex(values, r"[\t\r\n]", " "))


def _joined(separator: str, *parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*(_text(one) if isinstance(one, str) else one for one in (*parts, separator)))


def _text(text: str) -> pa.Scalar:
    return pa.scalar(text, pa.large_string())
