"""Pretrained sentence embeddings, on ONNX Runtime."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Floats, Ints, Matrix
from softcount.corpus.columns import spelt_out
from softcount.errors import InputError
from softcount.store.vector_cache import VectorCache

GRAPHS, TOKENISER = ("onnx/model.onnx", "model.onnx"), "tokenizer.json"
LONGEST = 512  # word pieces that are read of a text, unless the model's tokeniser has a limit of its own
BATCH_PIECES = 1024
POOLED = "sentence_embedding"  # the output of a graph that does its own pooling


@dataclass(frozen=True)
class Embedding:
    """Rows come out of unit length. The network's weights stay where they were found, and are not saved."""

    model: str  # a name on the Hugging Face Hub, or a folder
    digest: str  # of its files, so that other weights under the same name are noticed
    sources = ()

    @staticmethod
    def of(model: str) -> "Embedding":
        folder = os.path.abspath(os.path.expanduser(model))
        model = folder if os.path.isdir(folder) else model
        return Embedding(model, _network(model).digest)

    def encode(self, table: pa.Table, matrices: Mapping[str, Matrix]) -> Matrix:
        network, texts = _network(self.model), spelt_out(table["text"])
        if network.digest != self.digest:
            raise InputError(f"The embedding model {self.model} has changed since training. Restore it, or retrain.")
        return VectorCache.of(self.digest).vectors(pc.utf8_trim_whitespace(texts).to_pylist(), network.embed)


@dataclass(frozen=True)
class Network:
    session: Any
    tokeniser: Any
    digest: str

    def embed(self, texts: Sequence[str]) -> Floats:
        """A batch holds texts of one length. No time goes on padding, and no vector depends on its company."""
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


@lru_cache(maxsize=2)
def _network(model: str) -> Network:
    """Loaded once in each process."""
    if not all(map(find_spec, ("huggingface_hub", "onnxruntime", "tokenizers"))):
        raise InputError("Pretrained embeddings are an extra. Install softcount[embeddings], on the workers too.")
    import onnxruntime
    from tokenizers import Tokenizer, Truncation

    graph, vocabulary = _file(model, *GRAPHS), _file(model, TOKENISER)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # a task has one core
    try:
        tokeniser = Tokenizer.from_file(str(vocabulary))
        tokeniser.padding, tokeniser.truncation = None, tokeniser.truncation or Truncation(max_length=LONGEST)
        session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        network = Network(session, tokeniser.compile(), _digest(graph, vocabulary))
        network.embed(["a trial"])
    except Exception as error:  # ONNX Runtime's errors have no base class of their own
        raise InputError(f"{model} cannot serve as a text embedding model: {error}") from error
    return network


def _file(model: str, *names: str) -> Path:
    """The first of these that the model has."""
    from huggingface_hub import hf_hub_download

    cause = ""
    for name in names:
        try:
            file = Path(model, name) if os.path.isabs(model) else Path(hf_hub_download(model, name))
            if file.is_file():
                return file
        except (OSError, ValueError) as error:
            cause = " (" + str(error).partition("\n")[0] + ")"
    raise InputError(
        f"Cannot find {' or '.join(names)} in {model}{cause}. Name a folder or a Hugging Face model that has an "
        "ONNX export, such as embedding:Xenova/all-MiniLM-L6-v2."
    )


def _digest(*files: Path) -> str:
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:32]
