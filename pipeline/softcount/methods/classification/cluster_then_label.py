"""Cluster the labelled and unlabelled rows together, and give each cluster its labelled members' majority."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from softcount.methods.classification.problem import Problem, ViewLearner
from softcount.methods.classification.setup import Setup
from softcount.methods.rounds import Loop, Outcome
from softcount.methods.unsupervised.clustering import Points, Restarted
from softcount.models.classification.row_scorers import RowScorer, ViewScorer
from softcount.models.clustering.clusterer import LabelledClusters
from softcount.models.clustering.multinomials import Multinomials
from softcount.models.clustering.starts import spread_out
from softcount.models.probability import softmax


@dataclass(frozen=True)
class ClusterThenLabel:
    """The `baseline` has half a vote in each cluster: it breaks ties, and names a cluster with no labelled member."""

    clustering: Restarted
    clusters: int
    baseline: ViewLearner

    def __call__(self, problem: Problem, loop: Loop) -> Outcome[RowScorer]:
        view, labelled = self.baseline.view, problem.labelled.take(problem.labelled.rows.filled)
        known, sample = view.of(labelled.rows), view.of(problem.sample)
        outcome = self.clustering(Points(problem.corpus.map(view.of), problem.size, sample), self.clusters, loop, known)

        votes, opinions = np.zeros((self.clusters, labelled.classes)), np.full((self.clusters, labelled.classes), 1e-9)
        np.add.at(votes, outcome.model.assign(known), labelled.targets)
        baseline = problem.train(self.baseline)
        for rows, matrix in ((labelled.rows, known), (problem.sample, sample)):
            np.add.at(opinions, outcome.model.assign(matrix), softmax(baseline.scores(rows)))
        votes += labelled.weights.min() / 2 * opinions / opinions.sum(axis=1, keepdims=True)
        scorer = LabelledClusters(outcome.model, np.log(votes / votes.sum(axis=1, keepdims=True)))
        return Outcome(ViewScorer(view, scorer), outcome.history, outcome.stop_reason)


def build(setup: Setup) -> ClusterThenLabel:
    clusters = setup.options.clusters or 2 * setup.labelled.classes
    first = partial(Multinomials.at_random, setup.options.smoothing) if setup.has_counts(setup.view) else spread_out
    return ClusterThenLabel(Restarted(first, restarts=2, seed=setup.seed), clusters, setup.baseline)
