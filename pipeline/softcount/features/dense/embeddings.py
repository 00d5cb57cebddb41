"""Pretrained sentence embeddings, on ONNX Runtime."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Floats, Ints, Matrix
from softcount.corpus.columns.column import spelt_out
from softcount.errors import InputError
from softcount.features.featuriser import Featuriser, FittedFeatures
from softcount.store.vector_cache import VectorCache

GRAPHS, TOKENISER = ("onnx/model.onnx", "model.onnx"), "tokenizer.json"
LONGEST = 512  # word pieces that are read of a text, unless the model's tokeniser has a limit of its own
BATCH_PIECES = 1024
POOLED = "sentence_embedding"  # the output of a graph that does its own pooling


@dataclass(frozen=True)
class Embedding:
    """Encodes texts as unit vectors with a pretrained network, whose weights are referred to and not saved."""

    model: str  # a name on the Hugging Face Hub, or a folder
    digest: str  # of its files, so that other weights under the same name are noticed
    revision: str | None = None  # the commit on the Hub, which still has those files after an update
    sources = ()

    @staticmethod
    def of(model: str) -> "Embedding":
        folder = os.path.abspath(os.path.expanduser(model))
        model = folder if os.path.isdir(folder) else model
        _require_extra()
        revision = _newest_revision(model)
        return Embedding(model, _network(model, revision).files.digest, revision)

    def encode(self, table: pa.Table, matrices: Mapping[str, Matrix]) -> Matrix:
        network, texts = _network(self.model, self.revision), spelt_out(table["text"])
        if self.digest not in (network.files.digest, network.files.graph_digest):
            raise InputError(f"The embedding model {self.model} has changed since training. Restore it, or retrain.")
        cache = VectorCache.of(network.files.digest)
        return cache.vectors(pc.utf8_trim_whitespace(texts).to_pylist(), network.embed)


@dataclass(frozen=True)
class Files:
    """A network's files as they were found: its graph, its tokeniser, and any weights that the graph keeps apart."""

    graph: Path
    vocabulary: Path
    stamps: Mapping[Path, tuple[int, int] | None]  # of all of them
    digest: str  # of all of them
    graph_digest: str | None  # without the weights kept apart, which is all that a model of softcount 0.1.0 holds

    def changed(self) -> bool:
        return any(_stamp(file) != stamp for file, stamp in self.stamps.items())


@dataclass(frozen=True)
class Network:
    session: Any
    tokeniser: Any
    files: Files

    def embed(self, texts: Sequence[str]) -> Floats:
        """Return a unit vector for each text.

        A batch holds texts of one length, so no time goes on padding and no vector depends on the rest of its batch.
        """
        pieces = [encoding.ids for encoding in self.tokeniser.encode_batch(list(texts))]
        lengths = np.array(list(map(len, pieces)), np.int64) * np.array(list(map(bool, texts)), bool)
        vectors = np.zeros((len(texts), self._pooled(np.zeros((1, 1), np.int64)).shape[1]), np.float32)
        for length in np.unique(lengths[lengths > 0]):
            rows = np.flatnonzero(lengths == length)
            for batch in np.array_split(rows, min(len(rows), 1 + len(rows) * length // BATCH_PIECES)):
                vectors[batch] = self._pooled(np.array([pieces[row] for row in batch], np.int64))
        return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + np.float32(1e-20)))

    def _pooled(self, ids: Ints) -> Floats:
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        outputs = [output.name for output in self.session.get_outputs()]
        inputs = {wanted.name: given[wanted.name] for wanted in self.session.get_inputs()}
        (states,) = self.session.run([POOLED if POOLED in outputs else outputs[0]], inputs)
        return np.asarray(states.mean(axis=1) if states.ndim == 3 else states)


def _network(model: str, revision: str | None) -> Network:
    """Return the network, loaded once in each process, and again if its files change, since a worker outlives a run."""
    if _load(model, revision).files.changed():
        _load.cache_clear()
    return _load(model, revision)


