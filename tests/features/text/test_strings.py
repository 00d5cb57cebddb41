"""The hash table that numbers strings, against Arrow's."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from softcount.features.text.strings import numbered


def assert_as_arrow(strings):
    distinct, ids = numbered(strings)
    expected = pc.dictionary_encode(strings)
    assert distinct.equals(expected.dictionary)
    np.testing.assert_array_equal(ids, np.array(expected.indices), strict=True)


@pytest.mark.parametrize("seed", range(3))
def test_strings_that_differ_in_one_byte_or_only_in_length_are_told_apart(seed):
    random = np.random.default_rng(seed)
    letters = random.choice(["a", "\0", "é"], (12_000, 26), p=[0.9, 0.07, 0.03])
    strings = ["".join(row[:length]) for row, length in zip(letters, random.integers(0, 27, 12_000), strict=True)]
    assert_as_arrow(pa.array(strings, pa.large_string())[seed:])


def test_the_table_grows():
    assert_as_arrow(pa.array(np.random.default_rng(0).integers(200_000, size=400_000) ** 2).cast(pa.string()))
