"""A sum's order of additions, and how its shards are shared out."""

from itertools import chain
from math import ceil

import numpy as np
import pytest

from softcount.engine.passes import shares
from softcount.engine.tree import PartialSums, halves


class Formula(str):
    def __add__(self, other):
        return Formula(f"({self}+{other})")


def plain(node):
    return Formula(node[0]) if node[1] - node[0] == 1 else plain(halves(node)[0]) + plain(halves(node)[1])


def test_the_tree_pairs_neighbours():
    assert plain((0, 7)) == "(((0+1)+(2+3))+((4+5)+6))"


@pytest.mark.parametrize("seed", range(20))
def test_any_shards_in_any_order_give_nodes_of_the_one_tree(seed):
    random = np.random.default_rng(seed)
    count = int(random.integers(1, 70))
    sums, numbers = PartialSums(count), random.permutation(count).tolist()
    for done, number in enumerate(numbers, 1):
        sums.add(number, Formula(number))
        assert sorted(chain.from_iterable(range(*node) for node in sums.nodes)) == sorted(numbers[:done])
    assert sums.nodes == {(0, count): plain((0, count))}


@pytest.mark.parametrize("seed", range(20))
def test_shares_cover_the_shards_in_order_and_follow_the_threads(seed):
    random = np.random.default_rng(seed)
    count, threads = int(random.integers(1, 300)), random.integers(1, 9, random.integers(1, 9)).tolist()
    runs = shares(range(count), threads)
    assert list(chain.from_iterable(runs)) == list(range(count))
    assert max(ceil(len(run) / own) for run, own in zip(runs, threads, strict=True)) == ceil(count / sum(threads))
