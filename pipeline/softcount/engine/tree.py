"""The order in which a sum adds its shards: up a binary tree whose shape depends only on their number.

Floating-point addition is not associative, so this is what gives a sum the same bits on any cluster. Whoever has both
halves of a node can add them, and so a worker with a run of neighbouring shards makes nearly all of their additions.
"""

from threading import Lock
from typing import Any

Node = tuple[int, int]
"""The shards from the first number up to, but not including, the second."""


def halves(node: Node) -> tuple[Node, Node]:
    """A node's two children. The left one has the largest power of two of the shards that leaves some for the right."""
    start, stop = node
    middle = start + (1 << ((stop - start - 1).bit_length() - 1))
    return (start, middle), (middle, stop)


class PartialSums:
    """Adds up the results of some of `count` shards, as far as the tree allows. Threads may bring them in any order."""

    def __init__(self, count: int) -> None:
        self.nodes: dict[Node, Any] = {}
        self._count, self._lock = count, Lock()

    def add(self, number: int, value: Any) -> None:
        node = (number, number + 1)
        for parent in reversed(self._ancestors(number)):
            left, right = halves(parent)
            sibling = right if node == left else left
            with self._lock:
                if sibling not in self.nodes:
                    self.nodes[node] = value
                    return
                other = self.nodes.pop(sibling)
            value = value + other if node == left else other + value
            node = parent
        self.nodes[node] = value

    def _ancestors(self, number: int) -> list[Node]:
        """The nodes above a shard, from the root down."""
        ancestors, node = [], (0, self._count)
        while node != (number, number + 1):
            ancestors.append(node)
            left, right = halves(node)
            node = left if number < left[1] else right
        return ancestors
