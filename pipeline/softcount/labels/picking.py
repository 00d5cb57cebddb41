"""Picking the rows to label next: check rows by chance, and then others for what a model makes of them.

Check rows are drawn one at a time from the rows that have no label yet, and each keeps the chance that it had in its
own draw. `evaluation/standing.py` turns those chances into weights.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from softcount.arrays import Bools, Floats, Ints
from softcount.labels.chosen import Reason, check_cell, pick_cell

CHECK_SHARE = 1 / 3  # of the picks. More would narrow the intervals, and teach the model less


@dataclass(frozen=True)
class Offer:
    """Rows that may be picked. None is labelled already, is a copy of a row that is, or is a dev or test row."""

    keys: Ints  # (rows,), from `row_keys`. A row's copies are all here, since they add to its chance
    corpus_rows: int  # with those that are not on offer
    round: int = 1  # higher than that of any row that was picked earlier
    share: float = 1.0  # the chance with which each such row of the corpus was put here, afresh for these picks
    is_extra: Bools | None = None  # (rows,): those that were added by other means than that chance

    @property
    def sampled(self) -> Ints:
        return np.arange(len(self.keys)) if self.is_extra is None else np.flatnonzero(~self.is_extra)


@dataclass(frozen=True)
class Aim:
    """What the picks that are not check rows are for."""

    reason: Reason
    best: Callable[[Ints, int], Ints]  # given some rows and a number, at most so many of those rows, the best first
    sought: Floats | None = None  # (rows,): the probability of a class that the check rows are to favour


@dataclass(frozen=True)
class Picks:
    rows: Ints  # in the order in which to label them. Check rows are spread evenly, so that one may stop anywhere
    cells: list[str]  # for the column that says how each was chosen
    checks: int


def pick(offer: Offer, count: int, seed: int, aim: Aim | None = None) -> Picks:
    """At most `count` distinct rows. With no `aim`, all are check rows."""
    distinct = np.sort(np.unique(offer.keys, return_index=True)[1])
    count = min(count, len(distinct))
    sampled = offer.sampled
    sizes = np.ones(len(sampled)) if aim is None or aim.sought is None else favouring(aim.sought[sampled])
    # Sheets of one round that favour different rows need different luck, or they would share only the unlikely ones.
    random = np.random.default_rng([seed, offer.round, int(sizes.argmax()) if len(sizes) else 0])
    drawn, one_in = _draw(offer.keys[sampled], sizes, round(CHECK_SHARE * count) if aim else count, random)
    checks = sampled[drawn]
    cells = [check_cell(offer.round, at, odds / offer.share, offer.corpus_rows) for at, odds in enumerate(one_in, 1)]
    if aim is None or len(checks) == count:
        return Picks(checks, cells, len(checks))

    others = aim.best(distinct[~np.isin(offer.keys[distinct], offer.keys[checks])], count - len(checks))
    cells += [pick_cell(aim.reason, offer.round)] * len(others)
    places = np.concatenate([(np.arange(len(part)) + 0.5) / len(part) for part in (checks, others)])
    order = np.argsort(places, kind="stable")
    return Picks(np.concatenate([checks, others])[order], [cells[at] for at in order], len(checks))


def favouring(probabilities: Floats) -> Floats:
    """Relative chances, under which half of the draws are uniform and half in proportion to these probabilities.

    The uniform half finds the rows that the model misses, and keeps every weight under twice a uniform draw's
    (Hesterberg 1995).
    """
    total = float(probabilities.sum())
    return 1 + probabilities.astype(np.float64) * (len(probabilities) / total if total else 0)


def _draw(keys: Ints, sizes: Floats, count: int, random: np.random.Generator) -> tuple[Ints, Floats]:
    """Rows drawn one by one in proportion to their sizes, and the inverse of each one's chance in its draw.

    A row's copies leave with it. Sorting by exponential waiting times gives the order of such draws.
    """
    order = np.argsort(random.exponential(size=len(keys)) / sizes, kind="stable")
    _, firsts, copy_of = np.unique(keys[order], return_index=True, return_inverse=True)
    turns = np.argsort(firsts)
    leaving = np.bincount(copy_of, sizes[order])[turns]
    remaining = np.cumsum(leaving[::-1])[::-1]
    drawn = order[firsts[turns[:count]]]
    return drawn, remaining[:count] / sizes[drawn]
