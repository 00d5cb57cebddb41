"""A sum's order of additions."""

import pytest

from softcount.engine.tree import tree_sum


class Formula(str):
    def __add__(self, other):
        return Formula(f"({self}+{other})")


def plain(values):
    """The left half has the largest power of two of the values that leaves some for the right."""
    if len(values) == 1:
        return values[0]
    middle = 1 << ((len(values) - 1).bit_length() - 1)
    return plain(values[:middle]) + plain(values[middle:])


def test_the_tree_pairs_neighbours():
    assert tree_sum(map(Formula, range(7))) == "(((0+1)+(2+3))+((4+5)+6))"


@pytest.mark.parametrize("size", [1, 2, 4, 8, 32])
def test_blocks_of_any_power_of_two_make_the_same_additions(size):
    for count in range(1, 70):
        values = list(map(Formula, range(count)))
        assert tree_sum(tree_sum(values[start : start + size]) for start in range(0, count, size)) == plain(values)
