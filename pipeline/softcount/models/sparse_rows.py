"""Operations on the rows of a CSR matrix that SciPy does several times more slowly."""

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Ints, Matrix
from softcount.models.kernel import LINE, SMALL_INPUT, kernel, kernel_by_precision, prefetch

LANES = 32  # comparisons that the compiler does in one step of a vectorised loop
SHORT_ROW = 16 * LANES  # Beyond this, comparing every pair of a row's columns is slower than a sort.
WIDE, LARGE_TABLE = 64, 4_000_000  # columns and cells, from which a product waits on memory


def product(matrix: Matrix, columns: Floats) -> Floats:
    """`matrix @ columns`. Sums are in SciPy's order, so a row gives the same among few rows as among many."""
    if not _suits_kernels(matrix, columns):
        return np.asarray(matrix @ columns)
    out = np.zeros((matrix.shape[0], columns.shape[1]), columns.dtype)
    _product[columns.dtype.name](matrix.data, matrix.indices, matrix.indptr, np.ascontiguousarray(columns), out)
    return out


def transposed_product(matrix: Matrix, columns: Floats) -> Floats:
    """`matrix.T @ columns`."""
    if not _suits_kernels(matrix, columns):
        return np.asarray(matrix.T @ columns)
    out = np.zeros((matrix.shape[1], columns.shape[1]), columns.dtype)
    add_transposed_product(matrix, columns, out)
    return out


def add_transposed_product(matrix: Matrix, columns: Floats, out: Floats) -> None:
    """`out += matrix.T @ columns`, without a second table of that size."""
    columns = np.ascontiguousarray(columns, out.dtype)
    if isinstance(matrix, sparse.csr_array) and matrix.dtype == np.float32 and out.flags.c_contiguous:
        _transposed_product[out.dtype.name](matrix.data, matrix.indices, matrix.indptr, columns, out)
    else:
        out += matrix.T @ columns


def _suits_kernels(matrix: Matrix, columns: Floats) -> bool:
    """They are for many rows of terms. A few are not worth the start of Numba."""
    if not (isinstance(matrix, sparse.csr_array) and matrix.nnz > SMALL_INPUT and columns.dtype.name in _product):
        return False
    return bool(matrix.dtype == np.float32 and matrix.indices.dtype == np.int32)


@kernel_by_precision
def _product(values: Floats, terms: Ints, starts: Ints, columns: Floats, out: Floats) -> None:
    width, flat = np.uint64(out.shape[1]), columns.ravel()
    for row in range(len(out)):
        start, stop = np.uint64(starts[row]), np.uint64(starts[row + 1])
        if width == 2:  # Entering so short a loop would cost more than its body.
            first, second = out[row, 0], out[row, 1]
            for at in range(start, stop):
                first += values[at] * flat[2 * np.uint32(terms[at])]
                second += values[at] * flat[2 * np.uint32(terms[at]) + 1]
            out[row, 0], out[row, 1] = first, second
            continue
        if width >= WIDE and len(flat) >= LARGE_TABLE:  # The next row's cells are sent for early.
            for at in range(stop, np.uint64(starts[min(row + 2, len(out))])):
                for cell in range(0, out.shape[1], LINE):
                    prefetch(flat, terms[at] * out.shape[1] + cell)
        rest = stop - (stop - start) % np.uint64(4)
        for four in range(starts[row], np.int64(rest), 4):  # Four terms at a time, for a quarter of the writes.
            a, b, c, d = values[four], values[four + 1], values[four + 2], values[four + 3]
            i, j, k, m = terms[four], terms[four + 1], terms[four + 2], terms[four + 3]
            for to in range(width):
                half = out[row, to] + a * columns[i, to] + b * columns[j, to]
                out[row, to] = half + c * columns[k, to] + d * columns[m, to]
        for at in range(rest, stop):
            a, i = values[at], terms[at]
            for to in range(width):
                out[row, to] += a * columns[i, to]


@kernel_by_precision
def _transposed_product(values: Floats, terms: Ints, starts: Ints, columns: Floats, out: Floats) -> None:
    width, flat = np.uint64(out.shape[1]), out.ravel()
    for row in range(len(columns)):
        start, stop = np.uint64(starts[row]), np.uint64(starts[row + 1])
        if width == 2:
            first, second = columns[row, 0], columns[row, 1]
            for at in range(start, stop):
                value, cell = values[at], 2 * np.uint32(terms[at])
                flat[cell], flat[cell + 1] = flat[cell] + value * first, flat[cell + 1] + value * second
            continue
        for at in range(start, stop):
            value, term = values[at], terms[at]
            for to in range(width):
                out[term, to] += value * columns[row, to]


def sort_rows(matrix: Matrix) -> None:
    """Put each row's columns in ascending order, in place. No row may have a column twice."""
    if matrix.nnz > SMALL_INPUT:
        _sort_short_rows(matrix.data, matrix.indices, matrix.indptr)
        matrix.has_sorted_indices = np.diff(matrix.indptr).max() <= SHORT_ROW
    matrix.sort_indices()


@kernel
def _sort_short_rows(values: Floats, columns: Ints, starts: Ints) -> None:
    """A column's place is the number of smaller ones in its row. Counting those has no branch to mispredict."""
    row_values, row_columns = np.empty(SHORT_ROW, values.dtype), np.empty(SHORT_ROW, np.int32)
    for row in range(len(starts) - 1):
        start, length = np.uint64(starts[row]), np.uint64(starts[row + 1] - starts[row])
        if length > SHORT_ROW:
            continue
        padded = np.uint64((starts[row + 1] - starts[row] + LANES - 1) // LANES * LANES)
        for at in range(padded):
            row_columns[at] = np.iinfo(np.int32).max
        for at in range(length):
            row_values[at], row_columns[at] = values[start + at], columns[start + at]
        for at in range(length):
            smaller = np.uint32(0)
            for other in range(padded):
                smaller = np.uint32(smaller + (row_columns[other] < row_columns[at]))
            values[start + smaller], columns[start + smaller] = row_values[at], row_columns[at]
