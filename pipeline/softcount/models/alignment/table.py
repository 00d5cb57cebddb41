"""Expected links between words, or between stems, and the translation probabilities that follow from them.

A direction is named by the side that it is given: SOURCE generates the target from the source. Links have a column
for each direction, or a single one when the directions agree, so column `-given` is the right one either way.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.models.alignment.bitext import AHEAD, SIDES, SOURCE, TARGET, Pairing, key_of, words_of
from softcount.models.counts import RowCounts
from softcount.models.kernel import kernel, prefetch

TOKENS, GIVEN, GENERATED = range(3)  # counted for a word on each side: itself, and its links in each role
NEGLIGIBLE = 1e-5  # a count that is not worth sending
LISTED = 0.1  # a pair with this count stays in the table even if it has no evidence

Listed = tuple[Ints, Floats]
"""Ascending keys, and their (pairs, columns) float32 counts."""
NO_BONUS: Listed = np.zeros(0, np.int64), np.zeros((0, 1), np.float32)


@dataclass(frozen=True)
class LinkCounts:
    """The sum keeps only the `capacity` pairs with most links, so that memory is bounded."""

    pairs: RowCounts  # by key, in float32: the sums of the posteriors, then the sums of their squares
    words: RowCounts  # by word, never pruned: (side, TOKENS | GIVEN | GENERATED), flattened
    capacity: int

    @classmethod
    def of(cls, pairing: Pairing, shapes: Ints, posteriors: Floats, capacity: int) -> Self:
        """Add up (columns, cells) posteriors."""
        keys, sums, totals = pairing.tally(shapes, posteriors, NEGLIGIBLE)
        order = np.argsort(keys)
        source, target = words_of(keys[order])
        pairs = RowCounts(key_of(pairing.terms[source], pairing.terms[target]), sums.take(order, axis=0))
        words = np.empty((len(pairing.terms), 2, 3))
        for side in SIDES:
            words[:, side, TOKENS] = pairing.counts(side)
            words[:, side, GIVEN], words[:, side, GENERATED] = totals[side, :, -side], totals[side, :, side - 1]
        seen = np.flatnonzero(words[:, :, TOKENS].any(axis=1))
        return cls(pairs, RowCounts(pairing.terms[seen], words[seen].reshape(-1, 6)), capacity)._pruned()

    def __add__(self, other: Self) -> Self:
        return replace(self, pairs=self.pairs + other.pairs, words=self.words + other.words)._pruned()

    def _pruned(self) -> Self:
        if len(self.pairs.rows) <= self.capacity:
            return self
        size = np.einsum("ij->i", self.pairs.values)
        kept = np.flatnonzero(size > np.partition(size, -self.capacity - 1)[-self.capacity - 1])
        return replace(self, pairs=RowCounts(self.pairs.rows[kept], self.pairs.values.take(kept, axis=0)))


@dataclass(frozen=True)
class PairTable:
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
        vocabulary = len(self.words) - 1
        kept, links, evidence = _useful(counts.pairs.rows, counts.pairs.values, vocabulary, leave_one_out)
        words, known = np.zeros_like(self.words), counts.words.rows < vocabulary
        words[counts.words.rows[known]] = counts.words.values[known].reshape(-1, 2, 3)
        return type(self)(kept, links, evidence, words)

    def unigram(self, side: int) -> Floats:
        tokens = self.words[:, side, TOKENS] + 0.5
        return tokens / float(tokens.sum())

    def lift(self, grids: Floats, pairing: Pairing, shapes: Ints, trust: float, bonus: Listed = NO_BONUS) -> None:
        """Turn the priors in `grids` (direction, cells) into t(f | e) / p(f), in place.

        That is from the evidence plus `bonus`, drawn towards the prior as if by `trust` more links of e.
        """
        if not grids.size:
            return
        known = np.minimum(pairing.terms, len(self.words) - 1)
        rarity = np.column_stack([1 / self.unigram(side)[known] for side in SIDES])
        share = 1 / (self.words[known, :, GIVEN] + trust)
        rows, offsets, listed = pairing.rows(shapes), pairing.occurrences.offsets, (bonus, (self.keys, self.evidence))
        _lift(grids, pairing.terms, rows, offsets, pairing.sides[TARGET], listed, trust, rarity, share)

    def null_lift(self, terms: Ints, given: int, smoothing: float) -> Floats:
        """t(f | null) / p(f) for each term. The null word has whatever is not linked."""
        counts = self.words[:, 1 - given]
        unlinked = np.maximum(counts[:, TOKENS] - counts[:, GENERATED], 0) + smoothing
        lift: Floats = unlinked / unlinked.sum() / self.unigram(1 - given)
        return lift.take(terms, mode="clip")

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
def _useful(keys: Ints, sums: Floats, vocabulary: int, leave_one_out: bool) -> tuple[Ints, Floats, Floats]:
    """The keys, links and evidence of the pairs that are worth keeping."""
    columns, size = sums.shape[1] // 2, 0
    kept, links = np.empty(len(keys), np.int64), np.empty((len(keys), columns), np.float32)
    evidence = np.empty_like(links)
    for pair, key in enumerate(keys):
        kept[size], is_useful = key, False
        for column in range(columns):
            count = trusted = sums[pair, column]
            if leave_one_out:
                trusted = max(count - sums[pair, columns + column] / max(count, np.float32(NEGLIGIBLE)), np.float32(0))
            links[size, column], evidence[size, column] = count, trusted
            is_useful |= trusted > NEGLIGIBLE or count > LISTED
        size += is_useful and max(key >> 32, key & 0xFFFFFFFF) < vocabulary
    return kept[:size], links[:size], evidence[:size]


@kernel
def _lift(
    grids: Floats,
    terms: Ints,
    rows: Ints,
    offsets: Ints,
    targets: Ints,
    listed: tuple[Listed, Listed],
    trust: float,
    rarity: Floats,
    share: Floats,
) -> None:
    """`rarity` and `share` are (terms, side)."""
    absent = len(terms)  # the place of every term that the shard does not have
    places = np.full(terms[-1] + 2, absent, np.int32)
    for place, term in enumerate(terms):
        places[term] = place
    counts, filled = np.zeros((absent + 1, 2)), np.empty(len(listed) * absent + 1, np.int32)
    for source, term in enumerate(terms):
        if offsets[source] == offsets[source + 1]:
            continue
        size = 0
        for keys, values in listed:
            for pair in range(np.searchsorted(keys, term << 32), np.searchsorted(keys, term + 1 << 32)):
                filled[size] = place = places[min(keys[pair] & 0xFFFFFFFF, len(places) - 1)]
                size += place != absent
                counts[place, 0] += values[pair, 0]
                counts[place, 1] += values[pair, -1]
        own_share, own_rarity = share[source, SOURCE], rarity[source, SOURCE]
        for token in range(offsets[source], offsets[source + 1]):
            later = min(token + AHEAD, len(rows) - 1)
            prefetch(targets, rows[later, 1])
            prefetch(targets, rows[later, 1] + 16)
            for given in SIDES:
                prefetch(grids, given * grids.shape[1] + rows[later, 0])
                prefetch(grids, given * grids.shape[1] + rows[later, 0] + 16)
            first_cell, first, width = rows[token, 0], rows[token, 1], rows[token, 2]
            for at in range(width):  # Unsigned indices spare Numba its check for negative ones.
                cell, target = np.uint64(first_cell + at), np.uint32(targets[np.uint64(first + at)])
                grids[0, cell] = (counts[target, 0] * rarity[target, TARGET] + trust * grids[0, cell]) * own_share
                grids[1, cell] = (counts[target, 1] * own_rarity + trust * grids[1, cell]) * share[target, TARGET]
        for place in filled[:size]:
            counts[place, 0] = counts[place, 1] = 0.0
