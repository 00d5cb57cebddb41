import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse

from softcount.features.text.repeats import Originals, _minimum_hashes, _scrambled, groups_of_repeats, signatures
from softcount.features.text.tokeniser import Tokeniser


def sentences(rows, length, seed=0):
    words = np.random.default_rng(seed).integers(5000, size=(rows, length))
    return [" ".join(f"w{word}" for word in row) for row in words]


def groups(texts):
    return groups_of_repeats(pa.array(texts, pa.large_string()))


def signed(matrix):
    return signatures(sparse.csr_array(matrix), [pa.array([""] * len(matrix), pa.large_string())], Tokeniser())


def test_the_kernel_gives_the_least_hash_of_a_rows_words():
    random = np.random.default_rng(0)
    matrix = sparse.csr_array(random.random((5, 60)) < 0.3)
    factors, shifts = random.integers(1 << 32, size=(2, 6), dtype=np.uint32)
    hashes = np.array([_scrambled(word) % 2**32 for word in range(60)], np.uint32)[:, None] * factors + shifts
    expected = [hashes[row].min(axis=0) for row in matrix.toarray()]
    np.testing.assert_array_equal(_minimum_hashes(matrix.indices, matrix.indptr, factors, shifts), expected)


@pytest.mark.parametrize("shared", [5, 12, 18])
def test_signatures_agree_as_often_as_words_are_shared(shared):
    random, matrix = np.random.default_rng(shared), np.zeros((2, 200, 1000))
    for pair in range(200):
        words = random.permutation(1000)
        matrix[0, pair, words[:20]] = matrix[1, pair, words[20 - shared : 40 - shared]] = 1
    assert np.mean(signed(matrix[0]) == signed(matrix[1])) == pytest.approx(shared / (40 - shared), abs=0.03)


def test_a_prefix_or_a_change_of_case_makes_a_repeat_and_unrelated_rows_are_apart():
    texts = sentences(200, 25)
    found = groups([*texts, *(f"RT {text.upper()}" for text in texts)])
    assert len(set(found[:200])) == 200
    np.testing.assert_array_equal(found[:200], found[200:])


def test_a_short_row_must_be_repeated_exactly():
    found = groups(["block my card", "Block my card!", "unblock my card", "my card block", "", "", *sentences(9, 9)])
    assert found[0] == found[1]
    assert len(set(found[1:6])) == 5


def test_rows_that_hold_most_of_a_small_vocabulary_are_not_repeats():
    words = np.random.default_rng(0).integers(20, size=(50, 60))
    assert len(set(groups([" ".join(f"w{word}" for word in row) for row in words]))) == 50


def test_a_template_seen_in_a_sample_is_found_in_every_row_but_one():
    random = np.random.default_rng(0)
    matrix = random.random((600, 2000)) < 0.01
    matrix[::2] = np.arange(2000) < 20
    matrix[np.arange(0, 600, 2), random.integers(20, 2000, 300)] = True  # the template's slot
    numbers, all_signed = np.arange(600), signed(matrix)
    repeats = Originals.among(numbers[::15], all_signed[::15]).repeated_by(numbers, all_signed)
    assert not repeats[1::2].any()
    assert 1 <= np.sum(~repeats[::2]) <= 2
