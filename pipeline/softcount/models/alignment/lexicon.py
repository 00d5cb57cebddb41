"""Translation probabilities in both directions.

The models work with lift, t(f | e) / p(f). It is 1 where nothing is known, and a stem's can be the prior for its words.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from softcount.arrays import Floats
from softcount.models.alignment.bitext import Bitext
from softcount.models.alignment.table import LinkCounts, PairTable
from softcount.models.counts import Additive

BACK_OFF = 4.0  # pseudo-count, in links, with which a word backs off to its stem, and a stem to the unigram
SPELLING = 0.2  # pseudo-count, in links, for a pair of words with the same spelling
UNLINKED = 0.1  # pseudo-count of the null word's links with every word
TINY = 1e-12  # stands for zero, so that an unseen or pruned pair is unlikely but never impossible


@dataclass(frozen=True)
class LexiconCounts(Additive):
    words: LinkCounts
    stems: LinkCounts


@dataclass(frozen=True)
class Lexicon:
    """A `smoothed` word backs off to its stem, and the stem to the unigram; like spellings count as part of a link.

    Otherwise the probabilities are the textbook's relative frequencies.
    """

    words: PairTable
    stems: PairTable
    smoothed: bool
    capacity: int  # pairs in each table

    def lift(self, bitext: Bitext) -> Floats:
        """(direction, cells) float32: t(f | e) / p(f), where e is on the side that the direction is given."""
        grids = np.ones((2, bitext.cells), np.float32)
        if self.smoothed:
            self.stems.lift(grids, bitext.stems, bitext.shapes, BACK_OFF)
            bonus = bitext.alike, SPELLING * bitext.likeness[:, None]
            self.words.lift(grids, bitext.words, bitext.shapes, BACK_OFF, bonus)
        else:
            self.words.lift(grids, bitext.words, bitext.shapes, TINY)
        return grids

    def null_lift(self, bitext: Bitext, given: int) -> Floats:
        """(generated tokens,): t(f | null) / p(f)."""
        lift = self.words.null_lift(bitext.words.terms, given, UNLINKED if self.smoothed else TINY)
        return lift.take(bitext.words.sides[1 - given])

    def count(self, bitext: Bitext, posteriors: Floats) -> LexiconCounts:
        """Add up (columns, cells) posteriors."""
        return LexiconCounts(
            words=LinkCounts.of(bitext.words, bitext.shapes, posteriors, self.capacity),
            stems=LinkCounts.of(bitext.stems, bitext.shapes, posteriors, self.capacity),
        )

    def maximise(self, counts: LexiconCounts) -> Self:
        words = self.words.estimated(counts.words, leave_one_out=self.smoothed)
        return replace(self, words=words, stems=self.stems.estimated(counts.stems, leave_one_out=self.smoothed))
