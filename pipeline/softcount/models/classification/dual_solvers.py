"""Three ways to solve ridge regression's dual, `(K + diag(noise)) duals = wanted`, each for another shape of data.

`K` holds the inner products of the rows, and `wanted` is (rows, classes).
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Ints, Matrix
from softcount.models.kernel import kernel

TOLERANCE, MOST_STEPS = 1e-3, 100  # of conjugate gradients: the residual's length, as a share of where it began
COMMON_SHARE = 0.1  # of the rows. BLAS multiplies a column that is in more of them faster than a sparse loop does
LEAST_NOISE = 1e-3  # of a row's squared length, so that single precision can factorise rows that are repeated
PANEL = 192  # columns of a Cholesky factor that are found at once
EPOCHS = 6  # of coordinate descent. More change few answers


def conjugate_gradients(system: Callable[[Floats], Floats], right: Floats, diagonal: Floats) -> Floats:
    """Solve `system(x) = right` for all columns at once. `diagonal` (rows, 1) is roughly the system's own."""
    solution, residual = np.zeros_like(right), right.copy()
    direction = residual / diagonal
    size = first_size = np.einsum("ij,ij->j", residual, direction)
    for _ in range(MOST_STEPS):
        if np.all(size <= TOLERANCE**2 * first_size):
            break
        image = system(direction)
        step = size / np.maximum(np.einsum("ij,ij->j", direction, image), 1e-30)
        solution += step * direction
        residual -= step * image
        scaled = residual / diagonal
        size, last_size = np.einsum("ij,ij->j", residual, scaled), size
        direction = scaled + size / np.maximum(last_size, 1e-30) * direction
    return solution


def by_factorising(features: Sequence[Matrix], noise: Floats, wanted: Floats) -> Floats:
    """For few rows and many classes, which share one Cholesky factor. The `features` stand side by side."""
    rows, common, rare = len(noise), [], []
    for part in features:
        if sparse.issparse(part):
            is_common = np.bincount(part.indices, minlength=part.shape[1]) > COMMON_SHARE * rows
            common.append(part[:, np.flatnonzero(is_common)].toarray())
            rare.append(part[:, np.flatnonzero(~is_common)].astype(np.float32))
        else:
            common.append(part)
    dense = np.hstack(common, dtype=np.float32)
    products = dense @ dense.T
    for part in rare:
        columns = part.tocsc()
        _add_products(part.data, part.indices, part.indptr, columns.data, columns.indices, columns.indptr, products)
    products[np.diag_indices(rows)] += np.maximum(noise, LEAST_NOISE * products.diagonal())
    return _solve_in_place(products, wanted.copy())


def _solve_in_place(lower: Floats, right: Floats) -> Floats:
    """By Cholesky's method, from a matrix's lower triangle. SciPy's would hold the GIL for seconds."""
    panels, inverses = [slice(start, start + PANEL) for start in range(0, len(lower), PANEL)], []
    for panel in panels:
        before, onwards = slice(panel.start), slice(panel.start, None)
        columns = lower[onwards, panel] - lower[onwards, before] @ lower[panel, before].T
        inverses.append(np.linalg.inv(np.linalg.cholesky(columns[:PANEL])))
        lower[onwards, panel] = columns @ inverses[-1].T
        right[panel] = inverses[-1] @ (right[panel] - lower[panel, before] @ right[before])
    for panel, inverse in zip(panels[::-1], inverses[::-1], strict=True):
        right[panel] = inverse.T @ (right[panel] - lower[panel.stop :, panel].T @ right[panel.stop :])
    return right


def by_coordinates(
    matrix: Matrix, variances: Floats, intercept: Floats, noise: Floats, wanted: Floats
) -> tuple[Floats, Floats]:
    """For many rows, by dual coordinate descent (Hsieh et al. 2008). Returns the terms' weights and the intercept's.

    Conjugate gradients need more steps the more rows there are, and this needs a few passes over any number.
    """
    duals, bias = np.zeros_like(wanted), np.zeros(wanted.shape[1], np.float32)
    weights, random = np.zeros((matrix.shape[1], wanted.shape[1]), np.float32), np.random.default_rng(0)
    for epoch in range(EPOCHS):
        order = random.permutation(len(noise))
        # Shorter steps in the later passes keep the last rows to be seen from having the last word.
        step = np.float32(1 / (1 + epoch**2 / 2))
        rows = matrix.data, matrix.indices, matrix.indptr, intercept, noise, wanted
        _descend(*rows, order, step, variances, duals, weights, bias)
    return weights, bias


@kernel
def _add_products(
    values: Floats, terms: Ints, starts: Ints, term_values: Floats, term_rows: Ints, term_starts: Ints, out: Floats
) -> None:
    """Add each row's inner products with itself and the rows before it. The matrix is given by row and by column."""
    ends = term_starts[:-1].copy()  # of the part of each column that is in the rows so far
    for row in range(len(out)):
        for at in range(starts[row], starts[row + 1]):
            value, term = values[at], terms[at]
            ends[term] += 1
            for other in range(np.uint64(term_starts[term]), np.uint64(ends[term])):
                out[row, np.uint32(term_rows[other])] += value * term_values[other]


@kernel
def _descend(
    values: Floats,
    terms: Ints,
    starts: Ints,
    intercept: Floats,
    noise: Floats,
    wanted: Floats,
    order: Ints,
    step: np.float32,
    variances: Floats,
    duals: Floats,
    weights: Floats,
    bias: Floats,
) -> None:
    """Solve for each row's duals in turn, and keep the weights that the duals stand for up to date."""
    classes, change = np.uint64(len(bias)), np.empty(len(bias), np.float32)
    for row in order:
        curvature = noise[row] + intercept[row]
        for to in range(classes):
            change[to] = wanted[row, to] - noise[row] * duals[row, to] - intercept[row] * bias[to]
        for at in range(starts[row], starts[row + 1]):
            value, term = values[at], terms[at]
            curvature += value * value * variances[term]
            for to in range(classes):
                change[to] -= value * weights[term, to]
        for to in range(classes):
            change[to] *= step / curvature
            duals[row, to] += change[to]
            bias[to] += intercept[row] * change[to]
        for at in range(starts[row], starts[row + 1]):
            value, term = values[at] * variances[terms[at]], terms[at]
            for to in range(classes):
                weights[term, to] += value * change[to]
