import numpy as np
import pytest
from scipy.special import softmax

from softcount.models.classification.quantification import adjusted_count, foreign

SKEWED, EVEN = np.array([0.7, 0.2, 0.1]), np.full(3, 1 / 3)


def points(labels, random, gap=2.0):
    return gap * np.eye(3, 20)[labels] + random.normal(size=(len(labels), 20))


def count(mix, rows, seed, gap=2.0):
    """With a classifier that is timid, and favours the last class."""
    random, labels = np.random.default_rng(seed), np.repeat(np.arange(3), rows)
    both = (points(one, random, gap) for one in (labels, random.choice(3, 3000, p=mix)))
    held_out, corpus = (softmax(one[:, :3] + np.array([0, 0, 1]), axis=1) for one in both)
    return adjusted_count(held_out, labels, corpus, np.bincount(labels).astype(float)), corpus.mean(axis=0)


@pytest.mark.parametrize("seed", range(5))
def test_a_skew_is_found_through_a_biased_classifier(seed):
    adjusted, plain = count(SKEWED, 100, seed)
    assert np.abs(adjusted.mix - SKEWED).max() < 0.08 < np.abs(plain - SKEWED).max() / 2


def test_an_even_mix_is_left_for_less_noise_than_a_wide_prior_would_take():
    counts = [count(EVEN, 10, seed)[0] for seed in range(20)]
    careful, wide_prior_mix = (
        np.mean([np.abs(getattr(one, name) - EVEN) for one in counts]) for name in ("mix", "wide_prior_mix")
    )
    assert careful < min(0.02, wide_prior_mix / 2)


def test_a_classifier_that_knows_nothing_leaves_the_labelled_mix():
    assert np.mean([np.abs(count(SKEWED, 10, seed, gap=0)[0].mix - EVEN) for seed in range(20)]) < 0.05


@pytest.mark.parametrize(("rows", "expected"), [([12, 10, 8], EVEN), ([70, 20, 10], SKEWED)])
def test_unequal_counts_are_believed_only_beyond_chance(rows, expected):
    assert np.mean([count(SKEWED, rows, seed, gap=0)[0].mix for seed in range(20)], axis=0) == pytest.approx(
        expected, abs=0.03
    )


@pytest.mark.parametrize("rows", [10, 500])
def test_another_domain_is_told_from_another_mix(rows):
    random, labels = np.random.default_rng(0), np.repeat(np.arange(3), rows)
    known, corpus = points(labels, random), points(random.choice(3, 1000, p=SKEWED), random)
    assert not foreign(known, labels, corpus)
    assert foreign(known + 2 * (np.arange(20) >= 10), labels, corpus)
