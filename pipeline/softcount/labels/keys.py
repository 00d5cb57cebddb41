"""A number by which a row is found again in a corpus, and which does not give its text away."""

import numpy as np
import pyarrow as pa

from softcount.arrays import Bytes, Ints
from softcount.corpus.columns.column import Columns
from softcount.features.text.strings import utf8_buffers
from softcount.labels.groups import identities
from softcount.labels.tags.columns import Sentence, original_texts
from softcount.models.kernel import kernel

BLANK = 0  # the key of a row that holds nothing


def row_keys(table: pa.Table, inputs: Columns) -> Ints:
    """(rows,) int64: a hash of all that a model reads of each row. Models store these, so the hash must never change.

    It ignores case, spaces and line ends, which a spreadsheet or a tokeniser may have changed.
    """
    if not len(table):
        return np.zeros(0, np.int64)
    if isinstance(inputs.get("text"), Sentence):
        table = pa.table({"text": original_texts(table)})
    return _hashes(*utf8_buffers(identities(table, inputs)))


def occurrences(wanted: Ints, keys: Ints) -> Ints:
    """How often each of the `wanted` keys is among the `keys`."""
    found = np.sort(keys[np.isin(keys, wanted)])
    return np.searchsorted(found, wanted, side="right") - np.searchsorted(found, wanted)


@kernel
def _hashes(text: Bytes, starts: Ints) -> Ints:
    hashes = np.empty(len(starts) - 1, np.int64)
    for row in range(len(hashes)):
        bits = np.uint64(BLANK)
        for at in range(starts[row], starts[row + 1]):
            if text[at] > 32:
                bits = (bits ^ np.uint64(text[at])) * np.uint64(0x9E3779B97F4A7C15)
                bits ^= bits >> np.uint64(32)
        hashes[row] = np.int64(bits)
    return hashes
