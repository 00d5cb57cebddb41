from collections import Counter
from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy import sparse

from softcount.models.brown.bigrams import Contexts, class_bigrams, count_bigrams, mutual_information
from softcount.models.brown.exchange import Exchange
from softcount.models.brown.merge import Merge, bit_strings
from softcount.models.sequences import Sequences, offsets_of

WORDS, CLASSES = 18, 4


@pytest.fixture(params=[(0, 4), (1, 40), (2, 90_000)], ids=["rare", "common", "past the look-up table"])
def bigrams(request):
    seed, most = request.param
    random = np.random.default_rng(seed)
    return sparse.csr_array(random.integers(1, most, (WORDS, WORDS)) * (random.random((WORDS, WORDS)) < 0.6))


def information(counts, groups):
    """The mutual information among some groups of words, with marginals from the whole table."""
    p = counts / counts.sum()
    cells = [(p[np.ix_(a, b)].sum(), p[a].sum() * p[:, b].sum()) for a in groups for b in groups]
    return sum(joint * np.log2(joint / apart) for joint, apart in cells if joint)


def merge_best(counts, groups):
    merges = ([g for g in groups if g not in (a, b)] + [sorted(a + b)] for a, b in combinations(groups, 2))
    return max(merges, key=lambda merged: information(counts, merged))


def groups_of(classes):
    return sorted(np.flatnonzero(classes == c).tolist() for c in set(classes))


def test_bigrams_stop_at_row_ends_and_unknown_words():
    rows = [[0, 1, 0, 1], [], [2], [1, -1, 2, 2], []]
    counted = count_bigrams(Sequences(np.concatenate(rows).astype(np.int32), offsets_of([len(row) for row in rows])))
    expected = Counter(pair for row in rows for pair in pairwise(row) if -1 not in pair)
    assert dict((counted + counted).table(3, 3).todok()) == expected + expected


def test_one_block_proposes_what_trying_every_move_finds(bigrams):
    model, counts = Exchange.start(bigrams, CLASSES), bigrams.toarray()
    classes = model.classes.copy()
    for word in range(WORDS):
        tried = [np.where(np.arange(WORDS) == word, c, classes) for c in range(CLASSES)]
        classes = max(tried, key=lambda moved: information(counts, groups_of(moved)))
    contexts = Contexts.of(bigrams)
    model = model.accept(contexts, model.propose(contexts))
    assert model.classes.tolist() == classes.tolist()
    assert mutual_information(model.table) == pytest.approx(information(counts, groups_of(classes)))


def test_blocks_side_by_side_gain_until_no_word_can_move(bigrams):
    model, contexts = Exchange.start(bigrams, CLASSES), Contexts.of(bigrams)
    blocks = [contexts.take(np.arange(first, WORDS, 3)) for first in range(3)]
    while len(moves := np.concatenate([model.propose(block) for block in blocks])):
        before, model = model, model.accept(contexts, moves)
        assert mutual_information(model.table) > mutual_information(before.table)
    np.testing.assert_array_equal(model.table, class_bigrams(bigrams, model.classes, CLASSES))
    assert len(model.propose(contexts)) == 0
    assert len(set(model.classes)) == CLASSES


def test_merge_matches_brute_force(bigrams):
    groups = [[word] for word in range(CLASSES)]
    for word in range(CLASSES, WORDS):
        groups = merge_best(bigrams.toarray(), [*groups, [word]])
    model = Merge.start(WORDS, CLASSES)
    for words in np.array_split(np.arange(CLASSES, WORDS), 2):
        model = model.admit(bigrams, Contexts.of(bigrams).take(words))
    assert groups_of(model.classes) == sorted(groups)
    assert set(model.classes) == set(range(CLASSES))


def test_the_tree_matches_brute_force(bigrams):
    counts = bigrams.toarray()[:10, :10]
    groups, subtrees = [[word] for word in range(10)], set()
    while len(groups) > 1:
        groups = merge_best(counts, groups)
        subtrees.add(tuple(groups[-1]))
    paths = bit_strings(counts)
    prefixes = {path[:depth] for path in paths for depth in range(len(path))}
    assert {tuple(i for i, path in enumerate(paths) if path.startswith(prefix)) for prefix in prefixes} == subtrees
