"""Greedy merging: of words into classes through a window (Brown et al. 1992, Liang 2005), and of classes into a tree.

With N the class bigrams in the window and f(n) = n log n, the mutual information is, up to constants,
    sum f(N[c, d]) - sum over sides and classes of (count inside the window) log(count in the whole corpus).
What a merge does to the first sum is kept up to date for every pair, so a step is quadratic in the window's size.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from softcount.arrays import Bools, Floats, Ints, Matrix
from softcount.models.brown.bigrams import N_LOG_N, Contexts, class_bigrams
from softcount.models.kernel import kernel


@dataclass(frozen=True)
class Merge:
    """The words that have come through the window, in their classes."""

    classes: Ints  # (words,) int32: -1 for a word still to come

    @classmethod
    def start(cls, words: int, size: int) -> "Merge":
        """The most frequent words have a class each."""
        return cls(np.where(np.arange(words) < size, np.arange(words), -1).astype(np.int32))

    def admit(self, bigrams: Matrix, block: Contexts) -> "Merge":
        """Give each word of the block in turn a class of its own, and then merge the pair that loses least."""
        classes, slots = self.classes.copy(), int(self.classes.max()) + 2
        inside = classes >= 0
        totals = np.stack([np.bincount(classes[inside], bigrams.sum(axis)[inside], slots) for axis in (1, 0)])
        _admit(block, classes, _open_window(class_bigrams(bigrams, classes, slots), totals, slots - 1))
        inside = classes >= 0
        classes[inside] = np.unique(classes[inside], return_inverse=True)[1]  # close the gap of the free slot
        return Merge(classes)


def bit_strings(table: Ints) -> list[str]:
    """Each class's path from the root of the tree that greedy merging builds over a table of class bigrams."""
    window = _open_window(table, np.stack([table.sum(1), table.sum(0)]), len(table))
    merges = [_merge_best(window) for _ in range(len(table) - 1)]
    paths = [""] * len(table)
    for kept, gone in reversed(merges):
        paths[kept], paths[gone] = paths[kept] + "0", paths[kept] + "1"
    return paths


class _Window(NamedTuple):
    """Classes in slots. Tables of pairs are filled above the diagonal only."""

    used: Bools  # (slots,)
    counts: Ints  # (2, slots, slots): N transposed, then N; so `counts[side, d]` is every class's count beside d
    totals: Floats  # (2, slots): each class's bigrams in the whole corpus, as the left word and as the right
    inside: Floats  # (2, slots): those of them whose other word is in the window
    gains: Floats  # (slots, slots): the rise in sum f(N) from merging a pair
    log_totals: Floats  # (2, slots, slots): the log of a pair's joint totals; on the diagonal, of one class's


def _open_window(table: Ints, totals: Floats | Ints, size: int) -> _Window:
    counts = np.ascontiguousarray(np.stack([table.T, table]))
    used, inside = np.zeros(len(table), np.bool_), counts.sum(axis=1).astype(np.float64)
    window = _Window(used, counts, totals.astype(np.float64), inside, np.zeros(table.shape), np.zeros(counts.shape))
    for slot in range(size):
        _enter(window, slot)
    return window


@kernel
def _admit(block: Contexts, classes: Ints, window: _Window) -> None:
    counts, free = window.counts, len(window.used) - 1
    for row, word in enumerate(block.words):
        classes[word] = free
        for i in range(block.offsets[row], block.offsets[row + 1]):
            side, count = int(block.neighbours[i] >= len(classes)), block.counts[i]
            other = classes[block.neighbours[i] - side * len(classes)]
            window.totals[side, free] += count
            if other >= 0:
                counts[side, other, free] += count
                window.inside[side, free] += count
            if other >= 0 and other != free:
                counts[1 - side, free, other] += count
                window.inside[1 - side, other] += count
        _enter(window, free)
        kept, free = _merge_best(window)
        for member in range(word + 1):
            classes[member] = kept if classes[member] == free else classes[member]


