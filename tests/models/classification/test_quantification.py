import numpy as np
import pytest
from scipy.special import softmax

from softcount.models.classification.quantification import adjusted_count, decided, random_sample

SKEWED, EVEN = np.array([0.7, 0.2, 0.1]), np.full(3, 1 / 3)


def count(mix, rows, seed, gap=2.0):
    """The mix, its covariance and the plain count, from a classifier that is timid and favours the last class."""
    random, labels = np.random.default_rng(seed), np.repeat(np.arange(3), rows)
    held_out, corpus = (
        softmax(gap * np.eye(3)[one] + random.normal(size=(len(one), 3)) + np.array([0, 0, 1]), axis=1)
        for one in (labels, random.choice(3, 3000, p=mix))
    )
    found, covariance = adjusted_count(held_out, labels, corpus, EVEN)
    return decided(found, np.bincount(labels)), covariance, corpus.mean(axis=0)


@pytest.mark.parametrize("seed", range(5))
def test_a_skew_is_found_through_a_biased_classifier(seed):
    adjusted, _, plain = count(SKEWED, 100, seed)
    assert np.abs(adjusted - SKEWED).max() < 0.08 < np.abs(plain - SKEWED).max() / 2


def test_an_even_mix_is_not_left_for_noise():
    assert np.mean([np.abs(count(EVEN, 10, seed)[0] - EVEN) for seed in range(20)]) < 0.025


def test_a_classifier_that_knows_nothing_leaves_the_labelled_mix_and_says_that_it_is_doubtful():
    blind, sighted = ([count(SKEWED, 10, seed, gap) for seed in range(20)] for gap in (0, 5))
    assert np.mean([np.abs(one[0] - EVEN) for one in blind]) < 0.05
    assert np.mean([one[1].trace() for one in blind]) > 5 * np.mean([one[1].trace() for one in sighted])


@pytest.mark.parametrize(("rows", "expected"), [([12, 10, 8], EVEN), ([70, 20, 10], SKEWED)])
def test_a_random_samples_counts_are_believed_as_far_as_they_are_beyond_chance(rows, expected):
    assert random_sample(np.array(rows)) == pytest.approx(expected, abs=0.03)


def test_a_mild_skew_is_put_down_to_chance_with_few_labels_and_believed_with_many():
    mild = np.array([0.42, 0.33, 0.25])
    assert decided(mild, np.full(3, 10.0)) == pytest.approx(EVEN, abs=0.01)
    assert decided(mild, np.full(3, 500.0)) == pytest.approx(mild, abs=0.01)


def test_evening_out_a_random_sample_hardly_enlarges_a_rare_class():
    counts = np.array([46, 45, 44, 32, 30, 3])
    assert random_sample(counts)[-1] < 1.3 * 3 / counts.sum()


def test_a_few_random_rows_hardly_move_the_shares_of_many_classes():
    counts, even = np.bincount([0, 0, 0, 1, 1, 2, 2, 3, 4, 5, 6, 7, 8], minlength=77), np.full(77, 1 / 77)
    assert random_sample(counts, even).max() < 1.5 * even[0]
    assert random_sample(30 * counts, even).max() > 15 * even[0]
