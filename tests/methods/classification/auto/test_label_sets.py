import numpy as np

from softcount.methods.classification.auto.label_sets import label_set_folds
from softcount.methods.classification.auto.links import with_rest
from softcount.models.rows import Examples, Rows


def test_repeats_share_a_fold_and_are_held_out_once():
    labelled = Examples(Rows(np.arange(24), {}), with_rest(np.eye(3)[np.arange(24) % 3]), groups=np.arange(24) % 12)
    folds = label_set_folds(labelled, 4, seed=0)
    assert sorted(np.concatenate([fold.held_out.rows.numbers for fold in folds])) == list(range(12))
    for fold in folds:
        assert not set(fold.held_out.rows.numbers % 12) & set(fold.training.rows.numbers % 12)
        assert fold.held_out.targets.sum(axis=0).tolist() == [1, 1, 1, 0]


def test_few_rows_get_fewer_folds():
    labelled = Examples(Rows(np.arange(13), {}), with_rest(np.eye(3)[np.arange(13) % 3]))
    assert [len(label_set_folds(labelled.take(np.arange(rows)), 10, seed=0)) for rows in (7, 8, 13)] == [0, 4, 6]
