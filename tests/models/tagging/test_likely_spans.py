from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest

from softcount.models.tagging.bio import spans_of
from softcount.models.tagging.chain import Lattice
from softcount.models.tagging.likely_spans import likely_spans


def listed(spans):
    return list(zip(spans.starts.tolist(), spans.stops.tolist(), spans.types.tolist(), strict=True))


def plain_likely_spans(lattice, least):
    """Sum over every legal path, and take the spans from the likeliest down."""
    probabilities = Counter()
    for start, stop in pairwise(lattice.offsets):
        paths = {}
        for path in product(range(5), repeat=stop - start):
            if all(tag not in (2, 4) or before in (tag - 1, tag) for before, tag in pairwise([0, *path])):
                moves = sum(lattice.transitions[move] for move in pairwise([5, *path, 5]))
                paths[path] = np.exp(lattice.scores[range(start, stop), list(path)].sum() + moves)
        for path, weight in paths.items():
            for first, last, kind in listed(spans_of(np.array(path, int), np.array([0, len(path)]))):
                probabilities[start + first, start + last, kind] += weight / sum(paths.values())
    kept = {}
    for span, probability in probabilities.most_common():
        if probability >= least and all(span[1] <= other[0] or other[1] <= span[0] for other in kept):
            kept[span] = probability
    return dict(sorted(kept.items()))


@pytest.mark.parametrize("least", [0.01, 0.4])
def test_spans_and_probabilities_are_those_of_summing_over_legal_paths(least):
    random = np.random.default_rng(0)
    scores = random.normal(0, 2, (16, 5)) + np.array([0, 0, 1, 0, 2])
    lattice = Lattice(scores, random.normal(0, 1, (6, 6)), np.array([0, 4, 4, 5, 9, 12, 16]))
    expected = plain_likely_spans(lattice, least)
    spans, probabilities = likely_spans(lattice, least)
    assert listed(spans) == list(expected)
    assert max(spans.stops - spans.starts) > 1
    assert probabilities == pytest.approx(list(expected.values()), abs=1e-3)


def test_a_long_row_with_impossible_tags_neither_underflows_nor_loses_spans():
    tags = np.tile([1, 2, 0, 3], 5000)
    scores = np.where(tags[:, None] == np.arange(5), 50.0, -np.inf)
    offsets = np.array([0, len(tags)])
    spans, probabilities = likely_spans(Lattice(scores, np.zeros((6, 6)), offsets), 0.02)
    assert listed(spans) == listed(spans_of(tags, offsets))
    assert probabilities.min() > 0.999
