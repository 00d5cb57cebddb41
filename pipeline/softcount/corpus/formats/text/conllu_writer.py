"""Tags written back as CoNLL-U."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.formats.text.conll import FIELDS, WORD_LINE
from softcount.corpus.patterns import matches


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
