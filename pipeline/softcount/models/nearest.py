"""Exact nearest neighbours, and the sweep that condenses them.

BLAS gives a lower bound on every distance, a block of rows at a time. The few pairs that could matter are then
measured one by one, so a row's neighbours do not depend on its place in a block, and ties go to the earlier point.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from softcount.arrays import Bools, Floats, Ints, Matrix
from softcount.models.kernel import kernel, vector_kernel
from softcount.models.rows import stacked

BLOCK_PAIRS = 1 << 20
FEWEST_ROWS, SWEEP_ROWS = 64, 256  # in a block
SLACK = 1e-5  # more than single precision can lose of a squared length

Compressed = tuple[Floats, Ints, Ints]  # a sparse matrix's data, indices and indptr


def k_nearest(queries: Matrix, points: Matrix, k: int, leave_out: bool = False) -> tuple[Ints, Floats]:
    """Each query's k nearest points and their squared distances, in order. Spare places hold -1 and infinity.

    With `leave_out`, the queries are the first of the points, and none is its own neighbour.
    """
    found, distances = np.full((queries.shape[0], k), -1), np.full((queries.shape[0], k), np.inf, np.float32)
    lengths, coordinates = _lengths(points), _coordinates(points)
    for rows, products in _products(queries, points):
        if leave_out:
            np.fill_diagonal(products[:, rows], -np.inf)
        block = queries[rows]
        _search_all(products, _lengths(block), lengths, _coordinates(block), coordinates, found[rows], distances[rows])
    return found, distances


def votes(found: Ints, distances: Floats, targets: Floats) -> Floats:
    """(queries, classes): each class's share of the vote, or all zeros where no neighbour has one to cast."""
    return _vote_all(found, distances, np.ascontiguousarray(targets, np.float64))


def sweep(points: Matrix, targets: Floats, kept: int, k: int, doubt: float, budget: int) -> Ints:
    """The first `kept` points, and each later one to which those kept before it give the wrong class.

    So is one whose class gets less than the share `doubt` of the vote. The sweep ends when `budget` points are kept.
    """
    chosen, held = np.arange(kept), points[:kept]
    for start in range(kept, len(targets), SWEEP_ROWS):
        if len(chosen) >= budget:
            break
        block = points[start : start + SWEEP_ROWS]
        both, places = stacked([held, block]), np.append(chosen, start + np.arange(block.shape[0]))
        products = np.concatenate([products for _, products in _products(block, both)])
        wanted = _sweep(products, _lengths(both), _coordinates(both), targets[places], k, float(doubt))
        chosen, held = places[wanted], both[wanted]
    return chosen[: max(budget, kept)]


def squared_lengths(matrix: Matrix) -> Floats:
    if sparse.issparse(matrix):
        return np.asarray(matrix.multiply(matrix) @ np.ones(matrix.shape[1]))
    return np.asarray(np.einsum("ij,ij->i", matrix, matrix))


def _lengths(matrix: Matrix) -> Floats:
    return (squared_lengths(matrix) * (1 - SLACK)).astype(np.float32)


def _coordinates(matrix: Matrix) -> Floats:
    """None for sparse rows, whose products are summed in a fixed order and need no second look."""
    if sparse.issparse(matrix):
        return np.zeros((matrix.shape[0], 0), np.float32)
    return np.require(matrix, np.float32, ["C", "W"])


def _products(queries: Matrix, points: Matrix) -> Iterator[tuple[slice, Floats]]:
    step = max(FEWEST_ROWS, BLOCK_PAIRS // max(points.shape[0], 1))
    columns: Any = _arrays(points.tocsc()) if sparse.issparse(points) else _coordinates(points).T
    for start in range(0, queries.shape[0], step):
        block = queries[(rows := slice(start, start + step))]
        if sparse.issparse(points):
            yield rows, _sparse_products(_arrays(block), columns, points.shape[0])
        else:
            yield rows, _coordinates(block) @ columns


def _arrays(matrix: Matrix) -> Compressed:
    return matrix.data.astype(np.float32), matrix.indices.astype(np.uint32), matrix.indptr.astype(np.int64)


@kernel
def _sparse_products(queries: Compressed, index: Compressed, points: int) -> Floats:
    """Through the points' inverted index. SciPy would build the product as a sparse matrix, which it is not."""
    (values, features, rows), (weights, owners, columns) = queries, index
    products = np.zeros((len(rows) - 1, points), np.float32)
    for row in range(len(products)):
        for at in range(rows[row], rows[row + 1]):
            for posting in range(columns[features[at]], columns[features[at] + 1]):
                products[row, owners[posting]] += values[at] * weights[posting]
    return products


@vector_kernel
def _search(
    products: Floats, length: float, lengths: Floats, query: Floats, points: Floats, found: Ints, distances: Floats
) -> None:
    """One query's neighbours, by insertion. A point of infinite length is passed over."""
    furthest = distances[-1]
    for point in range(len(products)):
        bound = length + lengths[point] - np.float32(2) * products[point]
        if bound < furthest:
            total = 0.0 if len(query) else max(np.float64(bound), 0.0)
            for axis in range(len(query)):
                total += np.float64(query[axis] - points[point, axis]) ** 2
            distance, place = np.float32(total), len(found) - 1
            if distance < furthest:
                while place and distance < distances[place - 1]:
                    found[place], distances[place] = found[place - 1], distances[place - 1]
                    place -= 1
                found[place], distances[place] = point, distance
                furthest = distances[-1]


@kernel
def _vote(found: Ints, distances: Floats, targets: Floats, shares: Floats) -> None:
    """A vote falls with the square of the distance. Points that coincide with the query leave the others none."""
    total = 0.0
    for place in range(len(found)):
        if found[place] >= 0:
            weight = np.float64(distances[0]) / distances[place] if distances[place] else 1.0
            for label in range(len(shares)):
                shares[label] += weight * targets[found[place], label]
                total += weight * targets[found[place], label]
    for label in range(len(shares)):
        shares[label] /= total or 1.0


@kernel
def _search_all(
    products: Floats, own: Floats, lengths: Floats, queries: Floats, points: Floats, found: Ints, distances: Floats
) -> None:
    for row in range(len(products)):
        _search(products[row], own[row], lengths, queries[row], points, found[row], distances[row])


@kernel
def _vote_all(found: Ints, distances: Floats, targets: Floats) -> Floats:
    shares = np.zeros((len(found), targets.shape[1]))
    for row in range(len(found)):
        _vote(found[row], distances[row], targets, shares[row])
    return shares


@kernel
def _sweep(products: Floats, lengths: Floats, points: Floats, targets: Floats, k: int, doubt: float) -> Bools:
    """Which points are kept. The last ones, a row of `products` each, are on trial."""
    first, visible = len(points) - len(products), lengths.copy()
    visible[first:] = np.inf
    for point in range(first, len(points)):
        found, distances, shares = np.full(k, -1), np.full(k, np.inf, np.float32), np.zeros(targets.shape[1])
        _search(products[point - first], lengths[point], visible, points[point], points, found, distances)
        _vote(found, distances, targets, shares)
        label = targets[point].argmax()
        if shares.argmax() != label or shares[label] < doubt or not shares[label]:
            visible[point] = lengths[point]
    return visible < np.inf
