"""Condensation and editing against plain versions, which take one row at a time."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from softcount.engine.shards import Shards
from softcount.methods.classification.problem import Problem, ViewLearner
from softcount.methods.prototypes.condensation import ORDER, Cnn, Scnn
from softcount.methods.prototypes.editing import Editing, KeepAll, SemiSupervisedEditing
from softcount.methods.prototypes.rule import Rule, shuffled
from softcount.methods.rounds import Loop
from softcount.models.classification.linear import Logistic, Ridge
from softcount.models.neighbours.knn import Knn
from softcount.models.rows import Examples, Rows, View

K, CLASSES, LABELLED = 3, 3, 300
VIEW = View(("x",))
RULE = Rule(VIEW, Knn(K))
STUDENTS = tuple(ViewLearner(learner, VIEW) for learner in (Knn(K), Logistic(), Ridge()))

random = np.random.default_rng(0)
TRUTH = random.integers(CLASSES, size=1000)
POINTS = (1.5 * np.eye(CLASSES, 4)[TRUTH] + random.standard_normal((1000, 4))).astype(np.float32)


def rows(numbers, form=np.asarray):
    return Rows(numbers, {"x": form(POINTS[numbers])})


def problem(shards=3, form=np.asarray, labels=TRUTH[:LABELLED], classes=CLASSES):
    parts = np.array_split(np.arange(LABELLED, len(POINTS)), shards)
    labelled = Examples.of(rows(np.arange(len(labels)), form), labels, classes)
    return Problem.of(labelled, Shards.here(*(rows(part, form) for part in parts)))


def pairs(examples):
    return list(zip(examples.rows.numbers.tolist(), examples.labels.tolist(), strict=True))


def shares(row, view_scorers):
    numbers, labels = np.array(view_scorers).T
    squares = np.sum((POINTS[numbers].astype(float) - POINTS[row]) ** 2, axis=1)
    closest = np.argsort(squares)[:K]
    votes = np.bincount(labels[closest], 1 / (squares[closest] + 1e-30), CLASSES)
    return votes / votes.sum()


def plain_cnn(offered, kept=(), doubt=0.0):
    kept = list(kept)
    for row, label in offered:
        if not kept or (vote := shares(row, kept)).argmax() != label or vote[label] < doubt:
            kept.append((row, label))
    return kept


def confident(labelled):
    """In the order of the sweep, with each row's place in it."""
    corpus = rows(np.arange(LABELLED, len(POINTS)))
    votes = sorted(zip(corpus.draws(0, ORDER), corpus.numbers.tolist(), strict=True))
    return [(place, (row, vote.argmax())) for place, row in votes if (vote := shares(row, labelled)).max() > 0.9]


@pytest.fixture
def labelled():
    return pairs(shuffled(problem().labelled, 0))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_cnn_is_harts_sweep(form, labelled):
    assert pairs(Cnn(RULE)(problem(form=form), Loop(1)).kept.examples) == plain_cnn(labelled)


def test_repeated_sweeps_end_with_every_labelled_row_right():
    given = problem()
    outcome = Cnn(RULE)(given, Loop(50, 1e-9))
    assert outcome.stop_reason == "converged"
    assert len(outcome.kept) < LABELLED
    assert np.array_equal(outcome.model.scores(given.labelled.rows).argmax(axis=1), given.labelled.labels)


@pytest.mark.parametrize("shards", [1, 4])
def test_scnn_is_sogaards_algorithm(shards, labelled):
    expected = plain_cnn(plain_cnn(labelled, doubt=0.55) + [pair for _, pair in confident(labelled)])
    kept = Scnn(RULE)(problem(shards), Loop(1)).kept
    assert len(kept.pseudo_labelled)
    assert pairs(kept.examples) == expected


@pytest.mark.parametrize("shards", [1, 4])
def test_later_stretches_offer_only_what_the_frozen_set_gets_wrong(shards, labelled):
    kept, offers, size = plain_cnn(plain_cnn(labelled, doubt=0.55)), confident(labelled), 100 / 700
    for start, stop in size * np.array([(0, 1), (1, 2), (2, 4), (4, 8)]):
        stretch = [pair for place, pair in offers if start < place <= stop]
        kept = plain_cnn(
            [(row, label) for row, label in stretch if not start or shares(row, kept).argmax() != label], kept
        )
    assert pairs(Scnn(RULE, candidates=100)(problem(shards), Loop(1)).kept.examples) == kept


def test_a_short_list_of_candidates_still_reaches_the_end_of_the_corpus():
    kept = Scnn(RULE, threshold=0, candidates=5)(problem(), Loop(1)).kept.pseudo_labelled
    assert np.histogram(kept.rows.draws(0, ORDER), 5, (0, 1))[0].min() > 10


def test_editing_drops_the_rows_that_the_others_misclassify(labelled):
    expected = {pair for pair in labelled if shares(pair[0], sorted({*labelled} - {pair})).argmax() == pair[1]}
    assert set(pairs(Editing(RULE)(problem(), Loop(1)).kept.examples)) == expected


def test_agreed_rows_help_to_edit_out_wrong_labels():
    noisy = np.where(np.arange(60) % 4, TRUTH[:60], (TRUTH[:60] + 1) % CLASSES)
    methods = Editing(RULE), SemiSupervisedEditing(RULE, STUDENTS), SemiSupervisedEditing(RULE, STUDENTS, keep=True)
    plain, helped, larger = (method(problem(labels=noisy), Loop(1)).kept for method in methods)
    clean = [np.sum(kept.labelled.labels == TRUTH[kept.labelled.rows.numbers]) for kept in (plain, helped)]
    assert clean[1] > clean[0]
    assert len(helped.pseudo_labelled) == 0 < len(larger.pseudo_labelled)


@pytest.mark.parametrize("budget", [4, 30])
@pytest.mark.parametrize("method", [Cnn, Scnn, Editing, KeepAll, lambda r: SemiSupervisedEditing(r, STUDENTS, True)])
def test_no_class_vanishes_within_a_budget(method, budget):
    labels = np.append(TRUTH[: LABELLED - 1], CLASSES)  # the last row is a class of its own
    kept = method(replace(RULE, budget=budget))(problem(labels=labels, classes=CLASSES + 1), Loop(1)).kept
    assert len(kept) == budget
    assert set(kept.examples.labels) == {0, 1, 2, 3}


def test_a_class_that_only_the_teacher_knows_is_kept_though_it_is_never_sure():
    teacher = problem().train(ViewLearner(Logistic(), VIEW))
    kept = Scnn(RULE, teacher, threshold=1.0)(problem(labels=TRUTH[:0]), Loop(1)).kept.examples
    assert sorted(kept.labels) == [0, 1, 2]
    assert np.array_equal(teacher.scores(kept.rows).argmax(axis=1), kept.labels)
