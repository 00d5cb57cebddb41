"""Semi-supervised and unsupervised NLP on Dask. The estimators load on first use, so the command line starts fast."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from softcount.errors import InputError, RunError

if TYPE_CHECKING:
    from softcount.api.released_pickles import unpickle
    from softcount.verbs.align.estimator import Aligner
    from softcount.verbs.brown.estimator import BrownClusters
    from softcount.verbs.classify.estimator import Classifier
    from softcount.verbs.cluster.estimator import Clusterer
    from softcount.verbs.condense.estimator import Condenser
    from softcount.verbs.grammar.estimator import Grammar
    from softcount.verbs.label.labeller import Labeller
    from softcount.verbs.loading import load
    from softcount.verbs.parse.estimator import Parser
    from softcount.verbs.suggest.function import suggest
    from softcount.verbs.tag.estimator import Tagger
    from softcount.verbs.topics.estimator import TopicModel

__version__ = "0.3.0"
__all__ = [
    "Aligner",
    "BrownClusters",
    "Classifier",
    "Clusterer",
    "Condenser",
    "Grammar",
    "InputError",
    "Labeller",
    "Parser",
    "RunError",
    "Tagger",
    "TopicModel",
    "load",
    "suggest",
    "unpickle",
]

_MODULES = {
    "_from_pickle": "softcount.api.pickles",  # Pickles call it by this name.
    "Labeller": "softcount.verbs.label.labeller",
    "load": "softcount.verbs.loading",
    "suggest": "softcount.verbs.suggest.function",
    "unpickle": "softcount.api.released_pickles",
}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return resolve_name(f"{_MODULES[name]}:{name}")
    if name in __all__:
        for spec in resolve_name("softcount.verbs.table:VERBS").values():
            if (estimator := getattr(spec, "estimator", "")).endswith(f":{name}"):
                return resolve_name(estimator)
    raise AttributeError(f"module 'softcount' has no attribute {name!r}")
