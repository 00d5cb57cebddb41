"""`softcount.load`."""

import json
from os import PathLike
from pkgutil import resolve_name
from typing import Any

from softcount.jobs.options import LearningJob
from softcount.store.outputs import METRICS
from softcount.store.place import Place
from softcount.trained.saved import load_model
from softcount.verbs.table import VERBS


def load(run: str | PathLike[str]) -> Any:
    """The fitted estimator of a finished run, or of a folder written by `save`."""
    saved = load_model(str(run))
    spec = VERBS[saved.verb]
    assert issubclass(spec, LearningJob)
    estimator = resolve_name(spec.estimator)()
    settings = {name.replace("-", "_"): value for name, value in saved.settings.items()}
    estimator.set_params(**{name: settings[name] for name in settings.keys() & estimator.get_params().keys()})
    estimator._restore(saved)
    if (metrics := Place.at(str(run)) / METRICS).exists():
        estimator.metrics_ = json.loads(metrics.read())
    return estimator
