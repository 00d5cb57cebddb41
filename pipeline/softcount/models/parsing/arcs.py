"""The attributes of a word's arc in a finished tree, from which its relation is told."""

from collections.abc import Mapping

import numpy as np

from softcount.arrays import Ints

DISTANCES = (1, 2, 3, 5, 8)  # the bounds between the grades of an arc's length


def arc_attributes(words: Mapping[str, Ints], heads: Ints, offsets: Ints) -> list[Ints]:
    """A column for each kind. `words` has each token's own attributes, by the names that `templates.py` uses."""
    count = len(heads)  # As a position, it stands for no word.
    own = np.arange(count)
    head = np.where(heads > 0, np.repeat(offsets[:-1], np.diff(offsets)) + heads - 1, count)
    side = np.where(heads > 0, np.sign(head - own), 0)

    def at(values: Ints, positions: Ints, otherwise: int = -1) -> Ints:
        return np.append(values, otherwise)[positions]

    def outermost(dependents: Ints) -> Ints:
        """The first of these that each word has."""
        found, (parents, firsts) = np.full(count, count), np.unique(head[dependents], return_index=True)
        found[parents] = dependents[firsts]
        return found

    first_left, last_left = outermost(own[side > 0]), outermost(own[side > 0][::-1])
    last_right = outermost(own[side < 0][::-1])
    by_head = np.argsort(head, kind="stable")[: np.count_nonzero(heads)]
    are_siblings = head[by_head[1:]] == head[by_head[:-1]]
    earlier, later = by_head[:-1][are_siblings], by_head[1:][are_siblings]
    sibling_before, sibling_after = np.full((2, count), count)
    sibling_before[later], sibling_after[earlier] = earlier, later

    def both(one: Ints, other: Ints) -> Ints:
        return one.astype(np.int64) * (1 << 16) + other

    tag, form = words["tag"], words["form"]
    return [
        *words.values(),
        *(at(words[kind], head) for kind in ("form", "end2", "cluster") if kind in words),
        *(at(form, word) for word in (first_left, last_left, last_right, at(first_left, head, count))),
        *(at(tag, word) for word in (first_left, last_left, last_right, at(head, head, count))),
        *(both(at(tag, word), side) for word in (head, sibling_before, sibling_after)),
        side,
        at(side, head, 0),
        side * np.digitize(np.abs(head - own), DISTANCES),
        both(both(at(tag, head), tag), side),
        both(at(tag, first_left), tag),
    ]
