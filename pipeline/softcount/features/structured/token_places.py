"""Where each token lies in its row's original text."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from softcount.arrays import Bytes, Ints
from softcount.features.text.strings import utf8_buffers
from softcount.features.text.tokeniser import Tokens
from softcount.models.kernel import kernel

SHORT_LINE = 30  # characters. A longer line may have been wrapped in the middle of a name.


class TokenNotInText(Exception):
    """Tokens that came with a text do not spell it."""

    def __init__(self, row: int, token: str) -> None:
        super().__init__(f"the token {token!r} is not in the text, after the tokens before it.")
        self.row = row


@dataclass(frozen=True)
class TokenPlaces:
    starts: Ints  # (tokens,) in characters from the start of the row, as Python counts them
    ends: Ints
    byte_ends: Ints  # (tokens,) in `content`
    content: Bytes  # all the rows' UTF-8
    tokens: Tokens

    @staticmethod
    def of(tokens: Tokens, texts: pa.Array) -> "TokenPlaces":
        """Find each token at the first place where it follows the one before. A tagger's tokeniser respells none."""
        content, rows = utf8_buffers(texts)
        sequences = tokens.sequences
        places, lost = _find(content, rows, *utf8_buffers(tokens.words), sequences.ids, sequences.offsets)
        if lost >= 0:
            row = int(np.searchsorted(sequences.offsets, lost, "right")) - 1
            raise TokenNotInText(row, tokens.words[sequences.ids[lost]].as_py())
        return TokenPlaces(places[0], places[1], places[2], content, tokens)

    def breaks(self) -> Ints:
        """The tokens that follow a blank line or a short one, such as a heading or an item of a list."""
        if not len(self.starts):
            return np.zeros(0, np.int64)
        first, last = self.byte_ends[0], self.byte_ends[-1]
        line_ends = first + np.flatnonzero(self.content[first:last] == ord("\n"))
        after, counts = np.unique(np.searchsorted(self.byte_ends, line_ends, "right"), return_counts=True)
        offsets = self.tokens.sequences.offsets
        row_starts = offsets[np.searchsorted(offsets, after, "right") - 1]
        line_starts = np.maximum(np.append(0, after[:-1]), row_starts)
        is_short = self.ends[after - 1] - self.starts[line_starts] < SHORT_LINE
        return np.asarray(after[(after > row_starts) & (is_short | (counts > 1))])

    def texts(self, firsts: Ints, lasts: Ints) -> pa.Array:
        """The original text from each first token to its last one. The stretches are in order, and do not overlap."""
        sizes = np.diff(utf8_buffers(self.tokens.words)[1])[self.tokens.sequences.ids[firsts]]
        bounds = np.concatenate([[0], np.column_stack([self.byte_ends[firsts] - sizes, self.byte_ends[lasts]]).ravel()])
        gaps_and_stretches = pa.LargeStringArray.from_buffers(
            len(bounds) - 1, pa.py_buffer(bounds), pa.py_buffer(self.content)
        )
        return gaps_and_stretches.take(np.arange(1, len(bounds), 2))


@kernel
def _find(text: Bytes, rows: Ints, letters: Bytes, words: Ints, ids: Ints, offsets: Ints) -> tuple[Ints, int]:
    """(3, tokens): each token's start and end in characters, and its end in bytes. Then the first one lost, or -1."""
    places = np.empty((3, len(ids)), np.int64)
    for row in range(len(rows) - 1):
        at, characters = rows[row], 0
        for token in range(offsets[row], offsets[row + 1]):
            first = words[np.uint32(ids[token])]
            size = words[np.uint32(ids[token] + 1)] - first
            while True:
                if at + size > rows[row + 1]:
                    return places, token
                same = length = 0
                while same < size and text[np.uint64(at + same)] == letters[np.uint64(first + same)]:
                    length += text[np.uint64(at + same)] & 0xC0 != 0x80  # Every other byte begins a character.
                    same += 1
                if same == size:
                    break
                characters += text[np.uint64(at)] & 0xC0 != 0x80
                at += 1
            places[0, token], places[1, token], places[2, token] = characters, characters + length, at + size
            at, characters = at + size, characters + length
    return places, -1
