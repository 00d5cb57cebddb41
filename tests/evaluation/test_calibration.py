from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from softcount.engine.shards import Shards
from softcount.evaluation.calibration import calibrate
from softcount.methods.classification.cross_validation import HeldOut
from softcount.methods.classification.problem import Problem
from softcount.models.classification.linear import Linear
from softcount.models.classification.row_scorers import ViewScorer
from softcount.models.rows import Examples, Rows, View

SCORER = ViewScorer(View(("scores",)), Linear(np.eye(3), np.zeros(3)))


def task(mix):
    """Scores that are three times too sharp, and take no account of the mix. Then the true probabilities."""
    random = np.random.default_rng(0)
    labels = random.choice(3, 4000, p=mix)
    evidence = 1.5 * (1.5 * np.eye(3)[labels] + random.normal(size=(4000, 3)))
    labelled = Examples.of(Rows(np.arange(4000), {"scores": 3 * evidence}), labels, 3)
    problem = replace(Problem.of(labelled, Shards.here(labelled.rows)), mix=np.array(mix))
    return problem, HeldOut(labelled.targets, 3 * evidence), softmax(evidence + np.log(mix), axis=1)


def test_it_finds_the_true_probabilities_of_rare_classes():
    problem, held_out, truth = task([0.85, 0.1, 0.05])
    found = calibrate(SCORER, problem, held_out).probabilities(held_out.scores)
    assert np.abs(found - truth).mean() < 0.02
    np.testing.assert_allclose(found.mean(axis=0), problem.mix, rtol=0.2)


def test_with_an_even_mix_it_is_a_temperature():
    problem, held_out, _ = task([1 / 3] * 3)
    found = calibrate(SCORER, problem, held_out)
    assert (found.factor, found.offsets) == (pytest.approx(1 / 3, rel=0.15), 0)


def test_with_nothing_held_out_the_corpus_gets_the_usual_confidence():
    problem, held_out, _ = task([1 / 3] * 3)
    found = calibrate(SCORER, problem, None, usual_confidence=0.6)
    assert found.confidence(held_out.scores).mean() == pytest.approx(0.6, abs=0.02)
