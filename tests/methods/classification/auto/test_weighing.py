import numpy as np
import pytest

from softcount.methods.classification.auto.weighing import Candidate, weigh
from softcount.methods.classification.validation.calibration import fit_sharpness
from softcount.methods.classification.validation.cross_validation import Fold, Validation
from softcount.models.probability import softmax

EVEN = np.full(2, 0.5)
CANDIDATES = [Candidate("baseline", None, 0.1, 0.6), Candidate("mild", None, 0.4, 1.4), Candidate("bold", None, 0.5, 3)]


def scores(labels, gap, random):
    """Exact log-odds: the classes are Gaussians `gap` apart."""
    seen = gap * (labels - 0.5) + random.normal(size=len(labels))
    return np.column_stack([np.zeros(len(labels)), max(gap, 0.1) * seen])


def trial(gaps, rows=200, mix=EVEN):
    random, labels = np.random.default_rng(0), np.arange(rows) % 2
    both = labels, random.choice(2, 2000, p=mix)
    return Validation(
        (Fold(np.eye(2)[labels], *(np.stack([scores(one, gap, random) for gap in gaps]) for one in both)),)
    )


@pytest.mark.parametrize(("gaps", "best"), [((1, 2, 0), 1), ((1, 2, 4), 2), ((2, 1, 0), 0), ((0, 0, 0), 0)])
def test_the_candidate_that_knows_most_gets_the_weight_and_the_baseline_gets_a_tie(gaps, best):
    assert weigh(CANDIDATES, trial(gaps), EVEN).weights[best] > 0.9


def test_equally_good_candidates_are_blended():
    one = trial((1, 3), rows=20).folds[0]
    twins = Validation((Fold(one.targets, one.scores[[0, 1, 1]], one.corpus[[0, 1, 1]]),))
    assert weigh(CANDIDATES, twins, EVEN).weights[1:].min() > 0.2


def test_rows_from_another_domain_do_not_settle_a_close_race():
    close = trial((2.3, 2, 0))
    assert list(weigh(CANDIDATES, close, EVEN).weights) == [1, 0, 0]
    assert weigh(CANDIDATES, close, EVEN, foreign=True).weights.argmax() == 1


@pytest.mark.parametrize("mix", [EVEN, np.array([0.85, 0.15])])
def test_the_spread_makes_true_probabilities_though_the_labelled_rows_are_even(mix):
    held_out = trial((0.2, 2, 0), 1000, mix)
    verdict = weigh(CANDIDATES, held_out, mix)
    found = softmax(held_out.blended(verdict.weights, mix, verdict.spread).scores(0))
    assert np.abs(found - softmax(held_out.scores(1) + np.log(mix))).mean() < 0.04


def test_sharpness_undoes_overconfidence():
    held_out = trial((2,), 3000)
    assert fit_sharpness(50 * held_out.scores(0), held_out.right(0), np.ones(3000)) == pytest.approx(1 / 50, rel=0.15)
