"""Runs `suggest`: picks the rows that a person should label next, or check."""

from collections.abc import Mapping

from softcount.corpus.corpus import Source
from softcount.engine.watcher import Watcher
from softcount.errors import InputError
from softcount.report.summary import Summary
from softcount.trained.clustering import ClusterModel
from softcount.trained.entities import EntityModel
from softcount.trained.model import Model
from softcount.trained.multi_label import AnyClassifier
from softcount.trained.saved import load_model
from softcount.trained.tagger import TaggerModel
from softcount.verbs.suggest.at_random import suggest_at_random
from softcount.verbs.suggest.classes import suggest_rows
from softcount.verbs.suggest.clusters import suggest_from_clusters
from softcount.verbs.suggest.reopening import names_run, reopened, unsuitable_run
from softcount.verbs.suggest.sentences import suggest_sentences
from softcount.verbs.suggest.sheet import WRITERS, ending_of
from softcount.verbs.suggest.spec import Spec


def perform(job: Spec, watcher: Watcher) -> Summary:
    return suggest(job, watcher, {})


def suggest(job: Spec, watcher: Watcher, in_memory: Mapping[str, Source]) -> Summary:
    """Rows `in_memory` stand in for those that the job's options would name."""
    model = load_model(job.run).model if names_run(job) else None
    _check(job, model)
    with reopened(job, watcher, in_memory) as run:
        if isinstance(model, TaggerModel):
            return suggest_sentences(job, model, run)
        if job.random:
            return suggest_at_random(job, model, run)
        if isinstance(model, ClusterModel):
            return suggest_from_clusters(job, model, run)
        assert isinstance(model, AnyClassifier)
        return suggest_rows(job, model, run)


def _check(job: Spec, model: Model | None) -> None:
    if not isinstance(model, AnyClassifier | ClusterModel | TaggerModel | None):
        raise unsuitable_run(job.run)
    if model is None and not job.random:
        raise InputError(
            f"{job.run} holds no finished model. Name the --out folder of a run that has finished. "
            "To draw rows from a corpus that has no run yet, give --random."
        )
    if isinstance(model, TaggerModel) and not isinstance(model, EntityModel) and not job.random:
        raise InputError(f"{job.run} marks no entities, so it can only be given check rows. Give --random.")
    if isinstance(model, TaggerModel) and ending_of(job.out) != "jsonl":
        raise InputError(f"Spans and tags are lists, so --out must name a .jsonl file, not {job.out}.")
    if ending_of(job.out) not in WRITERS:
        raise InputError(f"--out must name a .csv, .xlsx or .jsonl file, not {job.out}.")
    if isinstance(model, ClusterModel) and job.uncertain:
        raise InputError("A run of cluster has no confidence to pick by. Leave out --uncertain.")
    if job.find is not None and not isinstance(model, AnyClassifier):
        raise InputError("--find needs a run of classify or condense.")
