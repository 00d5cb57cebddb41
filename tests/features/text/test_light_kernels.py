"""A text's features must have the same bits whether Python or Numba runs the light kernels."""

import pickle

import numpy as np
import pyarrow as pa
import pytest

from softcount.features.text import bags, cleaning, passages, terms, tokeniser, word_pairs
from softcount.features.text.characters import character_classes
from softcount.features.text.strings import utf8_buffers
from softcount.models import probability

TEXTS = ["", "Don't  stop_me 42!", "Straße é\u0301 soft\u00adhyphen", "東京タワーへ行く 😀👍🏽", "ภาษาไทย", "é" * 300]


def assert_same_both_ways(kernel, *arguments):
    """Compare the results, and the arguments too, which a kernel may change in place."""
    outcomes = []
    for run in (kernel.interpreted, kernel.compiled()):
        copies = [one.copy() if isinstance(one, np.ndarray) and one.flags.writeable else one for one in arguments]
        result = run(*copies)
        outcomes.append([*copies, *(result if isinstance(result, tuple) else [result])])
    for interpreted, compiled in zip(*outcomes, strict=True):
        np.testing.assert_array_equal(interpreted, compiled, strict=True)


@pytest.mark.parametrize("kind", ["words", "punctuation"])
def test_texts_are_cut_and_weighed_for_cleaning_alike(kind):
    buffers = utf8_buffers(pa.array(TEXTS, pa.large_string()))
    rules = character_classes(kind), tokeniser.LOWER_BYTES, kind == "words"
    assert_same_both_ways(tokeniser._split, *buffers, *rules, np.zeros(3000, np.uint8), np.zeros(1000, np.int64))
    assert_same_both_ways(cleaning._row_weights, *buffers, cleaning.BYTE_WEIGHTS)


def test_terms_are_counted_and_renumbered_alike():
    random, room = np.random.default_rng(0), (np.zeros(200, np.float32), np.zeros(200, np.int32))
    ids, offsets = random.integers(0, 9, 200, np.int32), np.arange(0, 201, 10)
    assert_same_both_ways(bags._count, ids, offsets, 9, *room)
    assert_same_both_ways(terms._count_in_order, ids - np.int32(1), offsets)
    counts, renumbered = random.integers(1, 9, 200).astype(np.float32), random.integers(-1, 4, 9, np.int32)
    assert_same_both_ways(bags._totals, counts, ids, 9)
    assert_same_both_ways(bags._renumber, counts, ids, offsets.astype(np.int32), renumbered, *room)
    words = utf8_buffers(pa.array(["née", "東京タ"], pa.large_string()))
    assert_same_both_ways(bags._character_runs, *words, np.array([2, 3]), 6)


def test_terms_are_weighed_alike():
    random = np.random.default_rng(0)
    counts, ids = random.integers(1, 90, 2000).astype(np.float32), random.integers(0, 50, 2000, np.int32)
    idf = random.uniform(1, 12, 50).astype(np.float32)
    assert_same_both_ways(terms._weigh, counts, ids, np.arange(0, 2001, 20, dtype=np.int32), idf, True, True)


def test_pairs_are_numbered_and_weighed_alike():
    random, words = np.random.default_rng(0), 100_000  # so many that a pair's number needs 64 bits
    ids, offsets = random.choice(np.array([-1, 0, 7, words - 1], np.int32), 200), np.arange(0, 201, 10)
    places, idf = random.integers(-1, 9, 200, np.int32), random.uniform(1, 12, words).astype(np.float32)
    assert_same_both_ways(word_pairs._pair_numbers, ids, offsets, words)
    assert_same_both_ways(word_pairs._weigh_pairs, ids, offsets, places, idf, 9)


def test_passages_are_marked_alike():
    random, offsets = np.random.default_rng(0), np.arange(0, 201, 40)
    lengths, line_starts = np.arange(0, 801, 4), np.arange(200) // 4 * 4
    rows, starts = random.choice([0, 6, 50], 25).repeat(8), np.arange(0, 190, 3)
    assert_same_both_ways(passages._span_ends, lengths, line_starts, offsets)
    assert_same_both_ways(passages._greatest_over, starts, starts + 8, starts % 7, 200)
    assert_same_both_ways(passages._kept, rows, random.random(200) < 0.1, lengths, line_starts, offsets)


def test_posteriors_are_alike():
    scores = np.random.default_rng(0).normal(0, 300, (50, 27)) / np.arange(1, 51)[:, None]
    scores[0, :3] = scores[1] = -np.inf
    assert_same_both_ways(probability._normalise, scores, np.zeros(50), np.zeros(50))


def test_a_kernel_is_pickled_by_name():
    assert pickle.loads(pickle.dumps(terms._weigh)) is terms._weigh
