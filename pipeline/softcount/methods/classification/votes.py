"""Weighing several sources' votes by EM, with a classifier as one more witness."""

from dataclasses import replace

import numpy as np

from softcount.arrays import Floats
from softcount.engine.shards import Shards
from softcount.methods.classification.class_mix import spread
from softcount.methods.classification.cross_validation import deal
from softcount.methods.classification.problem import Supervised, ViewLearner, for_each
from softcount.methods.em import expectation_maximisation
from softcount.methods.rounds import Loop
from softcount.models.classification.dawid_skene import DawidSkene, VoteCounts, Votes
from softcount.models.rows import Examples

ROUNDS = 30
WITNESS_FOLDS = 4


def fit_sources(votes: Votes) -> DawidSkene:
    def maximise(model: DawidSkene, counts: VoteCounts) -> DawidSkene:
        return model.maximise(votes, counts)

    return expectation_maximisation(Shards.here(votes), lambda: DawidSkene.start(votes), maximise, Loop(ROUNDS)).model


def with_witness(votes: Votes, labelled: Examples, learner: ViewLearner, seed: int) -> Votes:
    """The votes on the `labelled` rows, and the opinion of a classifier that has learned from none of a row's own.

    It learns from the other rows' plain votes. Their posteriors would not do, since this row's votes shape those.
    """
    tallies = votes.tallies()
    examples = replace(labelled, targets=labelled.weights[:, None] * tallies / tallies.sum(axis=1).mean())
    folds = deal(examples, WITNESS_FOLDS, seed)
    opinions: Floats = np.zeros(votes.opinions.shape)

    def testify(fold: int) -> None:
        scores = Supervised(learner).fit(examples.take(folds != fold)).scores(examples.rows.take(folds == fold))
        opinions[folds == fold] = scores

    for_each(np.unique(folds[folds >= 0]), testify, examples.targets)
    heard = (folds >= 0) & labelled.rows.only(learner.view.names).filled
    if not heard.any():
        return votes
    # How common each class is belongs to the model, and would otherwise count twice.
    centred = opinions - opinions[heard].mean(axis=0)
    return replace(votes, opinions=heard[:, None] * centred / spread(opinions[heard]))
