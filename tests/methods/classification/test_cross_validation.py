from dataclasses import dataclass, replace

import numpy as np
import pytest
import toy

from softcount.methods.classification.cross_validation import cross_validate, deal, folds_of
from softcount.methods.rounds import Loop, Outcome
from softcount.models.rows import Examples, Rows


def examples(seed):
    """Long-tailed labels, some rows repeated, and a few seed words."""
    random = np.random.default_rng(seed)
    groups = random.integers(50, size=80)
    labels = np.unique(np.minimum(random.geometric(0.4, 50), 7)[groups], return_inverse=True)[1]
    plain = Examples.of(Rows(np.arange(80), {}), labels, labels.max() + 1)
    return replace(plain, groups=groups, seeds=np.arange(80) >= 77)


@pytest.mark.parametrize("seed", range(10))
def test_a_fold_never_trains_on_a_held_out_row_or_its_repeats(seed):
    labelled = examples(seed)
    splits = folds_of(labelled, 4, seed)
    for split in splits:
        assert not np.isin(split.held_out.groups, split.training.groups).any()
        assert not split.held_out.is_seed.any()
        assert set(split.training.labels) == set(labelled.labels)
    scored = np.concatenate([split.held_out.groups for split in splits])
    assert sorted(scored) == sorted(set(labelled.groups[deal(labelled, 4, seed) >= 0]))


def test_equal_classes_stay_equal_in_every_fold():
    for split in folds_of(toy.problem(labelled=15)[0].labelled, 4, 0):
        assert len(set(np.bincount(split.training.labels))) == 1


def test_repeats_count_once_together():
    labelled = examples(0)
    np.testing.assert_allclose(np.bincount(labelled.groups, labelled.counted_once().weights)[labelled.groups], 1)


@dataclass(frozen=True)
class Memory:
    """Knows the labels of the rows that it was trained on, and nothing else."""

    labelled: Examples

    def scores(self, rows):
        return (rows.numbers[:, None] == self.labelled.rows.numbers) @ self.labelled.targets


def test_a_method_is_given_none_of_the_labels_that_score_it():
    problem = toy.problem(labelled=24)[0]
    splits = folds_of(problem.labelled, 4, 0)
    held_out = cross_validate(lambda fold, loop: Outcome(Memory(fold.labelled), (), ""), problem, Loop(1), splits)
    assert held_out.scores.shape == (24, 3)
    assert not held_out.scores.any()
