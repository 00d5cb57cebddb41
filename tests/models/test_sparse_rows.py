"""The kernels on sparse rows, against SciPy."""

import numpy as np
import pytest
from scipy import sparse

from softcount.models.sparse_rows import SHORT_ROW, product, sort_rows, transposed_product

WIDTH = SHORT_ROW + 99


def matrix_of(random):
    """Rows of every length from empty to long."""
    densities = np.linspace(0, 1, 80)[:, None] ** 2
    return sparse.csr_array(random.random((80, WIDTH), np.float32) * (random.random((80, WIDTH)) < densities))


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("width", [1, 2, 37])
def test_products_are_scipys(width, precision):
    random = np.random.default_rng(width)
    matrix, tolerance = matrix_of(random), 100 * np.finfo(precision).eps
    by_term, by_row = (random.random((size, width), precision) for size in matrix.shape[::-1])
    np.testing.assert_allclose(product(matrix, by_term), matrix @ by_term, tolerance, strict=True)
    np.testing.assert_allclose(transposed_product(matrix, by_row), matrix.T @ by_row, tolerance, strict=True)


def test_rows_are_sorted():
    random = np.random.default_rng(0)
    shuffled = matrix_of(random)[:, random.permutation(WIDTH)]
    assert not shuffled.has_sorted_indices
    expected = shuffled.sorted_indices()
    sort_rows(shuffled)
    np.testing.assert_array_equal(shuffled.indices, expected.indices)
    np.testing.assert_array_equal(shuffled.data, expected.data)
