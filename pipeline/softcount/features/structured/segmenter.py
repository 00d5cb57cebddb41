"""Word boundaries for scripts that are written without spaces, by the longest match in a treebank's words."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bytes, Ints
from softcount.features.text.characters import MARK, UNSPACED, UNSPACED_SCRIPTS, character_classes
from softcount.models.kernel import kernel

LETTER = "[" + "".join(f"{chr(first)}-{chr(last)}" for first, last in UNSPACED_SCRIPTS) + "]"
LONGEST_WORD = 16
BASE = 0x9E3779B97F4A7C15  # of the polynomial hash


@dataclass(frozen=True)
class Segmenter:
    hashes: Ints  # uint64, ascending: of the known words
    mean_length: float  # of a word in running text

    @staticmethod
    def imitating(words: pa.Array) -> "Segmenter | None":
        """Learn the word list from a treebank's running words. Return None if none is in a script without spaces."""
        words = words.filter(pc.match_substring_regex(words, f"^{LETTER}+$"))
        if not len(words):
            return None
        hashes = [_hash(word) for word in pc.unique(words).to_pylist()]
        return Segmenter(np.sort(np.array(hashes, np.uint64)), pc.mean(pc.utf8_length(words)).as_py())

    def spaced(self, texts: pa.Array) -> pa.Array:
        """Put spaces between the words. A row that already has about one for each word is left as it is."""
        letters, spaces = np.asarray(pc.utf8_length(texts)), np.asarray(pc.count_substring(texts, " "))
        unsegmented = pa.array(letters - spaces > 2 * self.mean_length * (spaces + 1))
        rows = pc.replace_substring(texts.filter(unsegmented), "\n", " ").to_pylist()
        codes = np.frombuffer("\n".join([*rows, ""]).encode("utf-32-le"), np.uint32)
        text = _spaced(codes, character_classes("punctuation"), self.hashes).tobytes().decode("utf-32-le")
        return pc.replace_with_mask(texts, unsegmented, pa.array(text.split("\n")[:-1], texts.type))


def _hash(word: str) -> int:
    return sum(ord(letter) * BASE**place for place, letter in enumerate(reversed(word))) % 2**64


@kernel
def _spaced(codes: Ints, classes: Bytes, hashes: Ints) -> Ints:
    """Insert spaces around each longest match. The text must end with a line end.

    A letter that starts no known word becomes a word by itself, with its marks.
    """
    out, size, at = np.full(3 * len(codes), ord(" "), np.uint32), 0, 0
    while at < len(codes):
        stop, gap = at + 1, int(classes[codes[at]] == UNSPACED)
        if gap:
            hashed = np.uint64(0)
            for last in range(at, at + LONGEST_WORD):
                if classes[codes[last]] not in (UNSPACED, MARK):
                    break
                hashed = hashed * np.uint64(BASE) + np.uint64(codes[last])
                if hashes[np.searchsorted(hashes, hashed) % len(hashes)] == hashed:
                    stop = last + 1
            while classes[codes[stop]] == MARK:
                stop += 1
        for place in range(at, stop):
            out[size + gap + place - at] = codes[place]
        size, at = size + 2 * gap + stop - at, stop
    return out[:size]
