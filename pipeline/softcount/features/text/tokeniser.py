"""Text to tokens, straight on Arrow's buffers: no Python object is made for a token or a row."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bytes, Ints
from softcount.features.text.characters import IGNORED, LETTER, MARK, SPACE, UNSPACED, character_classes
from softcount.features.text.cleaning import cleaned, may_need_cleaning
from softcount.features.text.folding import fully_folded
from softcount.models.kernel import light_kernel, subkernel
from softcount.models.sequences import Sequences

ALREADY_SPLIT = ("whitespace", "blanks")  # the kinds of tokeniser that take the user's tokens as they are


@dataclass(frozen=True)
class Tokens:
    """Rows of tokens, as positions in their own list of distinct words."""

    words: pa.Array
    sequences: Sequences

    def __add__(self, other: "Tokens") -> "Tokens":
        """The rows of one and then of the other."""
        ours, theirs = self.sequences, other.sequences
        ids = np.concatenate([ours.ids, theirs.ids + np.int32(len(self.words))])
        offsets = np.concatenate([ours.offsets, theirs.offsets[1:] + len(ours.ids)])
        return Tokens(pa.concat_arrays([self.words, other.words]), Sequences(ids, offsets)).respelt(lambda same: same)

    @property
    def running(self) -> pa.Array:
        """Every token's word, end to end."""
        return self.words.take(self.sequences.ids)

    def by_row(self, values: pa.Array) -> pa.Array:
        """A list for each row, from a value for each token."""
        return pa.LargeListArray.from_arrays(self.sequences.offsets, values)

    def take(self, rows: Ints) -> "Tokens":
        """These rows, and only their words."""
        taken, used = self.sequences.take(rows), np.zeros(len(self.words), bool)
        used[taken.ids] = True
        ids = (np.cumsum(used, dtype=np.int32) - 1)[taken.ids]
        return Tokens(self.words.filter(used), Sequences(ids, taken.offsets))

    def cut(self, size: int) -> list["Tokens"]:
        """Runs of whole rows, with about `size` tokens in each. There is always one."""
        rows = np.arange(len(self.sequences))
        count = min(len(rows), len(self.sequences.ids) // size) or 1
        return [self.take(part) for part in np.array_split(rows, count)]

    def respelt(self, respell: Callable[[pa.Array], pa.Array]) -> "Tokens":
        """Apply `respell` to the distinct words, merging those that come out the same."""
        encoded = pc.dictionary_encode(respell(self.words))
        ids = np.asarray(encoded.indices)[self.sequences.ids]
        return Tokens(encoded.dictionary, Sequences(ids, self.sequences.offsets))


@dataclass(frozen=True)
class Tokeniser:
    """Lists of tokens are taken as they are. Text is cut in one of four ways.

    - words: runs of letters and digits with their marks, and emoji. Scripts without spaces give each character and
      each pair of neighbours.
    - punctuation: the same, with each punctuation mark as a token, and without the pairs, so that order is kept.
    - whitespace: at any white space, and nowhere else.
    - blanks: at spaces, tabs and line ends alone, as fast_align cuts. A no-break space is part of its token.
    """

    kind: str = "words"
    lowercase: bool = True
    # Both are off in a stored model that does not name them, as they were when it was trained.
    full_folding: bool = False  # whether `lowercase` goes on to the rules of `folding.py`
    cleaning: bool = False  # whether raw text loses its markup, long numbers and URL paths

    def tokenise(self, texts: pa.Array | pa.ChunkedArray) -> Tokens:
        rows = self._cut(texts)
        encoded = pc.dictionary_encode(rows.values)
        tokens = Tokens(encoded.dictionary, Sequences(np.array(encoded.indices), np.array(rows.offsets)))
        if self.lowercase and self.full_folding:
            folded = fully_folded(tokens.words)
            if not folded.equals(tokens.words):
                return tokens.respelt(lambda _: folded)
        return tokens

    def split(self, texts: pa.Array | pa.ChunkedArray) -> pa.LargeListArray:
        """A list of tokens for each row."""
        if self.lowercase and self.full_folding:
            tokens = self.tokenise(texts)
            return tokens.by_row(tokens.running)
        return self._cut(texts)

    def _cut(self, texts: pa.Array | pa.ChunkedArray) -> pa.LargeListArray:
        if isinstance(texts, pa.ChunkedArray):
            texts = texts.chunk(0) if texts.num_chunks == 1 else texts.combine_chunks()
        if pa.types.is_large_list(texts.type):
            offsets = np.array(texts.offsets)
            return pa.LargeListArray.from_arrays(offsets - offsets[0], self._cased(texts.flatten()))
        if self.kind not in ALREADY_SPLIT:
            texts = _cleaned_where_needed(texts) if self.cleaning else pc.utf8_normalize(texts, "NFKC")
        content, ends, rows = _split(
            *utf8_buffers(self._cased(texts)), character_classes(self.kind), self.kind == "words"
        )
        tokens = pa.LargeStringArray.from_buffers(len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(content))
        return pa.LargeListArray.from_arrays(rows, tokens)

    def _cased(self, texts: pa.Array) -> pa.Array:
        if not self.lowercase:
            return texts
        if not self.full_folding:
            return pc.utf8_lower(texts)
        # Full folding sees to the other letters later, in the distinct words alone. The copy starts the offsets at 0:
        # given a slice that was cast from `string`, `ascii_lower` returns offsets that point beyond its bytes.
        return pc.ascii_lower(pa.concat_arrays([texts]))


def _cleaned_where_needed(texts: pa.Array) -> pa.Array:
    needed = may_need_cleaning(*utf8_buffers(texts))
    if not needed.any():
        return texts
    return pc.replace_with_mask(texts, needed, cleaned(texts.filter(needed)))


def utf8_buffers(texts: pa.Array) -> tuple[Bytes, Ints]:
    """The UTF-8 bytes, and where in them each row starts."""
    _, offsets, content = texts.buffers()
    text = np.frombuffer(content or b"", np.uint8)
    text.flags.writeable = False  # as some buffers are already, so that Numba sees one type
    return text, np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1].copy()


