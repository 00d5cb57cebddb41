"""Tiny networks that keep their weights apart from their graphs, in folders and on a stand-in for the Hub."""

import hashlib
import json
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import onnx
import pyarrow as pa
import pytest
from huggingface_hub import constants
from onnx import TensorProto, helper, numpy_helper

from softcount.errors import InputError
from softcount.features.pretrained import loading
from softcount.features.pretrained.embedding import Embedding
from softcount.store.vector_cache import VARIABLE

WORDS = ["?", "cat", "dog"]
TEXTS = pa.table({"text": ["cat", "dog"] * 20})  # enough to be cached


def write_network(folder, seed, location="model.onnx_data"):
    """Returns the vectors that it should give the texts."""
    table = np.random.default_rng(seed).normal(size=(len(WORDS), 4)).astype(np.float32)
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["states"])],
        "lookup",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["rows", "pieces"])],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, ["rows", "pieces", 4])],
        [numpy_helper.from_array(table, "table")],
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    (folder / "onnx" / location).unlink(missing_ok=True)
    onnx.save(model, folder / "onnx/model.onnx", save_as_external_data=True, location=location, size_threshold=0)
    pieces = {"type": "WordPiece", "vocab": {word: at for at, word in enumerate(WORDS)}, "unk_token": "?"}
    pieces |= {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    tokeniser = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"}, "model": pieces}
    (folder / "tokenizer.json").write_text(json.dumps(tokeniser))
    return pytest.approx(np.tile((table / np.linalg.norm(table, axis=1, keepdims=True))[1:], (20, 1)), abs=1e-6)


@pytest.fixture(autouse=True)
def nothing_loaded():
    loading._load.cache_clear()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A folder, served on loopback. Each folder in it is a commit, and the last by name is the newest."""
    (commits := tmp_path / "hub").mkdir()

    class Files(BaseHTTPRequestHandler):
        def do_HEAD(self):
            revision, _, name = self.path.partition("/resolve/")[2].partition("/")
            commit = max(commits.iterdir()) if revision == "main" else commits / revision
            found = (commit / name).is_file()
            content = (commit / name).read_bytes() if found else b""
            self.send_response(200 if found else 404)
            if commit.is_dir():
                self.send_header("X-Repo-Commit", commit.name)
                self.send_header("X-Error-Code", "" if found else "EntryNotFound")
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Files) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "downloads"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        yield commits
        server.shutdown()


def on_another_machine(monkeypatch, folder):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(folder / "downloads"))
    monkeypatch.setenv(VARIABLE, str(folder / "vectors"))
    loading._load.cache_clear()


@pytest.mark.parametrize("location", ["model.onnx_data", "weights.bin"])
def test_networks_that_differ_only_in_their_weights_get_their_own_vectors(tmp_path, location):
    for seed in range(2):
        expected = write_network(tmp_path / str(seed), seed, location)
        assert Embedding.of(str(tmp_path / str(seed))).encode(TEXTS, {}) == expected


def test_weights_that_are_replaced_under_a_running_process_are_noticed(tmp_path):
    write_network(tmp_path, 0)
    step = Embedding.of(str(tmp_path))
    expected = write_network(tmp_path, 1)
    with pytest.raises(InputError, match="has changed since training"):
        step.encode(TEXTS, {})
    assert Embedding.of(str(tmp_path)).encode(TEXTS, {}) == expected
    (tmp_path / "onnx/model.onnx_data").unlink()
    with pytest.raises(InputError, match=r"Cannot find onnx/model\.onnx_data"):
        Embedding.of(str(tmp_path))


def test_a_stored_digest_that_leaves_out_the_weights_still_serves(tmp_path):
    for seed in range(2):
        expected = write_network(folder := tmp_path / str(seed), seed)
        parts = [
            hashlib.sha256((folder / name).read_bytes()).digest() for name in ("onnx/model.onnx", "tokenizer.json")
        ]
        assert Embedding(str(folder), hashlib.sha256(b"".join(parts)).hexdigest()[:32]).encode(TEXTS, {}) == expected


def test_a_model_keeps_its_revision_when_the_hub_moves_on(hub, tmp_path, monkeypatch):
    first = write_network(hub / ("a" * 40), 0)
    step = Embedding.of("someone/tiny")
    assert step.revision == "a" * 40
    second = write_network(hub / ("b" * 40), 1)
    assert Embedding.of("someone/tiny").encode(TEXTS, {}) == second
    on_another_machine(monkeypatch, tmp_path / "other")
    assert step.encode(TEXTS, {}) == first


@pytest.mark.parametrize("revision", [None, "0" * 40])
def test_without_its_revision_a_model_takes_the_newest_files_if_they_are_the_same(hub, revision):
    expected = write_network(hub / ("a" * 40), 0)
    assert replace(Embedding.of("someone/tiny"), revision=revision).encode(TEXTS, {}) == expected


def test_offline_a_downloaded_model_works_and_another_says_what_to_fetch(hub, tmp_path, monkeypatch):
    expected = write_network(hub / ("a" * 40), 0)
    step = Embedding.of("someone/tiny")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    loading._load.cache_clear()
    assert Embedding.of("someone/tiny") == step
    assert step.encode(TEXTS, {}) == expected
    on_another_machine(monkeypatch, tmp_path / "other")
    with pytest.raises(InputError, match="run `hf download someone/tiny`"):
        Embedding.of("someone/tiny")
    with pytest.raises(InputError, match=f"run `hf download someone/tiny --revision {'a' * 40}`"):
        step.encode(TEXTS, {})


def test_a_folder_without_a_working_model_is_refused(tmp_path, without_library):
    with pytest.raises(InputError, match="every worker needs it at that path"):
        Embedding.of(str(tmp_path / "missing"))
    with pytest.raises(InputError, match=r"Cannot find onnx/model\.onnx"):
        Embedding.of(str(tmp_path))
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("nonsense")
    with pytest.raises(InputError, match="cannot serve as a text embedding model"):
        Embedding.of(str(tmp_path))
