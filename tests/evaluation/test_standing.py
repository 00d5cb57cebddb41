"""Rows are picked as `suggest` picks them from a made-up corpus, and their weights must give back its totals."""

import numpy as np
import pyarrow as pa
import pytest

from softcount.corpus.columns.column import BadRow
from softcount.evaluation.panel import Panel
from softcount.evaluation.standing import Standing
from softcount.labels.chosen import CHOSEN, CHOSEN_COLUMN, Chosen, Reason
from softcount.labels.keys import occurrences
from softcount.labels.picking import Aim, Offer, pick
from softcount.methods.classification.class_mix import MixEstimate, MixSource
from softcount.models.rows import Examples, Rows

KEYS = np.concatenate([np.arange(1, 171), np.full(20, 100), np.full(10, 3)])
LIKELIHOOD = 0.97 ** KEYS.astype(float) ** 1.2
RARE = (KEYS <= 12) | (KEYS % 40 == 0)


def labelled_in_rounds(seed):
    """Two rows of the user's own; a round that looks for the rare class; half a random sheet; and one from a pool."""
    rows, cells = [0, 60], [None, None]
    for round, (finds, filled, share) in enumerate([(True, 12, 1), (False, 6, 1), (True, 12, 0.5)], 1):
        pooled = np.random.default_rng([seed, round, 1]).random(len(KEYS)) < share
        offered = np.flatnonzero(~np.isin(KEYS, KEYS[rows]) & pooled)
        aim = Aim(Reason.LIKELY, lambda among, count: among[:count], LIKELIHOOD[offered]) if finds else None
        picks = pick(Offer(KEYS[offered], len(KEYS), round, share), 12, seed, aim)
        rows, cells = [*rows, *offered[picks.rows[:filled]]], [*cells, *picks.cells[:filled]]
    return np.array(rows), cells


def standing(rows, cells, corpus=KEYS):
    return Standing.of(Chosen.of(cells), KEYS[rows], occurrences(KEYS[rows], corpus), len(corpus))


def test_weights_are_unbiased_though_picks_take_most_of_a_rare_class():
    totals = []
    for seed in range(300):
        rows, cells = labelled_in_rounds(seed)
        assert len(set(KEYS[rows])) == len(rows)
        weights = standing(rows, cells).weights
        totals.append([weights.sum(), weights @ RARE[rows], weights @ (KEYS[rows] == 100)])
    errors = np.mean(totals, axis=0) - [len(KEYS), RARE.sum(), 21]
    assert (np.abs(errors) < 3 * np.std(totals, axis=0) / 300**0.5).all()


def test_a_sheet_may_be_sorted_or_given_twice():
    rows, cells = labelled_in_rounds(0)
    once, twice = standing(rows, cells), standing(np.append(rows[::-1], rows[:14]), cells[::-1] + cells[:14])
    assert once.checks == twice.checks == 4 + 6 + 4
    np.testing.assert_allclose(twice.weights, np.append(once.weights[::-1], np.zeros(14)))


@pytest.mark.parametrize("corpus", [KEYS + 1000, np.append(KEYS, KEYS[:20] + 1000), KEYS[20:]])
def test_check_rows_of_another_corpus_are_noticed(corpus):
    found = standing(*labelled_in_rounds(0), corpus)
    assert (found.checks, found.is_stale.sum()) == (0, 14)


def test_sheets_of_two_corpora_of_one_size_are_told_apart():
    may, june = (pick(Offer(keys, len(KEYS)), count, 0) for keys, count in [(KEYS + 1000, 30), (KEYS, 10)])
    keys = np.append(KEYS[may.rows] + 1000, KEYS[june.rows])
    found = Standing.of(Chosen.of(may.cells + june.cells), keys, occurrences(keys, KEYS), len(KEYS))
    assert found.is_check.tolist() == (~found.is_stale).tolist() == [False] * 30 + [True] * 10


def test_a_search_does_not_repeat_the_draws_of_another_sheet_of_its_round():
    offer = Offer(np.arange(5000), 5000)
    aim = Aim(Reason.LIKELY, lambda among, count: among[:count], np.linspace(0, 1, 5000))
    search = pick(offer, 60, 0, aim)
    assert len(np.intersect1d(pick(offer, 20, 0).rows, search.rows[Chosen.of(search.cells).is_check])) < 3


def test_the_class_mix_counts_a_text_once_as_learning_does():
    keys = np.append(np.arange(1, 101), np.zeros(900, int))
    picks = pick(Offer(keys, len(keys)), 40, 0)
    drawn = keys[picks.rows]
    found = Standing.of(Chosen.of(picks.cells), drawn, occurrences(drawn, keys), len(keys))
    labelled = Examples.of(Rows(drawn, {}), drawn % 2, 2)
    assert found.class_mix(labelled, MixEstimate(np.full(2, 0.5), MixSource.LABELLED)).shares[0] < 0.7


def test_an_own_sample_stands_for_the_corpus_evenly_even_if_it_was_kept_apart():
    found = standing(np.arange(5), ["check"] * 4 + [None], KEYS + 1000)
    assert found.weights.tolist() == [50, 50, 50, 50, 0]


def test_an_own_sample_has_no_more_copies_than_the_corpus_and_those_get_the_final_answer():
    found = standing(np.array([0, 1, 0, 170, 171, 172]), ["check"] * 6)
    assert found.is_check.tolist() == [True, True, False, True, True, True]
    assert Panel.of(found).answers(np.zeros(6), np.ones(6)).tolist() == [0, 0, 1, 1, 1]


def test_a_damaged_cell_is_refused():
    convert = CHOSEN_COLUMN[CHOSEN].convert
    assert convert(pa.array([" Unsure #2", "", None])).to_pylist() == ["unsure #2", None, None]
    with pytest.raises(BadRow, match="Restore the cell"):
        convert(pa.array(["check #1.2 1/0 of 5"]))
