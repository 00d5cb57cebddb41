import numpy as np

from softcount.engine.shards import Shards
from softcount.methods.classification.auto.candidates import candidates
from softcount.methods.classification.problem import Problem, ViewLearner
from softcount.models.classification.linear import Logistic
from softcount.models.rows import Examples, Rows, View


def test_two_sets_of_features_of_one_kind_give_candidates_of_different_names():
    view, points = View(("embedding:a/b", "embedding:a/c")), np.eye(4, dtype=np.float32)
    rows = Rows(np.arange(4), dict.fromkeys(view.names, points))
    problem = Problem.of(Examples.of(rows, np.arange(4) % 2, 2), Shards.here(rows))
    names = [one.name for one in candidates(ViewLearner(Logistic(), view), problem, 0.03)]
    assert len(set(names)) == len(names) == 6
    assert "ridge on embedding 2" in names
