"""Exact nearest neighbours, and the sweep that condenses them.

BLAS gives a lower bound on every distance, a block of rows at a time. The few pairs that could matter are then
measured one by one, so a row's neighbours do not depend on its place in a block.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from softcount.arrays import Bools, Floats, Ints, Matrix
from softcount.models.kernel import kernel, vector_kernel
from softcount.models.rows import stacked

BLOCK_PAIRS = 1 << 20
FEWEST_ROWS, SWEEP_ROWS = 64, 256  # in a block
SLACK = 1e-5  # more than single precision can lose of a squared length

Compressed = tuple[Floats, Ints, Ints]  # a sparse matrix's data, indices and indptr


class QueryBlock(NamedTuple):
    """Some queries against all the points."""

    products: Floats  # (queries, points)
    query_lengths: Floats  # squared, and a little short
    point_lengths: Floats  # the same; a point of infinite length is passed over
    queries: Floats  # with no columns if sparse: those products are summed in a fixed order, and need no second look
    points: Floats


def k_nearest(queries: Matrix, points: Matrix, k: int, leave_out: bool = False) -> Ints:
    """Each query's k nearest points, in order. Ties go to the earlier point, and spare places hold -1.

    With `leave_out`, the queries are the first of the points, and none is its own neighbour.
    """
    found = np.full((queries.shape[0], k), -1)
    for rows, block in _blocks(queries, points, leave_out):
        _search_all(block, found[rows])
    return found


def votes(queries: Matrix, points: Matrix, targets: Floats, k: int, leave_out: bool = False) -> Floats:
    """(queries, classes): each class's share of the vote, or all zeros where no neighbour has one to cast.

    Points that tie with the k-th nearest all vote. In a table of categories there can be many.
    """
    shares, targets = np.zeros((queries.shape[0], targets.shape[1])), np.require(targets, np.float64, ["C", "W"])
    for rows, block in _blocks(queries, points, leave_out):
        _vote_all(block, targets, k, shares[rows])
    return shares


def sweep(points: Matrix, targets: Floats, kept: int, k: int, doubt: float, budget: int) -> Ints:
    """Hart's sweep: keep the first `kept` points, and each later one that those kept before it misclassify.

    A point is also kept if its class gets less than the share `doubt` of the vote. The sweep ends when `budget` points
    are kept. Returns their indices.
    """
    chosen, held = np.arange(kept), points[:kept]
    for start in range(kept, len(targets), SWEEP_ROWS):
        if len(chosen) >= budget:
            break
        offered = points[start : start + SWEEP_ROWS]
        both, places = stacked([held, offered]), np.append(chosen, start + np.arange(offered.shape[0]))
        ((_, block),) = _blocks(offered, both, step=SWEEP_ROWS)
        wanted = _sweep(block, targets[places], k, float(doubt))
        chosen, held = places[wanted], both[wanted]
    return chosen[: max(budget, kept)]


def squared_lengths(matrix: Matrix) -> Floats:
    if sparse.issparse(matrix):
        return np.asarray(matrix.multiply(matrix) @ np.ones(matrix.shape[1]))
    return np.asarray(np.einsum("ij,ij->i", matrix, matrix))


def _lengths(matrix: Matrix) -> Floats:
    return (squared_lengths(matrix) * (1 - SLACK)).astype(np.float32)


def _coordinates(matrix: Matrix) -> Floats:
    if sparse.issparse(matrix):
        return np.zeros((matrix.shape[0], 0), np.float32)
    return np.require(matrix, np.float32, ["C", "W"])


def _blocks(
    queries: Matrix, points: Matrix, leave_out: bool = False, step: int = 0
) -> Iterator[tuple[slice, QueryBlock]]:
    step = step or max(FEWEST_ROWS, BLOCK_PAIRS // max(points.shape[0], 1))
    lengths, coordinates = _lengths(points), _coordinates(points)
    index = _arrays(points.tocsc()) if sparse.issparse(points) else None
    for start in range(0, queries.shape[0], step):
        some = queries[(rows := slice(start, start + step))]
        products = _sparse_products(_arrays(some), index, len(lengths)) if index else _coordinates(some) @ coordinates.T
        if leave_out:
            np.fill_diagonal(products[:, rows], -np.inf)
        yield rows, QueryBlock(products, _lengths(some), lengths, _coordinates(some), coordinates)


def _arrays(matrix: Matrix) -> Compressed:
    return matrix.data.astype(np.float32), matrix.indices.astype(np.uint32), matrix.indptr.astype(np.int64)


@kernel
def _sparse_products(queries: Compressed, index: Compressed, points: int) -> Floats:
    """(queries, points) dot products, by the points' inverted index. SciPy would store this dense result as sparse."""
    (values, features, rows), (weights, owners, columns) = queries, index
    products = np.zeros((len(rows) - 1, points), np.float32)
    for row in range(len(products)):
        for at in range(rows[row], rows[row + 1]):
            for posting in range(columns[features[at]], columns[features[at] + 1]):
                products[row, owners[posting]] += values[at] * weights[posting]
    return products


