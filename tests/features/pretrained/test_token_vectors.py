import numpy as np
import pyarrow as pa
import pytest
from tiny_encoder import write_encoder

from softcount.features.pretrained import token_vectors
from softcount.features.pretrained.loading import Pretrained
from softcount.features.structured.treebank import AT_SPACES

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
