"""`softcount.load`."""

import json
from os import PathLike
from typing import Any

from softcount.api.align import Aligner
from softcount.api.brown import BrownClusters
from softcount.api.classify import Classifier
from softcount.api.cluster import Clusterer
from softcount.api.condense import Condenser
from softcount.api.estimator import Estimator
from softcount.api.grammar import Grammar
from softcount.api.tag import Tagger
from softcount.api.topics import TopicModel
from softcount.store.place import Place
from softcount.store.runs.run import METRICS
from softcount.tasks.run.saved import load_model

ESTIMATORS: dict[str, type[Estimator]] = {
    "align": Aligner,
    "brown": BrownClusters,
    "classify": Classifier,
    "cluster": Clusterer,
    "condense": Condenser,
    "grammar": Grammar,
    "tag": Tagger,
    "topics": TopicModel,
}


def load(run: str | PathLike[str]) -> Any:
    """The fitted estimator of a finished run, or of a folder written by `save`."""
    saved = load_model(str(run))
    estimator = ESTIMATORS[saved.verb]()
    settings = {name.replace("-", "_"): value for name, value in saved.settings.items()}
    estimator.set_params(**{name: settings[name] for name in settings.keys() & estimator.get_params().keys()})
    estimator._restore(saved)
    if (metrics := Place.at(str(run)) / METRICS).exists():
        estimator.metrics_ = json.loads(metrics.read())
    return estimator
