import numpy as np
import pytest

from softcount.evaluation.promises import HeldOutAnswers, plan_for


def answers(*classes):
    """Each class is given as its rows and its mistakes. Its rows are equally sure, so all are accepted or none."""
    predicted = np.repeat(np.arange(len(classes)), [rows for rows, _ in classes])
    right = np.concatenate([np.arange(rows) >= wrong for rows, wrong in classes])
    return HeldOutAnswers(predicted, np.ones(len(right)), right, np.ones(len(right)), np.arange(len(right)))


def accepted(plan):
    return [part.accepted for part in plan.parts]


def test_a_named_class_cannot_hide_among_the_others():
    given = answers((30, 20), (900, 9))
    assert accepted(plan_for(given, 2, 0.9, {})) == [930]
    assert accepted(plan_for(given, 2, 0.9, {0: 0.9})) == [0, 900]


def test_promises_share_the_risk():
    given = answers((25, 0), (25, 0))
    assert accepted(plan_for(given, 2, None, {0: 0.9})) == [25]
    plan = plan_for(given, 2, None, {0: 0.9, 1: 0.9})
    assert accepted(plan) == [0, 0]
    assert sum(part.risk for part in plan.parts) == pytest.approx(0.1)


def test_a_class_gets_less_than_the_overall_precision_only_if_the_others_make_up_for_it():
    assert accepted(plan_for(answers((200, 40), (800, 8)), 2, 0.9, {0: 0.7})) == [200, 800]
    assert accepted(plan_for(answers((200, 40), (800, 56)), 2, 0.9, {0: 0.7})) == [0, 800]
    assert accepted(plan_for(answers((200, 40), (800, 8)), 2, 0.9, {0: 0.7, 1: 0.7})) == [0, 800]


def test_rows_that_the_held_out_ones_lack_count_against_their_own_class():
    def ceiling(classes, thresholds):
        return np.full(len(thresholds), 0.8 if classes[0] else 1.0)

    assert accepted(plan_for(answers((200, 0), (200, 0)), 2, 0.9, {0: 0.9}, ceiling)) == [0, 200]
