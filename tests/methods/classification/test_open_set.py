import numpy as np

from softcount.methods.classification.open_set import fit_open_set
from softcount.models.rows import Rows


def blobs(groups, seed):
    points = np.eye(12)[groups] + np.random.default_rng(seed).normal(0, 0.15, (len(groups), 12))
    return Rows(np.arange(len(groups)), {"vector": points.astype(np.float32)})


LABELS = np.arange(36) % 3


def test_a_cluster_with_no_labelled_row_has_no_class():
    groups = np.arange(1200) % 4
    found = fit_open_set(blobs(groups, 0), blobs(LABELS, 1), LABELS, ["vector"], None, 0)
    chances = found.model.chances(blobs(groups, 2))
    assert found.is_clear
    assert 0.2 < found.share < 0.33
    assert chances[groups == 3].mean() < 0.2 < 0.85 < chances[groups < 3].mean()


def test_a_skewed_corpus_with_even_labels_is_not_taken_for_an_open_one():
    groups = np.random.default_rng(0).choice(3, 1200, p=[0.8, 0.15, 0.05])
    assert fit_open_set(blobs(groups, 0), blobs(LABELS, 1), LABELS, ["vector"], None, 0) is None


def test_nor_are_the_parts_of_a_large_class_that_lie_near_the_small_ones():
    def drawn(parts, seed):
        """Parts 0 and 1 are the small classes. The others make up the large one, and each leans towards a small one."""
        rows = blobs(parts, seed)
        rows.matrices["vector"][np.arange(len(parts)), parts % 2] += np.where(parts > 3, 0.7, 0)
        return rows

    for seed in range(5):
        random = np.random.default_rng(seed)
        parts = np.where(random.random(1200) < 0.1, random.integers(2, size=1200), random.integers(2, 12, 1200))
        given = np.concatenate([np.arange(60) % 2, random.integers(2, 12, 30)])
        assert fit_open_set(drawn(parts, 0), drawn(given, 1), np.minimum(given, 2), ["vector"], None, 0) is None


def test_examples_of_no_class_may_lie_in_several_places_and_do_not_vouch_for_themselves():
    groups, given = np.arange(1200) % 6, np.append(np.arange(60) % 6, 0)
    labels = np.where(given < 3, given, -1)
    labels[-1] = -1  # It lies among the rows of the first class.
    found = fit_open_set(blobs(groups, 0), blobs(given, 1), labels, ["vector"], 0.5, 0)
    assert np.mean((found.model.chances(blobs(groups, 2)) > 0.5) == (groups < 3)) > 0.98
    assert found.held_out[-1] > 0.9
