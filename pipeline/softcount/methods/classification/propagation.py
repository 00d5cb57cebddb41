"""Label propagation (Zhou et al. 2004): labels spread along a graph of nearest neighbours.

On a small corpus every row is a node. On a large one the nodes are a few anchors, and two are linked by all the
rows that lie near both (Liu et al. 2010). Either way, a row is classified by the vote of its nearest nodes.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Matrix
from softcount.methods.classification.problem import Problem, draw
from softcount.methods.classification.setup import Setup
from softcount.methods.rounds import Loop, Outcome, Record, iterate
from softcount.models.classification.row_scorers import RowScorer
from softcount.models.neighbours.graph import memberships, neighbour_graph, normalised, settled
from softcount.models.neighbours.knn import Knn, Neighbours
from softcount.models.rows import Rows, View, stacked

EXACT_ROWS = 15_000  # up to which every row is a node. Finding the links takes time in their square
ANCHORS = 2000  # More follow the corpus's shape more closely, and every row is compared with them all.
K_MEANS_STEPS = 2  # that move the anchors from random rows to typical ones
ROUND_STEPS = 50  # of propagation, between checkpoints


@dataclass(frozen=True)
class Graph:
    nodes: Matrix
    links: Matrix  # (nodes, nodes)
    seeds: Floats  # (nodes, classes): the labels that start from each
    rows: Floats  # (nodes,): how many unlabelled rows each stands for


@dataclass(frozen=True)
class LabelPropagation:
    """Iterates F = alpha S F + Y towards (I - alpha S)^-1 Y.

    Conjugate gradients would take fewer steps, but far from any label F is smaller than their error. These sums have
    no negative term, so they are precise everywhere, and exactly zero where no label has come.
    """

    view: View
    knn: Knn
    alpha: float = 0.95  # the share of a label that passes along each further link
    anchors: int | None = None  # by default, none up to EXACT_ROWS rows

    def __call__(self, problem: Problem, loop: Loop) -> Outcome[RowScorer]:
        small = len(problem.labelled) + problem.size <= (self.anchors or EXACT_ROWS)
        graph = self._whole(problem) if small else self._anchored(problem)
        passing = self.alpha * normalised(graph.links)

        def step(mass: Floats, round: int) -> tuple[Floats, Record]:
            before = _shares(mass)
            for _ in range(ROUND_STEPS):
                mass = passing @ mass + graph.seeds
            unreached = int(graph.rows[~mass.any(axis=1)].sum().round())
            change = float(np.abs(_shares(mass) - before).max())
            return mass, {"change": change, "nodes": len(mass), "unreached": unreached}

        outcome = iterate(lambda: graph.seeds, step, loop)
        scorer = Neighbours(self.knn, graph.nodes, _shares(outcome.model))
        return Outcome(problem.view_scorer(self.view, scorer), outcome.history, outcome.stop_reason)

    def _whole(self, problem: Problem) -> Graph:
        targets = problem.labelled.targets
        nodes = stacked([self._points(problem.labelled.rows), self._points(draw(problem.corpus, 1))])
        seeds = np.vstack([targets, np.zeros((problem.size, targets.shape[1]))])
        rows = np.repeat([0.0, 1.0], [len(targets), problem.size])
        return Graph(nodes, neighbour_graph(nodes, self.knn.k), seeds, rows)

    def _anchored(self, problem: Problem) -> Graph:
        labelled = self._points(problem.labelled.rows)
        choice = stacked([self._points(problem.sample), labelled])
        anchors = choice[np.random.default_rng(problem.seed).permutation(choice.shape[0])[: self.anchors or ANCHORS]]
        for _ in range(0 if sparse.issparse(anchors) else K_MEANS_STEPS):  # means of sparse rows would be dense
            anchors = settled(anchors, choice)
        links = problem.corpus.map(self._points).sum("link", _links, anchors, self.knn.k)
        known = memberships(labelled, anchors, self.knn.k)
        return Graph(anchors, links + known.T @ known, known.T @ problem.labelled.targets, links.sum(axis=1))

    def _points(self, rows: Rows) -> Matrix:
        return self.knn.points(self.view.of(rows))


def _links(points: Matrix, anchors: Matrix, k: int) -> Matrix:
    shared = memberships(points, anchors, k)
    return shared.T @ shared


def _shares(mass: Floats) -> Floats:
    totals = mass.sum(axis=1, keepdims=True)
    return np.asarray(mass / np.where(totals > 0, totals, 1))


def build(setup: Setup) -> LabelPropagation:
    options = setup.options
    return LabelPropagation(setup.view, Knn(options.k, options.metric), options.alpha, options.anchors)
