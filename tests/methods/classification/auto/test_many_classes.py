"""The blend with many classes, whose rounds run on a part of the corpus in the client's threads, and its hedge."""

from dataclasses import replace

import numpy as np
import pytest
import toy

from softcount.methods.classification import problem as problems
from softcount.methods.classification.auto import blend, candidates, hedge
from softcount.methods.classification.mix_estimate import MixEstimate, MixSource
from softcount.methods.rounds import Loop
from softcount.models.classification.kernel_ridge import KernelRidge

PROBLEM = toy.problem(unlabelled=400)[0]


def built(problem, folds):
    ridge = KernelRidge(np.full(90, 0.05, np.float32))
    basis = np.linalg.svd(toy.WORDS.of(PROBLEM.sample).toarray())[2][:8].T.astype(np.float32)
    found = candidates.of_baseline(problems.ViewLearner(ridge, toy.WORDS))
    found += candidates.of_terms(toy.WORDS, ridge, basis, 0.03, problem.sample, problem.labelled)
    return blend.Auto(found, MixEstimate(np.full(3, 1 / 3), MixSource.STATED), folds)


def scores(problem, folds):
    return built(problem, folds)(problem, Loop(2)).model.scores(PROBLEM.sample)


def test_a_small_corpus_gives_the_same_model_in_the_clients_threads(monkeypatch):
    usual = scores(PROBLEM, folds=3)
    monkeypatch.setattr(blend, "MANY_CLASSES", 0)
    monkeypatch.setattr(problems, "THREADED_CELLS", 0)
    np.testing.assert_allclose(scores(PROBLEM, folds=3), usual, atol=0.01)


def test_a_large_corpus_is_read_for_its_part_and_once_more_in_full(monkeypatch):
    monkeypatch.setattr(blend, "MANY_CLASSES", 0)
    monkeypatch.setattr(blend, "CLIENT_VALUES", 2000)
    labelled_rows, refit = [], blend.Models.refitted

    def refitted(models, labeller, corpus):
        labelled_rows.append(corpus.sum("count", len))
        return refit(models, labeller, corpus)

    monkeypatch.setattr(blend.Models, "refitted", refitted)
    scores(replace(PROBLEM, sample=PROBLEM.sample.thinned(60)), folds=0)
    start, first, second, last = labelled_rows
    assert (start, last) == (60, 400)
    assert first == second == pytest.approx(2000 / 12.7, rel=0.25)


def test_the_hedge_scores_no_more_of_the_corpus_than_its_cells_allow(monkeypatch):
    monkeypatch.setattr(hedge, "SAMPLE_CELLS", 300)
    found, standardised = [], hedge.standardised

    def recorded(scores):
        found.append(standardised(scores))
        return found[-1]

    monkeypatch.setattr(hedge, "standardised", recorded)
    auto = built(PROBLEM, folds=2)
    hedge.Hedged(auto, auto)(PROBLEM, Loop(1))
    assert [one.corpus.shape for one in found] == [(2, 100, 3)]


def test_a_hedge_of_the_baseline_reports_the_rounds_of_the_words(monkeypatch):
    verdicts = iter([False, True, True])  # of the whole blend, of the words' blend, and of the two together
    monkeypatch.setattr(blend.Auto, "is_worth_using", lambda *_: next(verdicts))
    auto = built(PROBLEM, folds=2)
    hedged = hedge.Hedged(auto, auto)(PROBLEM, Loop(1))
    assert (len(hedged.history), hedged.stop_reason) == (1, "round limit")
