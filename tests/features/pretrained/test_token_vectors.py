from itertools import pairwise

import numpy as np
import onnx
import pyarrow as pa
import pytest
from tiny_encoder import write_encoder

from softcount.features.pretrained import token_vectors
from softcount.features.pretrained.loading import Pretrained
from softcount.features.structured.treebank import AT_SPACES
from softcount.features.words.pretrained import StaticVectors

TABLE = {"[UNK]": [0, 0], "a": [1, 0], "b": [0, 2], "##b": [3, 4]}


@pytest.mark.parametrize("memory", [10, 1 << 20])
def test_a_token_gets_the_mean_of_its_pieces_through_any_number_of_windows(tmp_path, monkeypatch, memory):
    monkeypatch.setattr(token_vectors, "WINDOW_PIECES", 16)
    monkeypatch.setattr(token_vectors, "REMEMBERED_BYTES", memory)
    encoder = Pretrained.of(write_encoder(tmp_path, TABLE), "onnx")
    expected = {"a": [1, 0], "b": [0, 2], "ab": [2, 2], "z": [0, 0], "": [0, 0]}
    rows = [np.random.default_rng(length).choice(list(expected), length).tolist() for length in (3, 0, 100, 17)]
    tokens = AT_SPACES.tokenise(pa.array(rows, pa.large_list(pa.large_string())))
    for _ in range(2):
        assert token_vectors.token_states(encoder, tokens).tolist() == [expected[one] for row in rows for one in row]


@pytest.mark.parametrize("runtime", ["onnx", "onnx-8bit"])
def test_the_states_are_the_mean_of_the_middle_layers(tmp_path, runtime):
    """Each of six layers adds up three copies of its input, so the third and the fourth give 27 and 81 times it."""
    write_encoder(tmp_path, TABLE)
    model = onnx.load(tmp_path / "model.onnx")
    del model.graph.node[1:]
    names = ["rows", *"12345", "states"]
    for before, after in pairwise(names):
        copies = [after + role for role in "qkv"]
        model.graph.node.extend(onnx.helper.make_node("MatMul", [before, "matrix"], [copy]) for copy in copies)
        model.graph.node.append(onnx.helper.make_node("Sum", copies, [after]))
    onnx.save(model, tmp_path / "model.onnx")
    states = Pretrained.of(str(tmp_path), runtime).network().states(np.array([[1, 2]]))
    assert states == pytest.approx(54 * np.array([[TABLE["a"], TABLE["b"]]]), rel=1e-3)


def test_a_word_finds_the_static_vector_of_its_closest_spelling():
    table = StaticVectors(pa.array(["US", "us", "London"], pa.large_string()), np.zeros((4, 1)))
    assert table.find(pa.array(["US", "Us", "london", "Paris"], pa.large_string())).tolist() == [0, 1, 2, 3]
