"""Trains the tagger that a job's options ask for, and the supervised baseline that it is compared with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from math import ceil
from typing import Any

import numpy as np

from softcount.errors import InputError
from softcount.features.text.tokeniser import Tokens
from softcount.jobs.workspace import Workspace
from softcount.methods.rounds import Loop, Outcome
from softcount.methods.tagging.auto import choose
from softcount.methods.tagging.discriminative import Representations
from softcount.methods.tagging.problem import PathScorer, SentenceTagger, Tagged
from softcount.verbs.shared.representations import representations_for
from softcount.verbs.tag.distillation import distillation_for
from softcount.verbs.tag.methods import METHODS, Method, from_dictionary, sequence_learner
from softcount.verbs.tag.reading import TaggingData
from softcount.verbs.tag.spec import Spec


@dataclass(frozen=True)
class TrainedTagger:
    outcome: Outcome[SentenceTagger]
    baseline: SentenceTagger | None  # of the same kind, from the tagged sentences alone
    metrics: dict[str, Any] = field(default_factory=dict)  # the method's own
    teacher: SentenceTagger | None = None
    refitted: Sequence[tuple[SentenceTagger, SentenceTagger]] = ()  # the tagger and the baseline of each other set


def learn_tagger(
    job: Spec, data: TaggingData, workspace: Workspace, other_sets: Sequence[Tagged] = ()
) -> TrainedTagger:
    """The same is also learned from each of the `other_sets`, in place of the tagged sentences."""
    _check_raw_text(job, data)
    loop = workspace.loop(job.method, job.rounds, job.tolerance)
    distillation = distillation_for(job, data, workspace)
    text = data.text if data.corpus and data.corpus.rows else None
    representations = representations_for(job, data.problem.labelled.tokens, text, workspace, bool(data.scheme))
    representations = replace(representations, names=data.names)
    if data.names and not data.problem.labelled:
        return _finished(from_dictionary, job, data, representations, loop, other_sets)
    if job.method != "auto":
        return _finished(METHODS[job.method], job, data, representations, loop, other_sets)
    if representations.empty and not (data.scheme or distillation):
        return _finished(METHODS["supervised"], job, data, representations, loop, other_sets)
    learner = sequence_learner(job, data)
    chosen = choose(
        data.problem, learner, representations, _pool(job, data), loop, data.measure, distillation, other_sets
    )
    held_out = {"held_out": chosen.comparison} if chosen.comparison and not data.problem.dev else {}
    return TrainedTagger(chosen, chosen.baseline, held_out, chosen.teacher, chosen.refitted)


def _check_raw_text(job: Spec, data: TaggingData) -> None:
    has_raw_text = data.problem.raw_tokens > 0
    if not has_raw_text and job.method not in ("auto", "supervised", "stacking"):
        raise InputError(f"--method {job.method} learns from raw text, but there is none. Name some as DATA.")
    if not has_raw_text and job.teacher:
        raise InputError("--teacher labels raw text for its student, but there is none. Name some as DATA.")
    only_names = data.names and not data.problem.labelled
    if only_names and (job.method != "auto" or job.teacher or job.encoder or not has_raw_text):
        raise InputError(
            "With no tagged sentences, --dictionary needs raw text as DATA and --method auto, and takes no encoder."
        )


def _finished(
    method: Method,
    job: Spec,
    data: TaggingData,
    representations: Representations,
    loop: Loop,
    other_sets: Sequence[Tagged],
) -> TrainedTagger:
    """Run a method. For entities, fit each tagger's threshold and confidence on sentences that it has not seen.

    Without a dev set, that takes a second run of the method, with a part of the sentences held out.
    """
    fitted, measure, problem = method(job, data, representations, loop), data.measure, data.problem
    finish: Callable[[PathScorer], SentenceTagger] = measure.untried
    finish_baseline = finish
    metrics = dict(fitted.metrics)
    if data.scheme and (splits := problem.trials(measure.folds)):
        (rest, held_out), tried = splits[0], fitted
        if not problem.dev:
            fewer = replace(data, problem=replace(problem, labelled=rest))
            tried = method(job, fewer, representations, loop.stage("calibration"))
        trial = measure.trial([tried.outcome.model], [held_out])
        finish = trial.finish
        if tried.baseline:
            baseline_trial = measure.trial([tried.baseline], [held_out])
            finish_baseline = baseline_trial.finish
            if not problem.dev:
                metrics["held_out"] = measure.compare(trial, baseline_trial)
    refitted = []
    for number, labelled in enumerate(other_sets, 1):
        fewer = replace(data, problem=replace(problem, labelled=labelled, picked=0))
        again = method(job, fewer, representations, loop.stage(f"check {number}"))
        refitted.append((finish(again.outcome.model), finish_baseline(again.baseline or again.outcome.model)))
    outcome = Outcome(finish(fitted.outcome.model), fitted.outcome.history, fitted.outcome.stop_reason)
    baseline = finish_baseline(fitted.baseline) if fitted.baseline else None
    return TrainedTagger(outcome, baseline, metrics, refitted=refitted)


def _pool(job: Spec, data: TaggingData) -> int:
    """About how many raw tokens `auto` may label."""
    if not job.teacher_rows:
        return job.pool
    return ceil(job.teacher_rows * data.problem.raw_tokens / data.problem.raw.sum("count", _sentence_count))


def _sentence_count(tokens: Tokens) -> int:
    return int(np.count_nonzero(tokens.sequences.lengths))
