"""An encoder that has been fine-tuned on labelled rows. It is saved as the weights that differ from the pretrained."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from threading import Lock

import numpy as np
import pyarrow as pa

from softcount.arrays import Floats, Matrix
from softcount.errors import InputError
from softcount.features.pretrained import loading
from softcount.features.pretrained.embedding import Embedding, texts_in
from softcount.features.pretrained.files import GRAPHS, Repository
from softcount.features.pretrained.loading import LIBRARY
from softcount.features.pretrained.network import Network
from softcount.store.vector_cache import VectorCache

WEIGHTS = ("model.safetensors", "pytorch_model.bin", "model.safetensors.index.json")  # the files that PyTorch reads
EXAMPLE = "embedding:sentence-transformers/all-MiniLM-L6-v2"

_building = Lock()  # Threads that start together would otherwise each build a network.


@dataclass(frozen=True)
class TunedEncoder:
    """Its features are a score for each class: how far a row's vector lies in the direction of the class's mean."""

    base: Embedding
    digest: str  # of the arrays below
    weights: Mapping[str, Floats] = field(compare=False)  # of the network's upper layers, by PyTorch's names
    centre: Floats = field(compare=False)  # (dimensions,) of the rows that tuned it
    directions: Floats = field(compare=False)  # (dimensions, classes)
    sources = ()

    @staticmethod
    def fit(base: Embedding, texts: Sequence[str], frozen: Floats, targets: Floats, seed: int) -> "TunedEncoder":
        """`frozen` (rows, dimensions) are the texts' vectors before tuning. `targets` are (rows, classes)."""
        pretrained = base.pretrained.network()  # first, since it says what to install if the extra is missing
        from softcount.features.pretrained import fine_tuning

        network = fine_tuning.copy_of(pretrained)
        prompted = base.configuration.prompted(base.cleaned(texts).to_pylist())
        weights = fine_tuning.train(network, prompted, targets, _class_means(frozen, targets)[1], seed)
        centre, directions = _class_means(base.embed(texts, network), targets)
        digest = hashlib.sha256(b"".join(array.tobytes() for array in (*weights.values(), centre, directions)))
        return TunedEncoder(base, digest.hexdigest()[:32], weights, centre, directions)

    def encode(self, table: pa.Table, matrices: Mapping[str, Matrix]) -> Matrix:
        return VectorCache.of(f"{self.base.fingerprint()}-{self.digest}").vectors(texts_in(table), self.scores)

    def scores(self, texts: Sequence[str]) -> Floats:
        """(texts, classes), computed afresh, with zeros for a blank text."""
        with _building:
            network = _network(self)
        vectors = self.base.embed(texts, network)
        return np.asarray((vectors - self.centre) @ self.directions * vectors.any(axis=1, keepdims=True))


def tunable(model: str) -> Embedding:
    """The model as PyTorch runs it. It reads only the start of a long row, as it does while it is tuned."""
    if not loading.is_installed(LIBRARY):
        raise InputError(f"--tune-encoder needs an extra. Install softcount[{LIBRARY}], on the workers too.")
    repository = Repository.newest(model)
    if not repository.find(*WEIGHTS) and repository.find(*GRAPHS):
        raise InputError(
            f"{model} has only an ONNX export, which cannot be tuned. Name the model that it was made from, such as "
            f"{EXAMPLE}."
        )
    from softcount.features.pretrained.fine_tuning import upper_layers

    base = replace(Embedding.of(model, LIBRARY), most_characters=None)
    if not upper_layers(base.pretrained.network()):
        raise InputError(f"{model} has no layers to tune. Name a transformer, such as {EXAMPLE}.")
    return base


@lru_cache(maxsize=2)
def _network(tuned: TunedEncoder) -> Network:
    pretrained = tuned.base.pretrained.network()  # first, since it says what to install if the extra is missing
    from softcount.features.pretrained.fine_tuning import with_weights

    return with_weights(pretrained, tuned.weights)


def _class_means(vectors: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """The centre of the vectors, and the direction from it of each class's mean, or zeros for a class with no row."""
    centre = vectors.mean(axis=0)
    sums = (vectors - centre).T @ targets.astype(np.float32)
    return centre, sums / (np.linalg.norm(sums, axis=0) + np.float32(1e-20))
