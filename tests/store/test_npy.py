"""`read_npy` against `np.load`."""

import ast
import io

import numpy as np
import pytest

from softcount.store.npy import read_npy
from softcount.store.place import Place
from softcount.store.records import flatten, rebuild
from softcount.store.vector_cache import VectorCache

GRID = np.arange(24).reshape(2, 3, 4)


def saved(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


@pytest.mark.parametrize(
    "array",
    [
        *(GRID.astype(kind) for kind in ("?", "u1", "i8", "f2", ">f4", "U3", "S2", "M8[ns]")),
        *(GRID.T, GRID[:, ::2], GRID[:0], GRID.ravel(), np.array(1.5)),
    ],
)
def test_it_reads_what_numpy_does(array):
    ours, theirs = read_npy(saved(array)), np.load(io.BytesIO(saved(array)))
    np.testing.assert_array_equal(ours, theirs, strict=True)
    for flag in ("C", "F", "ALIGNED", "WRITEABLE"):
        assert ours.flags[flag] == theirs.flags[flag]


def test_a_torn_file_and_a_pickle_are_refused():
    whole = saved(GRID)
    for content in (*(whole[:end] for end in range(len(whole))), saved(np.array([{}]))):
        with pytest.raises(ValueError, match=r"array|buffer"):
            read_npy(content)


def test_records_and_cached_vectors_load_without_parsing_python(tmp_path, monkeypatch):
    files, texts, cache = {}, list(map(str, range(40))), VectorCache(Place.at(str(tmp_path)))
    description = flatten(GRID, "grid", files)
    cache.vectors(texts, lambda texts: np.ones((len(texts), 2), np.float32))
    with monkeypatch.context() as patch:
        patch.delattr(ast, "parse")
        grid, vectors = rebuild(description, files.get), cache.vectors(texts, None)
    assert np.array_equal(grid, GRID)
    assert vectors.shape == (40, 2)
