"""`softcount.load`."""

import json
from os import PathLike
from typing import Any

import softcount
from softcount.store.outputs import METRICS
from softcount.store.place import Place
from softcount.trained.saved import load_model

ESTIMATORS = {  # by name, so that only the one that is needed is imported
    "align": "Aligner",
    "brown": "BrownClusters",
    "classify": "Classifier",
    "cluster": "Clusterer",
    "condense": "Condenser",
    "grammar": "Grammar",
    "tag": "Tagger",
    "topics": "TopicModel",
}


def load(run: str | PathLike[str]) -> Any:
    """The fitted estimator of a finished run, or of a folder written by `save`."""
    saved = load_model(str(run))
    estimator = getattr(softcount, ESTIMATORS[saved.verb])()
    settings = {name.replace("-", "_"): value for name, value in saved.settings.items()}
    estimator.set_params(**{name: settings[name] for name in settings.keys() & estimator.get_params().keys()})
    estimator._restore(saved)
    if (metrics := Place.at(str(run)) / METRICS).exists():
        estimator.metrics_ = json.loads(metrics.read())
    return estimator
