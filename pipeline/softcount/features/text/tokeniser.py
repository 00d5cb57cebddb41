"""Text to tokens, straight on Arrow's buffers: no Python object is made for a token or a row."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Bytes, Ints
from softcount.features.text.characters import IGNORED, LETTER, MARK, SPACE, UNSPACED, character_classes
from softcount.features.text.cleaning import may_need_cleaning, rules_of
from softcount.features.text.folding import fully_folded, normalised
from softcount.features.text.pieces import changed_where
from softcount.features.text.strings import CHUNK, numbered, strings_of, utf8_buffers
from softcount.models.kernel import light_kernel, subkernel
from softcount.models.sequences import Sequences

ALREADY_SPLIT = ("whitespace", "blanks")  # the kinds of tokeniser that take the user's tokens as they are
SAME_BYTES = np.frombuffer(bytes(range(256)), np.uint8)
LOWER_BYTES = np.frombuffer(bytes(range(256)).lower(), np.uint8)  # only ASCII letters change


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

    @property
    def spelt(self) -> pa.Array:
        """Each row's tokens, with spaces between them."""
        return pc.binary_join(self.by_row(self.running.cast(pa.large_string())), pa.scalar(" ", pa.large_string()))

    def by_row(self, values: pa.Array) -> pa.Array:
        """A list for each row, from a value for each token."""
        return pa.LargeListArray.from_arrays(self.sequences.offsets, values)

    def take(self, rows: Ints) -> "Tokens":
        """These rows, and only their words."""
        return self._only(self.sequences.take(rows))

    def keep(self, tokens: Bools) -> "Tokens":
        """The same rows with only the marked tokens, and only their words."""
        return self._only(self.sequences.keep(tokens))

    def _only(self, part: Sequences) -> "Tokens":
        used = np.zeros(len(self.words), bool)
        used[part.ids] = True
        return Tokens(self.words.filter(used), Sequences((np.cumsum(used, dtype=np.int32) - 1)[part.ids], part.offsets))

    def cut(self, size: int) -> list["Tokens"]:
        """Runs of whole rows, with about `size` tokens in each. There is always one."""
        rows = np.arange(len(self.sequences))
        count = min(len(rows), len(self.sequences.ids) // size) or 1
        return [self.take(part) for part in np.array_split(rows, count)]

    def respelt(self, respell: Callable[[pa.Array], pa.Array]) -> "Tokens":
        """Apply `respell` to the distinct words, merging those that come out the same."""
        words, places = numbered(respell(self.words))
        ids = np.array(pc.take(places, self.sequences.ids))  # NumPy would first copy the ids to 64 bits.
        return Tokens(words, Sequences(ids, self.sequences.offsets))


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
    # The defaults are for a stored model that does not name these, and are what it was trained with.
    full_folding: bool = False  # whether `lowercase` goes on to the rules of `folding.py`
    cleaning: bool = False  # whether raw text loses its markup, long numbers and URL paths
    cleaning_rules: int = 1  # by which version of the rules

    def tokenise(self, texts: pa.Array | pa.ChunkedArray) -> Tokens:
        rows = self._cut(texts)
        words, ids = numbered(rows.values)
        tokens = Tokens(words, Sequences(ids, np.array(rows.offsets)))
        if self.lowercase and self.full_folding:
            folded = fully_folded(tokens.words)
            if not folded.equals(tokens.words):
                return tokens.respelt(lambda _: folded)
        return tokens

    def tokenise_lines(self, texts: pa.Array | pa.ChunkedArray) -> tuple[Tokens, Ints]:
        """The rows' tokens, and the offsets of their lines in those. A list of tokens is one line."""
        texts = _in_one_piece(texts)
        if pa.types.is_large_list(texts.type):
            tokens = self.tokenise(texts)
            return tokens, tokens.sequences.offsets
        rows = pc.split_pattern(pc.fill_null(self._prepared(texts), ""), "\n")
        lines = replace(self, cleaning=False).tokenise(rows.values)
        ids, offsets = lines.sequences.ids, lines.sequences.offsets
        return Tokens(lines.words, Sequences(ids, offsets[np.array(rows.offsets)])), offsets

    def split(self, texts: pa.Array | pa.ChunkedArray) -> pa.LargeListArray:
        """A list of tokens for each row."""
        if self.lowercase and self.full_folding:
            tokens = self.tokenise(texts)
            return tokens.by_row(tokens.running)
        return self._cut(texts)

    def _cut(self, texts: pa.Array | pa.ChunkedArray) -> pa.LargeListArray:
        texts = _in_one_piece(texts)
        if pa.types.is_large_list(texts.type):
            offsets = np.array(texts.offsets)
            return pa.LargeListArray.from_arrays(offsets - offsets[0], self._cased(texts.flatten()))
        texts = self._prepared(texts)
        lower_ascii = self.lowercase and self.full_folding
        text, starts = utf8_buffers(texts if lower_ascii else self._cased(texts))
        # NumPy asks for huge pages, which fill faster than Numba's. Those that are never written to cost nothing.
        length = starts[-1] - starts[0]
        content, ends = np.empty(3 * length + int(CHUNK), np.uint8), np.empty(length + 2, np.int64)
        classes, spelling = character_classes(self.kind), LOWER_BYTES if lower_ascii else SAME_BYTES
        rows = _split(text, starts, classes, spelling, self.kind == "words", content, ends)
        content = content[: ends[rows[-1]] + int(CHUNK)]  # The spare bytes save `numbered` a copy.
        return pa.LargeListArray.from_arrays(rows, strings_of(content, ends[: rows[-1] + 1]))

    def _prepared(self, texts: pa.Array) -> pa.Array:
        if self.kind in ALREADY_SPLIT:
            return texts
        if not self.cleaning:
            return normalised(texts)
        return changed_where(texts, may_need_cleaning(*utf8_buffers(texts)), rules_of(self.cleaning_rules).cleaned)

    def _cased(self, texts: pa.Array) -> pa.Array:
        if not self.lowercase:
            return texts
        if not self.full_folding:
            return pc.utf8_lower(texts)
        # Full folding sees to the other letters later, in the distinct words alone. The copy starts the offsets at 0:
        # given a slice that was cast from `string`, `ascii_lower` returns offsets that point beyond its bytes.
        return pc.ascii_lower(pa.concat_arrays([texts]))


def _in_one_piece(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(texts, pa.ChunkedArray):
        return texts
    return texts.chunk(0) if texts.num_chunks == 1 else texts.combine_chunks()


@light_kernel
def _split(text: Bytes, starts: Ints, classes: Bytes, spelling: Bytes, pairs: bool, out: Bytes, ends: Ints) -> Ints:
    """Write the tokens' bytes to `out` and their offsets to `ends`, and return the offsets of the rows in the tokens.

    `out` needs three times the room of the text, since a character can be in two pairs.
    """
    rows = np.zeros(len(starts), np.int64)
    size = tokens = ends[0] = 0
    for row in range(len(starts) - 1):
        at, stop = starts[row], starts[row + 1]
        building = SPACE  # the class of the token under way
        neighbour = -1  # the token just before it, if both are characters of an unspaced script
        while at <= stop:
            if building in (SPACE, LETTER):
                # Most bytes are ASCII letters or spaces. No branch here depends on which, so none is mispredicted.
                while at < stop:
                    byte = text[np.uint64(at)]
                    kind = int(classes[byte])
                    if byte >= 0x80 or kind > LETTER:
                        break
                    out[np.uint64(size)] = spelling[byte]
                    ends[np.uint64(tokens + 1)] = size
                    size += kind  # which is 1 for a letter and 0 for a space
                    tokens += building > kind
                    building = kind
                    at += 1
            code, width = _decode(text, at) if at < stop else (32, 1)
            kind = int(classes[code])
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
                out[size] = spelling[text[at]]
                size += 1
                for more in range(1, width):
                    out[size] = text[at + more]
                    size += 1
            at += width
        rows[row + 1] = tokens
    return rows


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