@vector_kernel
def _measure(query: Floats, point: Floats, bound: float) -> np.float32:
    """The squared distance."""
    total = 0.0 if len(query) else max(np.float64(bound), 0.0)
    for axis in range(len(query)):
        gap = np.float64(query[axis] - point[axis])
        total += gap * gap
    return np.float32(total)


@kernel
def _search(block: QueryBlock, row: int, k: int) -> tuple[Ints, Floats]:
    """One query's nearest points and their squared distances, by insertion."""
    found, distances, furthest = np.full(k, -1), np.full(k, np.inf, np.float32), np.float32(np.inf)
    products, length, lengths = block.products[row], block.query_lengths[row], block.point_lengths
    for point in range(len(products)):
        bound = length + lengths[point] - np.float32(2) * products[point]
        if not bound < furthest:
            continue
        distance = _measure(block.queries[row], block.points[point], bound)
        if distance < furthest:
            place = k - 1
            while place and distance < distances[place - 1]:
                found[place], distances[place] = found[place - 1], distances[place - 1]
                place -= 1
            found[place], distances[place] = point, distance
            furthest = distances[-1]
    return found, distances


@kernel
def _vote(block: QueryBlock, row: int, targets: Floats, k: int, shares: Floats) -> None:
    """A vote falls with the square of the distance. Points that coincide with the query leave the others none."""
    found, distances = _search(block, row, k + 1)
    weight = 1.0
    for place in range(k):
        if found[place] >= 0:
            weight = np.float64(distances[0]) / distances[place] if distances[place] else 1.0
            _add(shares, weight, targets[found[place]])
    if found[k] >= 0 and distances[k] == distances[k - 1] and weight:
        for point in range(found[k], len(targets)):
            bound = block.query_lengths[row] + block.point_lengths[point] - np.float32(2) * block.products[row, point]
            if bound <= distances[k] and _measure(block.queries[row], block.points[point], bound) == distances[k]:
                _add(shares, weight, targets[point])
    total = shares.sum() or 1.0
    for label in range(len(shares)):
        shares[label] /= total


@kernel
def _add(shares: Floats, weight: float, votes: Floats) -> None:
    for label in range(len(shares)):
        shares[label] += weight * votes[label]


@kernel
def _search_all(block: QueryBlock, found: Ints) -> None:
    for row in range(len(found)):
        for place, point in enumerate(_search(block, row, found.shape[1])[0]):
            found[row, place] = point


@kernel
def _vote_all(block: QueryBlock, targets: Floats, k: int, shares: Floats) -> None:
    for row in range(len(shares)):
        _vote(block, row, targets, k, shares[row])


@kernel
def _sweep(block: QueryBlock, targets: Floats, k: int, doubt: float) -> Bools:
    """Which points are kept. The queries are the last of them, and each is hidden until it is found to be needed."""
    first = len(targets) - len(block.products)
    block.point_lengths[first:] = np.inf
    for row in range(len(block.products)):
        shares, label = np.zeros(targets.shape[1]), targets[first + row].argmax()
        _vote(block, row, targets, k, shares)
        if shares.argmax() != label or shares[label] < doubt or not shares[label]:
            block.point_lengths[first + row] = block.query_lengths[row]
    return block.point_lengths < np.inf