@kernel
def _merge_best(window: _Window) -> tuple[int, int]:
    """Merge the pair that loses least. Returns the slot that now holds it, and the one set free."""
    kept, gone = _best_pair(window)
    _leave(window, kept)
    _leave(window, gone)
    for side in range(2):
        _fold(window.counts[side], kept, gone)
        for sums in (window.totals[side], window.inside[side]):
            sums[kept], sums[gone] = sums[kept] + sums[gone], 0.0
    _enter(window, kept)
    return kept, gone


@kernel
def _fold(table: Ints, kept: int, gone: int) -> None:
    for other in range(len(table)):
        table[kept, other], table[gone, other] = table[kept, other] + table[gone, other], 0
    for other in range(len(table)):
        table[other, kept], table[other, gone] = table[other, kept] + table[other, gone], 0


@kernel
def _best_pair(window: _Window) -> tuple[int, int]:
    used, _, _, inside, gains, logs = window
    slots = np.nonzero(used)[0]
    alone = np.zeros(len(used))
    for a in slots:
        alone[a] = inside[0, a] * logs[0, a, a] + inside[1, a] * logs[1, a, a]
    best, pair = -np.inf, (0, 0)
    for i, a in enumerate(slots):
        for j in range(i + 1, len(slots)):
            b = slots[j]
            joined = (inside[0, a] + inside[0, b]) * logs[0, a, b] + (inside[1, a] + inside[1, b]) * logs[1, a, b]
            change = gains[a, b] - joined + alone[a] + alone[b]
            if change > best:
                best, pair = change, (int(a), int(b))
    return pair


@kernel
def _enter(window: _Window, new: int) -> None:
    """Count a slot as a neighbour of the others, and work out its own merges with them."""
    used, counts, totals, _, gains, log_totals = window
    _count_as_neighbour(window, new, 1.0)
    rises = np.zeros(len(used))
    for side in range(2):
        log_totals[side, new, new] = np.log(max(totals[side, new], 1.0))
        for neighbour in range(len(used)):
            beside = counts[side, neighbour]
            if used[neighbour] and beside[new]:
                for slot in range(len(used)):
                    rises[slot] += _rise(beside[new], beside[slot])
                rises[neighbour] -= _rise(beside[new], beside[neighbour])
    for other in np.nonzero(used)[0]:
        a, b = min(new, int(other)), max(new, int(other))
        aa, ab, ba, bb = counts[1, a, a], counts[1, a, b], counts[1, b, a], counts[1, b, b]
        gains[a, b] = rises[other] + _rise(aa, ab) + _rise(ba, bb) + _rise(aa + ab, ba + bb)
        for side in range(2):
            log_totals[side, a, b] = np.log(max(totals[side, a] + totals[side, b], 1.0))
    used[new] = True


@kernel
def _leave(window: _Window, slot: int) -> None:
    window.used[slot] = False
    _count_as_neighbour(window, slot, -1.0)


@kernel
def _count_as_neighbour(window: _Window, neighbour: int, sign: float) -> None:
    """Add to each pair's gain, or take from it, the part that comes from their bigrams with one neighbour."""
    gains = window.gains
    for side in range(2):
        beside = window.counts[side, neighbour]
        slots = np.nonzero(window.used & (beside > 0))[0]
        for i, a in enumerate(slots):
            for j in range(i + 1, len(slots)):
                gains[a, slots[j]] += sign * _rise(beside[a], beside[slots[j]])


@kernel
def _rise(left: int, right: int) -> float:
    """f(left + right) - f(left) - f(right)."""
    if left + right < len(N_LOG_N):
        return float(N_LOG_N[np.uint64(left + right)] - N_LOG_N[np.uint64(left)] - N_LOG_N[np.uint64(right)])
    return float((left + right) * np.log(left + right) - left * np.log(max(left, 1)) - right * np.log(max(right, 1)))
