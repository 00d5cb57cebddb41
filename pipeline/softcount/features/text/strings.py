"""Arrow's strings as plain arrays, and a number for each distinct one."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bytes, Ints
from softcount.models.kernel import SMALL_INPUT, kernel, prefetch

CHUNK = np.uint64(8)  # bytes that are read and compared at once
BLOCK = 256  # strings whose keys are made together, before any is looked up
LEADING_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)  # masks, by how many
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # Multiplying by it spreads a number's bits over the top of the product.
FIRST_BITS = 17  # of a slot's number. The table grows only when full, as it is fastest while it fits in a cache
LONG = np.uint64(0xFF << 56)  # the top byte of a long string's tail, where a short one has its length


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
    """Fill in `ids` by a chained hash table, and return where each distinct string was first used."""
    keys, upcoming = np.empty((len(ids), 2), np.uint64), np.empty((BLOCK, 2), np.uint64)
    firsts, chain = np.empty(len(ids), np.int32), np.empty(len(ids), np.int32)
    slots = np.empty(max(2 * len(ids), 1 << FIRST_BITS), np.int32)
    slots[: 1 << FIRST_BITS] = -1
    distinct, bits = 0, FIRST_BITS
    for string in range(np.uint64(len(ids))):
        place = string % np.uint64(BLOCK)
        if place == 0:
            _make_keys(chunks, starts[string:][: BLOCK + 1], upcoming, slots, bits)
        head, tail = upcoming[place, 0], upcoming[place, 1]
        slot = _slot(head, tail, bits)
        entry, last = slots[slot], -1
        while entry >= 0:
            same_key = (keys[np.uint32(entry), 0] == head) & (keys[np.uint32(entry), 1] == tail)
            if same_key and (tail < LONG or _same_long_string(chunks, starts, np.int32(string), firsts[entry])):
                break
            entry, last = chain[np.uint32(entry)], entry
        if entry < 0:  # A new string goes at the end of its chain, since earlier ones tend to be commoner.
            entry = distinct
            keys[entry, 0], keys[entry, 1], firsts[entry], chain[entry] = head, tail, string, -1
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
                slot = _slot(keys[entry, 0], keys[entry, 1], bits)
                chain[entry], slots[slot] = slots[slot], entry
    return firsts[:distinct]


@kernel
def _make_keys(chunks: Ints, starts: Ints, keys: Ints, slots: Ints, bits: int) -> None:
    """Give each string a head, which is its first chunk, and a tail. Its slot is sent for meanwhile.

    Nearly every word is shorter than two chunks. Its tail is then its other bytes and its length, so that it is its
    own key. A longer string's tail is a hash.
    """
    for string in range(len(starts) - 1):
        start, end = np.uint64(starts[string]), np.uint64(starts[string + 1])
        length = end - start
        head_length = min(length, CHUNK)
        head = chunks[start] & LEADING_BYTES[head_length]
        tail = chunks[start + head_length] & LEADING_BYTES[min(length - head_length, CHUNK)] | length << np.uint64(56)
        if length >= CHUNK + CHUNK:
            for at in range(start + CHUNK, end, CHUNK):
                tail = (tail ^ tail >> np.uint64(32)) * GOLDEN + chunks[at if at + CHUNK < end else end - CHUNK]
            tail = (tail ^ tail >> np.uint64(32)) | LONG
        keys[string, 0], keys[string, 1] = head, tail
        prefetch(slots, int(_slot(head, tail, bits)))


@kernel
def _slot(head: np.uint64, tail: np.uint64, bits: int) -> np.uint64:
    return (head * GOLDEN + tail) * GOLDEN >> np.uint64(64 - bits)


@kernel
def _same_long_string(chunks: Ints, starts: Ints, one: np.int32, other: np.int32) -> bool:
    length, step = starts[one + 1] - starts[one], np.int64(CHUNK)
    if starts[other + 1] - starts[other] != length:
        return False
    for at in range(0, length, step):
        place = min(at, length - step)
        if chunks[starts[one] + place] != chunks[starts[other] + place]:
            return False
    return True
