"""Arrow's strings as plain arrays, and a number for each distinct one."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bytes, Ints
from softcount.models.kernel import SMALL_INPUT, kernel

CHUNK = np.uint64(8)  # bytes that are read and compared at once
LEADING_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)  # masks, by how many
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # Multiplying by it spreads a number's bits over the top of the product.
FIRST_BITS = 16  # of a slot's number. The table grows only when full, as it is fastest while it fits in a cache
LONG = np.uint64(0xFF << 56)  # the top byte of a long string's key, where a short one has its length


def utf8_buffers(texts: pa.Array) -> tuple[Bytes, Ints]:
    """The UTF-8 bytes, and where in them each row starts."""
    _, offsets, content = texts.buffers()
    text = np.frombuffer(content or b"", np.uint8)
    starts = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    text.flags.writeable = starts.flags.writeable = False  # as some buffers are already, so that Numba sees one type
    return text, starts


def strings_of(content: Bytes, starts: Ints) -> pa.Array:
    """The inverse of `utf8_buffers`."""
    return pa.LargeStringArray.from_buffers(len(starts) - 1, pa.py_buffer(starts), pa.py_buffer(content))


def numbered(strings: pa.Array) -> tuple[pa.Array, Ints]:
    """The distinct strings in the order of their first use, and each string's place among them, as int32.

    Arrow's `dictionary_encode` does the same. It is several times slower, but spares a few strings the start of Numba.
    """
    if len(strings) <= SMALL_INPUT:
        encoded = pc.dictionary_encode(strings)
        return encoded.dictionary, np.array(encoded.indices)
    text, starts = utf8_buffers(strings.cast(pa.large_string()))
    if len(text) < starts[-1] + int(CHUNK):
        text = np.concatenate([text, np.zeros(CHUNK, np.uint8)])
        text.flags.writeable = False
    chunks = np.ndarray((int(starts[-1]) + 1,), np.uint64, text, strides=(1,))  # one starts at every byte
    ids = np.empty(len(strings), np.int32)
    return strings.take(_number(chunks, starts, ids)), ids


@kernel
def _number(chunks: Ints, starts: Ints, ids: Ints) -> Ints:
    """Fill in `ids` by a chained hash table, and return where each distinct string was first used.

    Most words are shorter than a chunk. Such a word is its own key, and so is found without a loop over its bytes.
    """
    keys, firsts, chain = np.empty(len(ids), np.uint64), np.empty(len(ids), np.int32), np.empty(len(ids), np.int32)
    slots = np.empty(max(2 * len(ids), 1 << FIRST_BITS), np.int32)
    slots[: 1 << FIRST_BITS] = -1
    distinct, bits = 0, FIRST_BITS
    for string in range(len(ids)):
        start, end = np.uint64(starts[string]), np.uint64(starts[string + 1])
        length = end - start
        key = chunks[start] & LEADING_BYTES[min(starts[string + 1] - starts[string], 8)] | length << np.uint64(56)
        if length >= CHUNK:
            for at in range(start, end, CHUNK):
                key = (key ^ key >> np.uint64(32)) * GOLDEN + chunks[at if at + CHUNK < end else end - CHUNK]
            key = (key ^ key >> np.uint64(32)) | LONG
        slot = key * GOLDEN >> np.uint64(64 - bits)
        entry, last = slots[slot], -1
        while entry >= 0:
            same = keys[np.uint32(entry)] == key
            if same and length >= CHUNK:
                other = np.uint64(starts[firsts[entry]])
                same = np.uint64(starts[firsts[entry] + 1]) - other == length
                for at in range(np.uint64(0), length if same else np.uint64(0), CHUNK):
                    place = np.uint64(at) if at + CHUNK < length else length - CHUNK
                    same &= chunks[start + place] == chunks[other + place]
            if same:
                break
            entry, last = chain[entry], entry
        if entry < 0:  # A new string goes at the end of its chain, since earlier ones tend to be commoner.
            entry = distinct
            keys[entry], firsts[entry], chain[entry] = key, string, -1
            distinct += 1
            if last < 0:
                slots[slot] = entry
            else:
                chain[last] = entry
        ids[string] = entry
        if distinct > 1 << bits:
            bits += 1
            slots[: 1 << bits] = -1
            for entry in range(distinct - 1, -1, -1):
                slot = keys[entry] * GOLDEN >> np.uint64(64 - bits)
                chain[entry], slots[slot] = slots[slot], entry
    return firsts[:distinct]
