"""The blend against a plain version for one machine, with dense arrays and SciPy's optimisers."""

from dataclasses import replace

import numpy as np
import pytest
import toy
from scipy.optimize import brentq, minimize
from scipy.special import expit, log_softmax, softmax

from softcount.methods.classification import problem as problems
from softcount.methods.classification.auto import blend, links, self_training, stacking
from softcount.methods.classification.auto.blend import Blend
from softcount.methods.classification.auto.candidates import Candidates, FromCorpus, FromLabels, from_totals
from softcount.methods.classification.auto.links import Sigmoid, Softmax, with_rest
from softcount.methods.classification.class_mix import MixEstimate, MixSource
from softcount.methods.classification.cross_validation import Split
from softcount.methods.rounds import Loop
from softcount.models.classification.centroids import Centroids
from softcount.models.classification.kernel_ridge import KernelRidge
from softcount.models.classification.linear import MARGIN_NATS
from softcount.models.rows import Examples

PROBLEM, KNOWN, LABELS, CORPUS = toy.problem(labelled=24, unlabelled=400)
KNOWN, CORPUS = KNOWN.toarray(), CORPUS.toarray()
MIX, VARIANCE, PRIORS = np.array([0.45, 0.3, 0.25]), 0.05, np.array([0.4, 0.6])
CANDIDATES = Candidates(
    (FromLabels("ridge", toy.WORDS, KernelRidge(np.full(90, VARIANCE, np.float32), balance=0), PRIORS[0]),),
    (FromCorpus("centroids", toy.WORDS, lambda *given: from_totals(Centroids(CORPUS.mean(0)), *given), PRIORS[1]),),
)


class OneClass:
    link, targets = Softmax(MixEstimate(MIX, MixSource.LABELLED)), np.eye(3)[LABELS]

    def standard(self, scores):
        return scores.mean(axis=0), (
            scores - scores.mean(axis=0) - (scores - scores.mean(axis=0)).mean(1)[:, None]
        ).std()

    def chance(self, present):
        return np.log(present.sum(axis=0) + 0.5)

    def loss(self, scores, present):
        return -np.sum(present * log_softmax(scores, axis=1))

    def held(self, scores):
        for _ in range(200):
            scores = scores + np.log(MIX / softmax(scores, axis=1).mean(axis=0))
        return scores

    def soft_labels(self, scores):
        wanted, centred = links.SOFT_CONFIDENCE + (1 - links.SOFT_CONFIDENCE) / 3, scores - scores.mean(axis=0)
        factor = brentq(lambda factor: softmax(factor * centred, axis=1).max(axis=1).mean() - wanted, 0, 100)
        return softmax(self.held(factor * scores), axis=1)

    def finished(self, scores):
        return softmax(self.held(scores) - links.RARE_FAVOUR * np.log(MIX), axis=1)

    def probabilities(self, scores):
        return softmax(scores, axis=1)


class AnyLabels:
    """Each row has its class, and every other row has the next class too."""

    present = np.eye(3)[LABELS] + np.eye(3)[(LABELS + 1) % 3] * (np.arange(24) % 2)[:, None]
    link, targets = Sigmoid(present.mean(axis=0)), with_rest(present)

    def standard(self, scores):
        return scores.mean(), scores.std()

    def chance(self, present):
        return np.zeros(1)  # the log-odds of the labels' mean rate, which is a half

    def loss(self, scores, present):
        return -np.sum(np.log(np.where(present > 0, expit(scores), expit(-scores))))

    def soft_labels(self, scores):
        return expit(scores + brentq(lambda bias: expit(scores + bias).mean() - 0.5, -50, 50))

    def finished(self, scores):
        return expit(scores - scores.mean())

    probabilities = expit


def plain_scores(plain, training, corpus, soft_labels):
    """A function that gives each candidate's scores for some rows."""
    known, targets = KNOWN[training], plain.targets[training]
    wanted = MARGIN_NATS * (targets[:, :3] - 1 / targets.shape[1])
    duals = np.linalg.solve(VARIANCE * known @ known.T + 1 + np.eye(len(known)), wanted)

    def scores(rows):
        each = [(VARIANCE * rows @ known.T + 1) @ duals]
        if soft_labels is not None:
            centre, own = CORPUS.mean(axis=0), self_training.LABELLED_WEIGHT * targets[:, :3]
            means = (corpus - centre).T @ soft_labels + (known - centre).T @ own
            each.append((rows - centre) @ (means / np.linalg.norm(means, axis=0)))
        return each

    return scores


