"""From a job's options to its featuriser."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.corpus.corpus import Corpus
from softcount.errors import InputError
from softcount.features.featuriser import Featuriser
from softcount.features.words.prefixes import PrefixAnalyser
from softcount.jobs.encoders import cut_rows, encoders_in
from softcount.jobs.memory import Outline
from softcount.jobs.options import FeatureOptions
from softcount.jobs.values import values_of
from softcount.jobs.workspace import Workspace
from softcount.labels.labelled import Labels
from softcount.trained.saved import load_model
from softcount.verbs.shared.tokenising import analyser, term_settings


def outline(
    job: FeatureOptions, corpus: Corpus, names: Sequence[str], columns: int, labelled: pa.Table | None = None
) -> Outline:
    """For `Workspace.foresee`: a job with these features, whose model has so many `columns`."""
    return Outline(corpus, names, columns, labelled, analyser(job), term_settings(job), job.dimensions)


def featuriser(job: FeatureOptions, corpus: Corpus, workspace: Workspace, labels: Labels | None = None) -> Featuriser:
    if encoders_in(values_of(job), "features", "views"):
        others = {"labelled": labels.labelled, "dev": labels.dev, "test": labels.test} if labels else {}
        workspace.cut_rows.update(cut_rows(corpus, others))
    return Featuriser(
        corpus=corpus,
        labelled=labels.labelled if labels else corpus.schema.empty_table(),
        is_seed=labels.is_seed if labels else np.zeros(0, bool),
        analyser=analyser(job),
        term_settings=term_settings(job),
        dimensions=job.dimensions,
        seed=job.seed,
        open_run=_as_features,
        encoder_runtime=job.encoder_runtime,
        stage=workspace.stage,
    )


def earlier_model(run: str) -> Any:
    if (saved := load_model(run)).verb not in ("brown", "cluster", "topics"):
        raise InputError(f"Features come from a run of brown, cluster or topics, but {run} is one of {saved.verb}.")
    return saved.model


def _as_features(run: str) -> Any:
    from softcount.trained.brown import BrownModel  # It is slow to import, and few jobs need it.

    model = earlier_model(run)
    return PrefixAnalyser(model.tokeniser, clusters=model.clusters) if isinstance(model, BrownModel) else model
