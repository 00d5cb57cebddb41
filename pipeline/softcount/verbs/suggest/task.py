"""Runs `suggest`: picks the rows that a person should label next, or check."""

from collections.abc import Mapping

from softcount.corpus.corpus import Source
from softcount.engine.watcher import Watcher
from softcount.errors import InputError
from softcount.report.summary import Summary
from softcount.trained.clustering import ClusterModel
from softcount.trained.entities import EntityModel
from softcount.trained.saved import load_model
from softcount.verbs.suggest.classes import AnyClassifier, suggest_rows
from softcount.verbs.suggest.clusters import suggest_from_clusters
from softcount.verbs.suggest.entities import suggest_sentences
from softcount.verbs.suggest.reopening import reopened, unsuitable_run
from softcount.verbs.suggest.sheet import WRITERS, ending_of
from softcount.verbs.suggest.spec import Spec


def perform(job: Spec, watcher: Watcher) -> Summary:
    return suggest(job, watcher, {})


def suggest(job: Spec, watcher: Watcher, in_memory: Mapping[str, Source]) -> Summary:
    """Rows `in_memory` stand in for the job's `data` or `labelled`."""
    model = load_model(job.run).model
    if not isinstance(model, AnyClassifier | ClusterModel | EntityModel):
        raise unsuitable_run(job.run)
    if isinstance(model, EntityModel) and ending_of(job.out) != "jsonl":
        raise InputError(f"Spans are lists, so --out must name a .jsonl file, not {job.out}.")
    if ending_of(job.out) not in WRITERS:
        raise InputError(f"--out must name a .csv or a .jsonl file, not {job.out}.")
    if isinstance(model, ClusterModel) and job.uncertain:
        raise InputError("A run of cluster has no confidence to pick by. Leave out --uncertain.")

    with reopened(job, watcher, in_memory) as run:
        if isinstance(model, EntityModel):
            return suggest_sentences(job, model, run)
        if isinstance(model, ClusterModel):
            return suggest_from_clusters(job, model, run)
        return suggest_rows(job, model, run)