@lru_cache(maxsize=2)
def _load(model: str, revision: str | None) -> Network:
    _require_extra()
    import onnxruntime
    from tokenizers import Tokenizer, Truncation

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # a task has one core
    try:
        files = _files(model, revision)
        tokeniser = Tokenizer.from_file(str(files.vocabulary))
        tokeniser.padding, tokeniser.truncation = None, tokeniser.truncation or Truncation(max_length=LONGEST)
        session = onnxruntime.InferenceSession(files.graph, options, providers=["CPUExecutionProvider"])
        network = Network(session, tokeniser.compile(), files)
        network.embed(["a trial"])
    except InputError:
        raise
    except Exception as error:  # ONNX Runtime's errors have no base class of their own
        raise InputError(f"{model} cannot serve as a text embedding model: {error}") from error
    return network


def _require_extra() -> None:
    if not all(map(find_spec, ("huggingface_hub", "onnx", "onnxruntime", "tokenizers"))):
        raise InputError("Pretrained embeddings are an extra. Install softcount[embeddings], on the workers too.")


def _newest_revision(model: str) -> str | None:
    """The newest commit on the Hub, read from the name of its folder in the Hub's cache. None for a local folder."""
    return None if os.path.isabs(model) else _file(model, None, TOKENISER).parent.name


def _files(model: str, revision: str | None) -> Files:
    try:
        return _files_at(model, revision or _newest_revision(model))
    except InputError:
        if revision is None:
            raise
        # The history may have been rewritten, or a mirror may lack it. The digest will say if the newest files serve.
        return _files_at(model, _newest_revision(model))


def _files_at(model: str, revision: str | None) -> Files:
    import onnx

    graph, vocabulary = _file(model, revision, *GRAPHS), _file(model, revision, TOKENISER)
    folder = graph.parent.relative_to(vocabulary.parent)
    weights = []
    for location in sorted(set(_external_data(onnx.load(graph, load_external_data=False)))):
        if os.path.isabs(location) or ".." in Path(location).parts:
            raise InputError(f"{model} keeps weights in {location}, outside the folder of its graph. Export it again.")
        weights.append(_file(model, revision, (folder / location).as_posix()))
    return Files(
        graph=graph,
        vocabulary=vocabulary,
        stamps={file: _stamp(file) for file in (graph, vocabulary, *weights)},
        digest=_digest(graph, vocabulary, *weights),
        graph_digest=_digest(graph, vocabulary) if weights else None,
    )


def _external_data(part: Any) -> Iterator[str]:
    """The files in which a part of an ONNX model keeps its tensors. They may be at any depth, as in an If's branch."""
    if part.DESCRIPTOR.name == "TensorProto":
        if part.data_location == part.EXTERNAL:
            yield from (entry.value for entry in part.external_data if entry.key == "location")
        return
    for field, value in part.ListFields():
        if field.message_type:
            for child in value if isinstance(value, Sequence) else [value]:
                yield from _external_data(child)


def _file(model: str, revision: str | None, *names: str) -> Path:
    """Return the path of the first of `names` that the model has, downloading it if need be."""
    from huggingface_hub import hf_hub_download

    cause = ""
    for name in names:
        try:
            file = Path(model, name) if os.path.isabs(model) else Path(hf_hub_download(model, name, revision=revision))
            if file.is_file():
                return file
        except (OSError, ValueError) as error:
            cause = " (" + str(error).partition("\n")[0] + ")"
    raise InputError(
        f"Cannot find {' or '.join(names)} in {model}{cause}. Name a folder or a Hugging Face model that has an "
        "ONNX export, such as embedding:Xenova/all-MiniLM-L6-v2."
    )


def _stamp(file: Path) -> tuple[int, int] | None:
    """The file's size and the time of its last change, or None if it is missing."""
    with suppress(OSError):
        status = file.stat()
        return status.st_size, status.st_ctime_ns
    return None


def _digest(*files: Path) -> str:
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:32]


def embedding_features(features: Featuriser, model: str) -> FittedFeatures:
    return features.applied(Embedding.of(model), "text", cache="embed")
