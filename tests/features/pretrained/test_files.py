"""Tiny networks that keep their weights apart from their graphs, in folders and on a stand-in for the Hub."""

import hashlib
import json
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace

import numpy as np
import onnx
import pyarrow as pa
import pytest
from huggingface_hub import constants, hf_hub_download, snapshot_download
from huggingface_hub.utils import _http
from onnx import TensorProto, helper, numpy_helper
from tiny_encoder import write_settings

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
def faults(monkeypatch):
    """For a part of a path, the status and the error code with which the Hub refuses it. Retries do not wait."""
    monkeypatch.setattr(_http, "time", SimpleNamespace(**vars(time) | {"sleep": lambda seconds: None}))
    return {}


@pytest.fixture
def hub(tmp_path, monkeypatch, faults):
    """A folder, served on loopback. Each folder in it is a commit, and the last by name is the newest.

    The model someone/export is the folder `export` beside it.
    """
    (commits := tmp_path / "hub").mkdir()

    class Files(BaseHTTPRequestHandler):
        def do_HEAD(self):
            own = tmp_path / "export" if "someone/export" in self.path else commits
            revision, _, name = self.path.partition("/resolve/")[2].partition("/")
            commit = max(own.iterdir()) if revision in ("main", "") else own / revision
            status, code, content = 404, "EntryNotFound" if commit.is_dir() else "RevisionNotFound", b""
            if "/tree/" in self.path:
                names = [str(file.relative_to(commit)) for file in commit.rglob("*.*")]
                listed = [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in names]
                status, code, content = 200, "", json.dumps(listed).encode()
            elif (commit / name).is_file():
                status, code, content = 200, "", (commit / name).read_bytes()
            status, code = next((fault for part, fault in faults.items() if part in self.path), (status, code))
            self.send_response(status)
            self.send_header("X-Repo-Commit", commit.name)
            self.send_header("X-Error-Code", code)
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


def write_described(folder):
    """A model with a length of 7."""
    write_network(folder, 0)
    modules = [{"path": kind, "type": kind} for kind in ("Transformer", "Pooling")]
    files = {"modules.json": modules, "Pooling/config.json": {"pooling_mode": "cls"}, "config.json": {}}
    write_settings(folder, files | {"sentence_bert_config.json": {"max_seq_length": 7}})


@pytest.mark.parametrize(
    ("part", "fault", "message"),
    [
        ("modules.json", (429, ""), "HTTP 429 when asked for modules.json of someone/tiny. Try again later"),
        ("sentence_bert", (503, ""), "HTTP 503 when asked for sentence_bert_config.json"),
        ("someone", (401, "GatedRepo"), "gated, accept its terms.*hf auth login"),
        ("someone", (401, "RepoNotFound"), "Cannot find tokenizer.json.*private model, log in"),
    ],
)
def test_a_fault_of_the_hub_is_not_taken_for_a_missing_file(hub, faults, part, fault, message):
    write_described(hub / ("a" * 40))
    faults[part] = fault
    with pytest.raises(InputError, match=message):
        Embedding.of("someone/tiny")
    faults.clear()
    step = Embedding.of("someone/tiny")
    assert step.configuration.longest == 7
    faults["someone"] = (503, "")
    loading._load.cache_clear()
    assert Embedding.of("someone/tiny") == step


def test_offline_a_model_needs_all_of_its_files(hub, monkeypatch):
    write_described(hub / ("a" * 40))
    step = Embedding.of("someone/tiny")
    next(hub.parent.glob("downloads/*/snapshots/*/sentence_bert_config.json")).unlink()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    loading._load.cache_clear()
    assert step.embed(["cat"]).any()
    with pytest.raises(InputError, match="does not have all of someone/tiny"):
        Embedding.of("someone/tiny")


@pytest.mark.parametrize("by", ["hf download", "a mirror"])
def test_offline_the_list_of_files_says_which_a_model_lacks(hub, faults, monkeypatch, by):
    write_described(hub / ("a" * 40))
    if by == "a mirror":
        faults["config_sentence_transformers.json"] = (404, "")
        Embedding.of("someone/tiny")
    else:
        snapshot_download("someone/tiny", revision="a" * 40)
        hf_hub_download("someone/tiny", "tokenizer.json")  # This notes which commit is the newest.
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert Embedding.of("someone/tiny").configuration.longest == 7


def test_an_export_has_the_settings_of_its_source_in_a_folder_too(hub, faults, tmp_path, monkeypatch):
    write_described(hub / ("a" * 40))
    write_network(export := tmp_path / "export" / ("b" * 40), 0)
    write_settings(export, {"config.json": {"_name_or_path": "another/export"}})
    faults["another"] = (500, "")
    with pytest.raises(InputError, match=r"takes its length and pooling from another/export.*HTTP 500"):
        Embedding.of("someone/export")
    faults["another"] = (401, "RepoNotFound")
    assert Embedding.of("someone/export").configuration.longest == 512

    write_settings(export, {"config.json": {"_name_or_path": "another/e5-small"}})
    on_another_machine(monkeypatch, tmp_path / "connected")
    folder = snapshot_download("someone/export", revision="b" * 40, local_dir=tmp_path / "any")
    faults.clear()
    step = Embedding.of(folder)
    assert (step.configuration.longest, step.configuration.prompt) == (7, "query: ")
    snapshot_download("another/e5-small", revision="a" * 40, local_dir=tmp_path / "source", allow_patterns="*.json")
    on_another_machine(monkeypatch, tmp_path / "apart")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="run `hf download another/e5-small --include"):
        Embedding.of(folder)
    (tmp_path / "source").rename(tmp_path / "any/source")
    assert Embedding.of(folder) == step


def test_a_folder_without_a_working_model_is_refused(tmp_path, without_library):
    with pytest.raises(InputError, match="every worker needs it at that path"):
        Embedding.of(str(tmp_path / "missing"))
    with pytest.raises(InputError, match=r"Cannot find onnx/model\.onnx"):
        Embedding.of(str(tmp_path))
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("nonsense")
    with pytest.raises(InputError, match="cannot serve as a text embedding model"):
        Embedding.of(str(tmp_path))
