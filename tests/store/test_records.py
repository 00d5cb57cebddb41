"""What is stored comes back, and only softcount's own records can."""

import json

import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse

from softcount.errors import InputError
from softcount.models.counts import RowCounts
from softcount.store.model import SavedModel
from softcount.store.place import Place
from softcount.store.records import flatten, rebuild


def round_trip(value):
    files = {}
    return rebuild(json.loads(json.dumps(flatten(value, "value", files))), files.__getitem__)


@pytest.mark.parametrize(
    "value",
    [
        None,
        0.1 + 0.2,
        -np.inf,
        2**40 + 1,
        "naïve\n",
        {"array": (1, {"../mapping": True})},
        pa.array(["a", None], pa.large_string()),
        pa.table({"n": [2**40]}),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_comes_back_equal(value):
    assert round_trip(value) == value


def test_arrays_come_back_with_their_bits_and_fit_for_kernels():
    counts = RowCounts(np.array([2**33]), np.random.default_rng(0).random((1, 3), np.float32))
    back, matrix = round_trip([counts, sparse.csr_array(np.eye(2, 3))])
    assert (back.rows.tobytes(), back.values.tobytes()) == (counts.rows.tobytes(), counts.values.tobytes())
    assert back.values.flags.behaved
    assert (matrix.toarray() == np.eye(2, 3)).all()


@pytest.mark.parametrize("value", [object(), np.array([object()]), {1: "JSON would turn the key into a string"}])
def test_what_would_not_come_back_is_refused(value):
    with pytest.raises((TypeError, ValueError)):
        flatten(value, "value", {})


def test_a_file_can_name_nothing_but_a_record():
    with pytest.raises(ValueError, match="not a kind of record"):
        rebuild({"record": "store.place.ThreadPoolExecutor", "fields": {}}, None)


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("model.npy", lambda content: content[:-9], "damaged"),
        ("model.json", lambda content: content[:-9], "damaged"),
        ("model.json", lambda content: content.replace(b'_version": 1', b'_version": 99'), "newer"),
    ],
)
def test_a_model_that_cannot_be_read_says_why(tmp_path, name, spoil, message):
    SavedModel("classify", {}, np.arange(9)).save(Place.at(str(tmp_path)))
    assert SavedModel.load(str(tmp_path)).model[-1] == 8
    (tmp_path / name).write_bytes(spoil((tmp_path / name).read_bytes()))
    with pytest.raises(InputError, match=message):
        SavedModel.load(str(tmp_path))
