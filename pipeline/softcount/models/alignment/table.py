"""Expected links between words, or between stems, and the translation probabilities that follow from them.

A direction is named by the side that it is given: SOURCE generates the target from the source. Links have a column
for each direction, or a single one when the directions agree, so column `-given` is the right one either way.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.models.alignment.bitext import SIDES, SOURCE, Pairing, words_of
from softcount.models.counts import RowCounts
from softcount.models.kernel import kernel

TOKENS, GIVEN, GENERATED = range(3)  # counted for a word on each side: itself, and its links in each role
NEGLIGIBLE = 1e-5  # a count that is not worth sending
LISTED = 0.1  # a pair with this count stays in the table even if it has no evidence


@dataclass(frozen=True)
class LinkCounts:
    """The sum keeps only the `capacity` pairs with most links, so that memory is bounded."""

    pairs: RowCounts  # by key: the sums of the posteriors, then the sums of their squares
    words: RowCounts  # by word, never pruned: (side, TOKENS | GIVEN | GENERATED), flattened
    capacity: int

    @classmethod
    def of(cls, pairing: Pairing, sums: Floats, capacity: int) -> Self:
        words = np.zeros((1 + max(side.max(initial=0) for side in pairing.tokens), 2, 3))
        kept = _add_to_words(pairing.keys, sums, words)
        for side in SIDES:
            words[:, side, TOKENS] = np.bincount(pairing.tokens[side], minlength=len(words))
        seen = np.flatnonzero(words[:, :, TOKENS].any(axis=1))
        pairs = RowCounts(pairing.keys[kept], sums.take(kept, axis=0))
        return cls(pairs, RowCounts(seen, words[seen].reshape(-1, 6)), capacity)._pruned()

    def __add__(self, other: Self) -> Self:
        return replace(self, pairs=self.pairs + other.pairs, words=self.words + other.words)._pruned()

    def _pruned(self) -> Self:
        if len(self.pairs.rows) <= self.capacity:
            return self
        size = np.einsum("ij->i", self.pairs.values)
        kept = np.flatnonzero(size > np.partition(size, -self.capacity - 1)[-self.capacity - 1])
        return replace(self, pairs=RowCounts(self.pairs.rows[kept], self.pairs.values.take(kept, axis=0)))


@dataclass(frozen=True)
class Table:
    """What is known of pairs of words, or of stems. Ids beyond the vocabulary are new words."""

    keys: Ints  # (pairs,) ascending
    links: Floats  # (pairs, columns) float32, expected counts
    evidence: Floats  # (pairs, columns) float32, the part of them that the estimates trust
    words: Floats  # (vocabulary + 1, side, TOKENS | GIVEN | GENERATED); the last row stands for every new word

    @classmethod
    def empty(cls, vocabulary: int) -> Self:
        nothing = np.zeros((0, 1), np.float32)
        return cls(np.zeros(0, np.int64), nothing, nothing, np.zeros((vocabulary + 1, 2, 3)))

    def estimated(self, counts: LinkCounts, leave_one_out: bool) -> Self:
        """The M-step: a table from the expected counts.

        With `leave_one_out`, a typical occurrence is subtracted from each pair's count, so that a link cannot be its
        own evidence. The same subtraction keeps a Gibbs sampler from linking a rare word to everything near it, but
        here it needs no state.
        """
        keys, vocabulary = counts.pairs.rows, len(self.words) - 1
        links, squares = np.hsplit(counts.pairs.values.astype(np.float32), 2)
        evidence = np.maximum(links - squares / np.maximum(links, NEGLIGIBLE), 0) if leave_one_out else links
        useful = ((evidence > NEGLIGIBLE) | (links > LISTED)).any(axis=1)
        kept = np.flatnonzero(useful & (np.maximum(*words_of(keys)) < vocabulary))
        words, known = np.zeros_like(self.words), counts.words.rows < vocabulary
        words[counts.words.rows[known]] = counts.words.values[known].reshape(-1, 2, 3)
        return type(self)(keys[kept], links[kept], evidence[kept], words)

    def unigram(self, side: int) -> Floats:
        tokens = self.words[:, side, TOKENS] + 0.5
        return tokens / float(tokens.sum())

    def lift(self, keys: Ints, given: int, prior: Floats, trust: float, bonus: Floats) -> Floats:
        """t(f | e) / p(f) from the evidence plus `bonus`, drawn towards `prior` as if by `trust` more links of e."""
        rarity, share = 1 / self.unigram(1 - given), 1 / (self.words[:, given, GIVEN] + trust)
        evidence = self.evidence[:, -given].copy()
        return _lift(keys, given == SOURCE, self.keys, evidence, bonus, prior, trust, rarity, share)

    def null_lift(self, tokens: Ints, given: int, smoothing: float) -> Floats:
        """t(f | null) / p(f) for each token. The null word has whatever is not linked."""
        counts = self.words[:, 1 - given]
        unlinked = np.maximum(counts[:, TOKENS] - counts[:, GENERATED], 0) + smoothing
        lift: Floats = unlinked / unlinked.sum() / self.unigram(1 - given)
        return lift.take(tokens, mode="clip")

    def translations(self) -> dict[str, Ints | Floats]:
        """Columns for the pairs that are worth reading: the words, their links, and each given the other."""
        listed = self.links.max(axis=1) > LISTED
        (source, target), links = words_of(self.keys[listed]), self.links[listed]
        totals = self.words[:, :, GIVEN].astype(np.float32).clip(NEGLIGIBLE)
        return {
            "source": source,
            "target": target,
            "links": links.mean(axis=1),
            "target_given_source": links[:, 0] / totals[source, 0],
            "source_given_target": links[:, -1] / totals[target, 1],
        }


@kernel
def _add_to_words(keys: Ints, sums: Floats, words: Floats) -> Ints:
    """Add each pair's links to its two words, and return the pairs that are not negligible."""
    kept, size = np.empty(len(keys), np.int64), 0
    for pair, key in enumerate(keys):
        source, target = key >> 32, key & 0xFFFFFFFF
        forward, backward = sums[pair, 0], sums[pair, sums.shape[1] // 2 - 1]
        words[source, 0, GIVEN] += forward
        words[target, 1, GENERATED] += forward
        words[target, 1, GIVEN] += backward
        words[source, 0, GENERATED] += backward
        kept[size] = pair
        size += max(forward, backward) > NEGLIGIBLE
    return kept[:size]


@kernel
def _lift(
    keys: Ints,
    from_source: bool,
    known: Ints,
    evidence: Floats,
    bonus: Floats,
    prior: Floats,
    trust: float,
    rarity: Floats,
    share: Floats,
) -> Floats:
    """Compute the lift of each key. Both lists of keys ascend, so one pass over them finds every pair."""
    lift = np.empty(len(keys), np.float32)
    row, new_word = 0, len(rarity) - 1
    for pair, key in enumerate(keys):
        while row < len(known) and known[row] < key:
            row += 1
        count = bonus[pair] + (evidence[row] if row < len(known) and known[row] == key else 0.0)
        source, target = min(key >> 32, new_word), min(key & 0xFFFFFFFF, new_word)
        given, generated = (source, target) if from_source else (target, source)
        lift[pair] = (count * rarity[generated] + trust * prior[pair]) * share[given]
    return lift
