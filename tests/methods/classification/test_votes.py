from dataclasses import replace

import numpy as np
import pytest

from softcount.methods.classification.auto.links import with_rest
from softcount.methods.classification.auto.unasked import UNASKED, completed
from softcount.methods.classification.cross_validation import folds_of
from softcount.methods.classification.problem import ViewLearner
from softcount.methods.classification.votes import fit_sources, with_witness
from softcount.models.classification.dawid_skene import DawidSkene, Votes
from softcount.models.classification.linear import Ridge
from softcount.models.classification.lone_source import LoneSource
from softcount.models.rows import Examples, Rows, View

ROWS, CLASSES = 600, 3
TRUTH = np.arange(ROWS) % CLASSES
UNKNOWN = np.full(ROWS, -1)
LEARNER = ViewLearner(Ridge(), View(("x",)))
POINTS = Rows(
    np.arange(ROWS),
    {"x": (2 * np.eye(CLASSES)[TRUTH] + np.random.default_rng(1).normal(size=(ROWS, CLASSES))).astype(np.float32)},
)


def said_by(*accuracies):
    random = np.random.default_rng(0)
    slips = (accuracies < random.random((len(accuracies), ROWS)).T).T * random.integers(
        1, CLASSES, (len(accuracies), ROWS)
    )
    return (TRUTH + slips) % CLASSES


def crowd(said, known=UNKNOWN):
    sources, rows = np.indices(said.shape)
    return Votes.of(rows.ravel(), sources.ravel(), said.ravel(), known, CLASSES)


def right(posteriors):
    return np.mean(posteriors.argmax(axis=1) == TRUTH)


def test_accuracies_are_found_and_beat_a_majority_and_a_witness_adds_to_that():
    said = said_by(0.9, 0.6, 0.5, 0.35)
    votes = crowd(said)
    model, heard = fit_sources(votes), with_witness(votes, Examples.of(POINTS, said[0], CLASSES), LEARNER, 0)
    assert model.accuracies == pytest.approx((said == TRUTH).mean(axis=1), abs=0.07)
    assert right(votes.tallies()) + 0.05 < right(model.posteriors(votes)) < right(fit_sources(heard).posteriors(heard))


def test_a_witness_has_not_learned_the_votes_on_its_row():
    """Each row has a feature of its own, by which a model that had seen it would repeat its random vote."""
    said = said_by(1 / 3)
    examples = Examples.of(Rows(np.arange(ROWS), {"x": np.eye(ROWS, dtype=np.float32)}), said[0], CLASSES)
    assert np.mean(with_witness(crowd(said), examples, LEARNER, 0).opinions.argmax(axis=1) == said[0]) < 0.4


def test_a_rules_silence_is_evidence():
    """The first rule fires on everything, and two others on most rows of their own classes."""
    fired = [np.arange(ROWS), *(np.flatnonzero((c == TRUTH) & (np.arange(ROWS) % 10 > 0)) for c in (1, 2))]
    sources = np.repeat(range(3), list(map(len, fired)))
    votes = Votes.of(np.concatenate(fired), sources, sources, UNKNOWN, CLASSES)
    model, textbook = fit_sources(votes), replace(votes, may_be_rules=False)
    assert right(model.posteriors(votes)) > 0.9
    assert model.accuracies[0] < 0.6 < model.accuracies[1:].min()
    assert model.silence[1] < model.silence[0]
    assert not fit_sources(textbook).silence.any()


def test_a_settled_row_keeps_its_class_against_every_vote():
    known = np.where(np.arange(ROWS) == 0, 2, -1)
    votes = crowd(said_by(1, 1, 1), known)
    assert fit_sources(votes).posteriors(votes)[0].tolist() == [0, 0, 1]


def test_a_source_is_judged_by_check_rows_and_not_by_corrections():
    said = said_by(0.7)
    checked = replace(crowd(said, np.where(np.arange(ROWS) < 200, TRUTH, -1)), checked=True)
    assert fit_sources(checked).accuracies == pytest.approx([np.mean(said[0, :200] == TRUTH[:200])], abs=0.01)
    assert not crowd(said, np.where(said[0] != TRUTH, TRUTH, -1)).telling.any()


def test_a_lone_source_is_the_same_model():
    said, opinions = said_by(0.8), POINTS.matrices["x"].astype(float)
    evidence = np.log(np.where(np.eye(CLASSES), 0.8, 0.1))
    general = DawidSkene(np.zeros(CLASSES), evidence, np.zeros(CLASSES), 1.5, np.array([0.8]))
    votes, lone = replace(crowd(said), opinions=opinions), LoneSource(0.2, np.array([1.5]))
    assert lone.log_likelihood(opinions[None], said[0]) == pytest.approx(general.expect(votes).log_likelihood)
    assert 1 - lone.chances_wrong(opinions[None], said[0]) == pytest.approx(
        general.posteriors(votes)[np.arange(ROWS), said[0]]
    )


def test_held_out_rows_have_the_targets_that_they_were_given():
    given = np.eye(CLASSES)[said_by(0.5)[0]]
    split = folds_of(replace(Examples.of(POINTS, TRUTH, CLASSES), as_given=given), 3, 0)[0]
    assert np.array_equal(split.held_out.targets, given[split.held_out.rows.numbers])
    assert np.array_equal(split.training.labels, TRUTH[split.training.rows.numbers])


def test_a_label_that_was_not_asked_about_is_inferred_and_the_answers_stay():
    present, asked = np.eye(CLASSES)[TRUTH], np.random.default_rng(0).random((ROWS, CLASSES)) < 0.3
    labelled = Examples(POINTS, with_rest(present * asked), as_given=with_rest(np.where(asked, present, UNASKED)))
    filled = completed(labelled, LEARNER.view).targets[:, :-1]
    assert np.array_equal(filled[asked], present[asked])
    assert np.mean((filled[~asked] > 0.5) == present[~asked]) > 0.85
