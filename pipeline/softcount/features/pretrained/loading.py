"""Choosing a runtime for a pretrained model, and loading the model once in each process."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from threading import RLock

import numpy as np

from softcount.errors import InputError
from softcount.features.pretrained.configuration import Configuration, NeedsLibrary, read_configuration
from softcount.features.pretrained.files import GRAPHS, Repository
from softcount.features.pretrained.network import Network

AUTO, ONNX, EIGHT_BITS, LIBRARY = "auto", "onnx", "onnx-8bit", "sentence-transformers"
ONNX_PACKAGES = ("huggingface_hub", "onnx", "onnxruntime", "tokenizers")

# 8-bit weights are used if they move the vectors of these texts by less than this share of the variance among them.
# A larger share would admit more models to the faster runtime, at a cost in accuracy. MiniLM has about 0.01.
ROUNDING_ERROR = 0.02
PROBES = (
    "How do I reset the password of my account?",
    "The striker scored twice in the second half, and the visitors won 3-1.",
    "Patients who received the drug had lower blood pressure than those who were given a placebo.",
    "TypeError: cannot read property 'length' of undefined",
    "lol this movie was sooo bad",
    "Shares fell sharply after the central bank raised interest rates.",
    "Das Paket ist leider immer noch nicht angekommen.",
    "Simmer the onions in butter until they are soft.",
)

_loading = RLock()  # Threads that start together would otherwise each load a copy.


@dataclass(frozen=True)
class Pretrained:
    """Names a network exactly. This is saved with a model; the weights are not, unless `carrying.py` copies them."""

    model: str  # a name on the Hugging Face Hub, or a folder
    digest: str  # of its files, so that other weights under the same name are noticed
    revision: str | None  # the commit on the Hub, which still has those files after an update
    runtime: str

    @staticmethod
    def of(model: str, runtime: str = AUTO) -> "Pretrained":
        """The newest version of the model."""
        _require_extra(runtime)
        repository = Repository.newest(model)
        runtime = _chosen_runtime(repository) if runtime == AUTO else runtime
        return Pretrained(repository.model, _network(repository, runtime).files.digest, repository.revision, runtime)

    @property
    def repository(self) -> Repository:
        return Repository(self.model, self.revision)

    def network(self) -> Network:
        network = _network(self.repository, self.runtime)
        if self.digest not in (network.files.digest, network.files.graph_digest):
            raise InputError(f"The embedding model {self.model} has changed since training. Restore it, or retrain.")
        return network


def _chosen_runtime(repository: Repository) -> str:
    """The fastest runtime on a processor that gives the model's own vectors."""
    has_library = is_installed(LIBRARY)
    if not is_installed(ONNX) or (has_library and not repository.find(*GRAPHS)):
        return LIBRARY
    try:
        if not repository.find(*GRAPHS) and repository.find("config.json", "modules.json"):
            raise NeedsLibrary("no ONNX export of it was found")
        read_configuration(repository)
    except NeedsLibrary as reason:
        if has_library:
            return LIBRARY
        raise InputError(
            f"{repository.model} needs the sentence-transformers library, because {reason}. Install "
            "softcount[sentence-transformers], on the workers too, or name a model with an ONNX export, such as "
            "embedding:Xenova/all-MiniLM-L6-v2."
        ) from None
    digest = _network(repository, EIGHT_BITS).files.digest
    return EIGHT_BITS if _bears_rounding(repository, digest) else ONNX


@lru_cache
def _bears_rounding(repository: Repository, digest: str) -> bool:
    """Whether the model has weights to round, and gives nearly the same vectors with them. `digest` keys the cache."""
    rounded = _network(repository, EIGHT_BITS)
    if not getattr(rounded, "is_quantised", False):
        return False
    exact = _read(repository, ONNX).embed(PROBES, Configuration())
    errors = rounded.embed(PROBES, Configuration()) - exact
    return bool(np.mean(errors**2) < ROUNDING_ERROR * exact.var(axis=0, ddof=1).mean())


def _network(repository: Repository, runtime: str) -> Network:
    """A worker outlives a run, so the network is loaded again if its files have been replaced."""
    with _loading:
        if _load(repository, runtime).files.changed():
            _load.cache_clear()
        return _load(repository, runtime)


@lru_cache(maxsize=2)
def _load(repository: Repository, runtime: str) -> Network:
    _require_extra(runtime)
    if repository.revision is None:
        return _read(Repository.newest(repository.model), runtime)
    try:
        return _read(repository, runtime)
    except InputError:
        # The history may have been rewritten, or a mirror may lack it. The digest will say if the newest files serve.
        with suppress(InputError):
            if (newest := Repository.newest(repository.model)) != repository:
                return _read(newest, runtime)
        raise


def _read(repository: Repository, runtime: str) -> Network:
    network: Network
    try:
        if runtime == LIBRARY:
            from softcount.features.pretrained.library_network import LibraryNetwork

            network = LibraryNetwork.load(repository)
        else:
            from softcount.features.pretrained.onnx_network import OnnxNetwork

            network = OnnxNetwork.load(repository, eight_bits=runtime == EIGHT_BITS)
        network.embed(["a trial"], Configuration())
    except InputError:
        raise
    except Exception as error:  # The errors of ONNX Runtime and of the library have no base class of their own.
        raise InputError(f"{repository.model} cannot serve as a text embedding model: {error}") from error
    return network


def is_installed(runtime: str) -> bool:
    return all(map(find_spec, ("sentence_transformers",) if runtime == LIBRARY else ONNX_PACKAGES))


def _require_extra(runtime: str) -> None:
    if is_installed(runtime) or (runtime == AUTO and is_installed(LIBRARY)):
        return
    extra = LIBRARY if runtime == LIBRARY else "embeddings"
    raise InputError(f"Pretrained embeddings are an extra. Install softcount[{extra}], on the workers too.")
