"""Cluster the labelled and unlabelled rows together, and give each cluster its labelled members' majority."""

from dataclasses import dataclass

import numpy as np

from softcount.methods.clustering import Points, Restarted
from softcount.methods.problem import Problem, Student
from softcount.methods.rounds import Loop, Outcome
from softcount.models.clustering.clusterer import LabelledClusters
from softcount.models.judges import Judge, Voter
from softcount.models.probability import softmax


@dataclass(frozen=True)
class ClusterThenLabel:
    """The `baseline` has half a vote in each cluster: it breaks ties, and names a cluster with no labelled member."""

    clustering: Restarted
    clusters: int
    baseline: Student

    def __call__(self, problem: Problem, loop: Loop) -> Outcome[Judge]:
        view, labelled = self.baseline.view, problem.labelled.take(problem.labelled.rows.filled)
        known, sample = view.of(labelled.rows), view.of(problem.sample)
        outcome = self.clustering(Points(problem.corpus.map(view.of), problem.size, sample), self.clusters, loop, known)

        votes, opinions = np.zeros((self.clusters, labelled.classes)), np.full((self.clusters, labelled.classes), 1e-9)
        np.add.at(votes, outcome.model.assign(known), labelled.targets)
        judge = problem.train(self.baseline)
        for rows, matrix in ((labelled.rows, known), (problem.sample, sample)):
            np.add.at(opinions, outcome.model.assign(matrix), softmax(judge.scores(rows)))
        votes += labelled.weights.min() / 2 * opinions / opinions.sum(axis=1, keepdims=True)
        scorer = LabelledClusters(outcome.model, np.log(votes / votes.sum(axis=1, keepdims=True)))
        return Outcome(Voter(view, scorer), outcome.history, outcome.stop_reason)
