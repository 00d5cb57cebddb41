"""What is stored comes back, and only softcount's own records can."""

import json

import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse

from softcount.errors import InputError
from softcount.models.classification.linear import Linear
from softcount.models.neighbours.knn import Knn
from softcount.store.model import SavedModel
from softcount.store.names import UnknownName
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
    counts = Linear(np.array([2**33]), np.random.default_rng(0).random((1, 3), np.float32))
    back, matrix = round_trip([counts, sparse.csr_array(np.eye(2, 3))])
    assert (back.weights.tobytes(), back.bias.tobytes()) == (counts.weights.tobytes(), counts.bias.tobytes())
    assert back.bias.flags.behaved
    assert (matrix.toarray() == np.eye(2, 3)).all()


@pytest.mark.parametrize("value", [object(), np.array([object()]), {1: "JSON would turn the key into a string"}])
def test_what_would_not_come_back_is_refused(value):
    with pytest.raises((TypeError, ValueError)):
        flatten(value, "value", {})


@pytest.mark.parametrize(
    "description",
    [{"record": "store.place.Place", "fields": {"url": "/"}}, {"record": "models.knn.Knn", "fields": {"later": 1}}],
)
def test_a_file_can_name_nothing_but_the_classes_and_fields_in_the_table(description):
    with pytest.raises(UnknownName):
        rebuild(description, None)


def test_a_model_from_a_newer_version_says_so(tmp_path):
    SavedModel("classify", {}, Knn()).save(Place.at(str(tmp_path)))
    (tmp_path / "model.json").write_text((tmp_path / "model.json").read_text().replace("Knn", "Later"))
    with pytest.raises(InputError, match=r"models\.knn\.Later.*newer version"):
        SavedModel.load(str(tmp_path))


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
