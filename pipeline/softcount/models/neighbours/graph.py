"""Sparse graphs of nearest neighbours, as symmetric matrices of link weights."""

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Ints, Matrix
from softcount.models.neighbours.nearest import k_nearest, squared_lengths


def neighbour_graph(points: Matrix, k: int) -> Matrix:
    """Link each point to its k nearest neighbours. A mutual link has weight 2, and any other 1."""
    found = k_nearest(points, points, k, leave_out=True)
    choices = _matrix(found, np.ones(found.shape), points.shape[0])
    return choices + choices.T


def memberships(points: Matrix, anchors: Matrix, k: int) -> Matrix:
    """(points, anchors): each point shared equally among its k nearest anchors."""
    found = k_nearest(points, anchors, k)
    return _matrix(found, np.full(found.shape, 1 / min(k, anchors.shape[0])), anchors.shape[0])


def settled(anchors: Floats, points: Floats) -> Floats:
    """Move the anchors by one step of k-means.

    Each mean is rescaled to its members' length, or else the shortest mean would be nearest to every row.
    """
    members = memberships(points, anchors, 1).T
    sums, counts = members @ points, members.sum(axis=1)
    used = sums.any(axis=1)
    scales = np.sqrt((members @ squared_lengths(points))[used] / counts[used] / squared_lengths(sums[used]))
    moved = anchors.copy()
    moved[used] = sums[used] * scales[:, None]
    return moved


def normalised(links: Matrix) -> Matrix:
    """D^-1/2 W D^-1/2, without the links of nodes to themselves."""
    links = links - sparse.diags_array(links.diagonal())
    degrees = links.sum(axis=1)
    scales = sparse.diags_array(1 / np.sqrt(np.where(degrees > 0, degrees, 1)))
    return sparse.csr_array(scales @ links @ scales)


def _matrix(found: Ints, weights: Floats, width: int) -> Matrix:
    rows, places = np.nonzero(found >= 0)
    return sparse.csr_array((weights[rows, places], (rows, found[rows, places])), (len(found), width))
