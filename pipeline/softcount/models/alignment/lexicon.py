"""Translation probabilities in both directions.

The models work with lift, t(f | e) / p(f). It is 1 where nothing is known, and a stem's can be the prior for its words.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.models.alignment.bitext import Bitext
from softcount.models.alignment.table import LinkCounts, Table
from softcount.models.counts import Additive
from softcount.models.kernel import kernel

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

    words: Table
    stems: Table
    smoothed: bool
    capacity: int  # pairs in each table

    def lift(self, bitext: Bitext, given: int) -> Floats:
        """(pairs of words,) float32: t(f | e) / p(f), where e is on the side `given`."""
        words, stems = bitext.words, bitext.stems
        if not self.smoothed:
            nothing = np.zeros(len(words.keys), np.float32)
            return self.words.lift(words.keys, given, nothing + 1, TINY, nothing)
        nothing = np.zeros(len(stems.keys), np.float32)
        prior = self.stems.lift(stems.keys, given, nothing + 1, BACK_OFF, nothing).take(stems.places)
        return self.words.lift(words.keys, given, prior, BACK_OFF, SPELLING * bitext.likeness)

    def null_lift(self, bitext: Bitext, given: int) -> Floats:
        """(generated tokens,): t(f | null) / p(f)."""
        return self.words.null_lift(bitext.words.tokens[1 - given], given, UNLINKED if self.smoothed else TINY)

    def count(self, bitext: Bitext, posteriors: Floats) -> LexiconCounts:
        """Add up (columns, cells) posteriors."""
        words, stems = _tally(posteriors, bitext.words.places, bitext.stems.places, len(bitext.stems.keys))
        return LexiconCounts(
            LinkCounts.of(bitext.words, words, self.capacity), LinkCounts.of(bitext.stems, stems, self.capacity)
        )

    def maximise(self, counts: LexiconCounts) -> Self:
        words = self.words.estimated(counts.words, leave_one_out=self.smoothed)
        return replace(self, words=words, stems=self.stems.estimated(counts.stems, leave_one_out=self.smoothed))


@kernel
def _tally(posteriors: Floats, cells: Ints, stem_pair_of: Ints, stem_pairs: int) -> tuple[Floats, Floats]:
    """The posteriors' sums and sums of squares, for each pair of words and each pair of stems."""
    columns = len(posteriors)
    words, stems = np.zeros((len(stem_pair_of), 2 * columns)), np.zeros((stem_pairs, 2 * columns))
    for column in range(columns):
        for cell, pair in enumerate(cells):
            posterior = np.float64(posteriors[column, cell])
            words[pair, column] += posterior
            words[pair, columns + column] += posterior * posterior
    for column in range(2 * columns):
        for pair, stem_pair in enumerate(stem_pair_of):
            stems[stem_pair, column] += words[pair, column]
    return words, stems
