"""A number by which a row is found again in a corpus, and which does not give its text away."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bytes, Ints
from softcount.corpus.columns.column import Columns
from softcount.features.text.strings import utf8_buffers
from softcount.features.text.tokeniser import LOWER_BYTES
from softcount.labels.groups import as_one_text
from softcount.labels.tags.columns import Sentence, original_texts
from softcount.models.kernel import kernel

BLANK = 0  # the key of a row that holds nothing
ALSO_LABELLED = "rows_also_labelled"


def row_keys(table: pa.Table, inputs: Columns) -> Ints:
    """(rows,) int64: a hash of all that a model reads of each row. Models store these, so the hash must never change.

    It ignores case, spaces and line ends, which a spreadsheet or a tokeniser may have changed.
    """
    if not len(table):
        return np.zeros(0, np.int64)
    if isinstance(inputs.get("text"), Sentence):
        table = pa.table({"text": original_texts(table)})
    texts = as_one_text(table, inputs)
    keys = _hashes(*utf8_buffers(texts))
    if len(others := np.flatnonzero(pc.invert(pc.string_is_ascii(texts)))):  # Unicode's case is slow to change.
        keys[others] = _hashes(*utf8_buffers(pc.utf8_lower(pc.utf8_trim_whitespace(texts.take(others)))))
    return keys


def overlap(table: pa.Table, inputs: Columns, labelled_keys: Ints | None) -> dict[str, int]:
    """For a table's scores: how many of its rows the model had labels for. Older models do not record theirs."""
    if labelled_keys is None:
        return {}
    return {ALSO_LABELLED: int(np.isin(row_keys(table, inputs), labelled_keys).sum())}


def occurrences(wanted: Ints, keys: Ints) -> Ints:
    """How often each of the `wanted` keys is among the `keys`."""
    found = np.sort(keys[np.isin(keys, wanted)])
    return np.searchsorted(found, wanted, side="right") - np.searchsorted(found, wanted)


@kernel
def _hashes(text: Bytes, starts: Ints) -> Ints:
    """Each row's bytes, without ASCII's spaces and capitals, are packed so that they can be mixed eight at a time."""
    hashes = np.empty(len(starts) - 1, np.int64)
    words = np.zeros(np.diff(starts).max() // 8 + 2, np.uint64)
    packed = words.view(np.uint8)
    for row in range(len(hashes)):
        size = np.uint64(0)
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            packed[size] = LOWER_BYTES[text[at]]
            size += np.uint64(text[at] > 32)  # A branch here would be mispredicted at every word.
        for spare in range(8):
            packed[size + np.uint64(spare)] = 0
        bits = np.uint64(BLANK)
        for word in range((np.int64(size) + 7) // 8):
            bits = (bits ^ words[word]) * np.uint64(0x9E3779B97F4A7C15)
            bits ^= bits >> np.uint64(32)
        hashes[row] = np.int64(bits)
    return hashes