def plain_stacking(plain, scores, present):
    usual, chance = (
        stacking.USUAL_SHARPNESS * PRIORS[: len(scores)] / PRIORS[: len(scores)].sum(),
        plain.chance(present),
    )

    def loss(point):
        sharpness, own, bias = np.split(point, [1, 1 + len(usual)])
        prior = (
            sharpness / stacking.SHARPNESS_DEVIATION,
            own / stacking.WEIGHT_DEVIATION,
            bias / stacking.BIAS_DEVIATION,
        )
        blended = np.tensordot(usual * np.exp(sharpness + own), scores, 1) + chance + bias
        return plain.loss(blended, present) + np.sum(np.concatenate(prior) ** 2) / 2

    point = minimize(loss, np.zeros(1 + len(usual) + len(chance))).x
    return usual * np.exp(point[0] + point[1 : 1 + len(usual)])


def plain_auto(plain, folds, rounds):
    """Each round's weights, and the last model's probabilities. The fit on all the rows is one more fold."""
    parts = np.arange(len(CORPUS)) % 4
    fits = [(folds != fold, CORPUS[parts != fold]) for fold in range(4)] + [(folds >= 0, CORPUS)]
    soft_labels, weights = [None] * len(fits), []
    for _ in range(rounds + 1):
        models = [plain_scores(plain, *fit, soft) for fit, soft in zip(fits, soft_labels, strict=True)]
        held_out = np.zeros((len(models[0](KNOWN)), len(KNOWN), 3))
        for fold, model in enumerate(models[:4]):
            for at, (own, unseen) in enumerate(zip(model(KNOWN), model(CORPUS[parts == fold]), strict=True)):
                centre, unit = plain.standard(unseen)
                held_out[at, folds == fold] = (own[folds == fold] - centre) / unit
        weights.append(plain_stacking(plain, held_out, plain.targets[:, :3]))
        blends = [
            sum(weight * one / plain.standard(one)[1] for weight, one in zip(weights[-1], model(corpus), strict=True))
            for model, (_, corpus) in zip(models, fits, strict=True)
        ]
        soft_labels = list(map(plain.soft_labels, blends))
    return weights, plain.finished(blends[-1])


@pytest.mark.parametrize("plain", [OneClass(), AnyLabels()], ids=["softmax", "sigmoid"])
def test_it_matches_the_plain_version(plain):
    labelled, folds = Examples(PROBLEM.labelled.rows, plain.targets), np.arange(24) // 6
    problem, ours = replace(PROBLEM, labelled=labelled), Blend(CANDIDATES, plain.link)
    splits = [Split(labelled.take(folds != fold), labelled.take(folds == fold)) for fold in range(4)]
    trial = ours.trial(problem, splits, Loop(2))
    model = ours.train(problem, trial.weights, Loop(2)).model

    weights, probabilities = plain_auto(plain, folds, rounds=2)
    np.testing.assert_allclose(np.concatenate(trial.weights), np.concatenate(weights), rtol=0.02)
    np.testing.assert_allclose(plain.probabilities(model.scores(PROBLEM.sample)), probabilities, atol=0.01)


def scores(problem):
    ours = Blend(CANDIDATES, OneClass.link)
    return ours.train(problem, ours.untested_weights, Loop(2)).model.scores(PROBLEM.sample)


def test_the_clients_threads_give_the_same_model(monkeypatch):
    usual = scores(PROBLEM)
    monkeypatch.setattr(problems, "THREADED_CELLS", 0)
    np.testing.assert_allclose(scores(PROBLEM), usual, atol=0.01)


def test_a_large_corpus_is_read_for_its_part_and_once_more_in_full(monkeypatch):
    monkeypatch.setattr(blend, "CLIENT_VALUES", 2000)
    labelled_rows, after_round = [], blend.Models.after_round

    def counted(models, labeller, corpus, sample):
        labelled_rows.append(corpus.sum("count", len))
        return after_round(models, labeller, corpus, sample)

    monkeypatch.setattr(blend.Models, "after_round", counted)
    scores(replace(PROBLEM, sample=PROBLEM.sample.thinned(60)))
    first, second, last = labelled_rows
    assert last == 400
    assert first == second == pytest.approx(2000 / 12.7, rel=0.25)
