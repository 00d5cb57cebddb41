"""The order in which a sum adds its shards: up a binary tree whose shape depends only on their number.

Floating-point addition is not associative, so this is what gives a sum the same bits on any cluster. Neighbours are
added in pairs, then those pairs in pairs, and so on. A block of 2, 4 or 8 shards that starts at a multiple of its size
is a whole subtree, so adding up each block and then the blocks makes the very same additions.
"""

from collections.abc import Iterable
from typing import Any


def tree_sum(values: Iterable[Any]) -> Any:
    """Add at least one value with `+`. No more than a partial sum for each level of the tree is held at once."""
    pending: list[tuple[int, Any]] = []  # (how many values it holds, their sum), the largest first
    for value in values:
        size = 1
        while pending and pending[-1][0] == size:
            size, value = 2 * size, pending.pop()[1] + value
        pending.append((size, value))
    total = pending.pop()[1]
    while pending:
        total = pending.pop()[1] + total
    return total
