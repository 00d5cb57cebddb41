"""Semi-supervised and unsupervised NLP on Dask. The estimators load on first use, so the command line starts fast."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from softcount.errors import InputError, RunError

if TYPE_CHECKING:
    from softcount.api.align import Aligner
    from softcount.api.brown import BrownClusters
    from softcount.api.classify import Classifier
    from softcount.api.cluster import Clusterer
    from softcount.api.condense import Condenser
    from softcount.api.grammar import Grammar
    from softcount.api.loading import load
    from softcount.api.released_pickles import unpickle
    from softcount.api.suggest import suggest
    from softcount.api.tag import Tagger
    from softcount.api.topics import TopicModel

__version__ = "0.2.0"
__all__ = [
    "Aligner",
    "BrownClusters",
    "Classifier",
    "Clusterer",
    "Condenser",
    "Grammar",
    "InputError",
    "RunError",
    "Tagger",
    "TopicModel",
    "load",
    "suggest",
    "unpickle",
]

_MODULES = {
    "Aligner": "align",
    "BrownClusters": "brown",
    "Classifier": "classify",
    "Clusterer": "cluster",
    "Condenser": "condense",
    "Grammar": "grammar",
    "Tagger": "tag",
    "TopicModel": "topics",
    "_from_pickle": "pickles",  # Pickles call it by this name.
    "load": "loading",
    "suggest": "suggest",
    "unpickle": "released_pickles",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'softcount' has no attribute {name!r}")
    return getattr(import_module(f"softcount.api.{_MODULES[name]}"), name)
