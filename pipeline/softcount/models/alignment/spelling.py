"""The similarity of two words' spelling, as prior evidence that they translate each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from softcount.arrays import Floats, Ints

LETTERS = 24  # of a word that are looked at
CHANCE = 0.4  # the Dice coefficient that unrelated words can reach


@dataclass(frozen=True)
class Spelling:
    """Each word's letter bigrams, hashed to a set of 128 bits."""

    bigrams: Ints  # (2, words) uint64

    @classmethod
    def of(cls, words: Sequence[str]) -> Self:
        letters = np.array(words, f"U{LETTERS}").view(np.uint32).reshape(-1, LETTERS)
        padded = np.pad(letters, ((0, 0), (1, 1)))  # zero marks both ends
        before, after = padded[:, :-1], padded[:, 1:]
        hashes = ((before * 0x10001 + after) * 0x9E3779B1) >> 25
        hashes[(before | after) == 0] = 128
        bits = np.zeros((len(letters), 129), bool)
        np.put_along_axis(bits, hashes, True, axis=1)
        return cls(np.packbits(bits[:, :128], axis=1).view(np.uint64).T.copy())

    def likeness(self, left: Ints, right: Ints) -> Floats:
        """From 0 for two words that share no more bigrams than chance might give, to 1 for the same spelling."""
        sizes = np.bitwise_count(self.bigrams).sum(axis=0, dtype=np.float32).clip(1)
        shared = sum(np.bitwise_count(half[left] & half[right]) for half in self.bigrams)
        dice = 2 * shared / (sizes[left] + sizes[right])
        likeness: Floats = np.square(np.maximum(dice - CHANCE, 0) / (1 - CHANCE))
        return likeness
