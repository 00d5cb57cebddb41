import numpy as np
import pyarrow as pa
import pytest
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from softcount.engine.shards import Shards
from softcount.features.dense.measurements import learn_fields, learn_vectors


def pieces(table):
    return Shards.here(table[:7], table[7:7], table[7:])


def test_fields_match_scikit_learns_scaler_and_encoder():
    random = np.random.default_rng(0)
    numbers, colours = 1e9 + random.standard_normal(60), np.repeat(["a", "b", "c"], [30, 20, 10])
    numbers[::9] = np.nan
    table = pa.table({"n": pa.array(numbers, from_pandas=True), "c": pa.array(colours, pa.large_string())})
    fields = learn_fields(pieces(table[:50]), ["n"], ["c"], table[50:])
    scaled = np.nan_to_num(StandardScaler().fit_transform(numbers[:, None]))
    expected = np.hstack(
        [scaled, OneHotEncoder().fit_transform(colours[:, None]).toarray(), np.isnan(numbers)[:, None]]
    )
    assert fields.encode(table, {}) == pytest.approx(expected / np.sqrt(2), abs=1e-5)


def test_only_a_row_with_no_values_has_nothing_to_go_on():
    table = pa.table({"n": [1.0, 2.0, 3.0], "constant": [0.1] * 3})
    fields = learn_fields(pieces(table), ["n", "constant"], [], table[:0])
    matrix = fields.encode(pa.table({"n": [2.0, None], "constant": [5.0, None]}), {})
    assert matrix.any(axis=1).tolist() == [True, False]
    assert matrix == pytest.approx(np.zeros((2, 2)))


@pytest.mark.parametrize("size", [1e-20, 1.0, 1e20])
def test_vectors_of_any_size_come_out_near_unit_length_with_their_shape_exact(size):
    points = np.float32(size) * np.random.default_rng(0).standard_normal((40, 5), np.float32)
    table = pa.table({"v": pa.array([*points, np.zeros(5), None], pa.large_list(pa.float32()))})
    vectors = learn_vectors(pieces(table), "v", 5)
    matrix = vectors.encode(table, {})
    assert np.array_equal(matrix[:40] / np.float32(vectors.scale), points)
    assert 0.5 <= matrix[:41].var(axis=0).sum() <= 2
    assert matrix[40:].any(axis=1).tolist() == [True, False]