@light_kernel
def _split(text: Bytes, starts: Ints, classes: Bytes, pairs: bool) -> tuple[Bytes, Ints, Ints]:
    """The tokens' bytes end to end, the offsets of the tokens in those, and the offsets of the rows in the tokens."""
    length = starts[-1] - starts[0]
    out = np.empty(3 * length, np.uint8)  # a character can be in two pairs; pages never written to cost nothing
    ends, rows = np.empty(length + 1, np.int64), np.zeros(len(starts), np.int64)
    size = tokens = ends[0] = 0
    for row in range(len(starts) - 1):
        at, stop = starts[row], starts[row + 1]
        building = SPACE  # the class of the token under way
        neighbour = -1  # the token just before it, if both are characters of an unspaced script
        while at <= stop:
            code, width = _decode(text, at) if at < stop else (32, 1)
            kind = classes[code]
            if kind == IGNORED or (kind == MARK and building == SPACE):
                at += width
                continue
            if kind != MARK and not (kind == LETTER and building == LETTER):
                if building != SPACE:
                    tokens += 1
                    ends[tokens] = size
                    last = tokens - 1
                    if neighbour >= 0:
                        size = _copy(out, ends[neighbour], ends[neighbour + 1], out, size)
                        size = _copy(out, ends[last], ends[last + 1], out, size)
                        tokens += 1
                        ends[tokens] = size
                    neighbour = last if pairs and building == UNSPACED and kind == UNSPACED else -1
                building = kind
            if kind != SPACE:
                out[size] = text[at]
                size += 1
                for more in range(1, width):
                    out[size] = text[at + more]
                    size += 1
            at += width
            if kind == LETTER:  # Most bytes are ASCII letters within a word, which need none of the tests above.
                while at < stop and text[at] < 0x80 and classes[text[at]] == LETTER:
                    out[size] = text[at]
                    size += 1
                    at += 1
        rows[row + 1] = tokens
    return out[:size], ends[: tokens + 1], rows


@subkernel
def _decode(text: Bytes, at: int) -> tuple[int, int]:
    """The code point that starts here, and its length in bytes. The reader has checked the encoding."""
    lead = np.int64(text[at])
    if lead < 0x80:
        return int(lead), 1
    width = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    code = lead & (0xFF >> (width + 1))
    for more in range(1, width):
        code = code << 6 | text[at + more] & 0x3F
    return int(code), width


@subkernel
def _copy(source: Bytes, start: int, stop: int, out: Bytes, size: int) -> int:
    for at in range(start, stop):
        out[size + at - start] = source[at]
    return size + stop - start
