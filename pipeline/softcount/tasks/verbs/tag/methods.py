"""Trains the tagger that a job's options ask for, and the supervised baseline that it is compared with."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import ceil
from typing import Any

import numpy as np

from softcount.errors import InputError
from softcount.features.pretrained.loading import Pretrained
from softcount.features.structured.sentence_ends import pieces_of
from softcount.features.text.tokeniser import Tokens
from softcount.features.words.pretrained import StaticVectors, TokenEncoder, distil_static_vectors
from softcount.features.words.spelling import folded
from softcount.features.words.word_vectors import learn_word_vectors
from softcount.methods.classification.problem import Problem
from softcount.methods.classification.setup import Setup
from softcount.methods.prototypes.condensation import Scnn
from softcount.methods.prototypes.rule import Rule
from softcount.methods.rounds import Loop, Outcome, once
from softcount.methods.tagging.auto import Distillation, choose
from softcount.methods.tagging.baum_welch import HmmTraining
from softcount.methods.tagging.discriminative import CrfTraining, Representations, train
from softcount.methods.tagging.distant import from_names, listed_tags
from softcount.methods.tagging.measures import ACCURACY, Measure, SpanF1
from softcount.methods.tagging.problem import Chain, Tagged, Tagger
from softcount.methods.tagging.stacking import FEATURES, stack
from softcount.methods.unsupervised.brown import BrownSettings, learn_word_clusters
from softcount.models.classification.row_scorers import RowScorer
from softcount.models.rows import View
from softcount.models.tagging.training import CrfLearner
from softcount.tasks.run.saved import load_model
from softcount.tasks.run.workspace import Workspace
from softcount.tasks.verbs.brown.model import BrownModel
from softcount.tasks.verbs.tag.reading import TaggingData
from softcount.tasks.verbs.tag.spec import ENCODER, WRAPPERS, Spec

CLUSTERING_ROUNDS = 5
VIEW = View((FEATURES,))
SEQUENCE_LEARNERS = {"crf": CrfLearner(), "maxent": CrfLearner(hidden=0, chained=False)}
SCALING_SENTENCES = 200  # from which an encoder's vectors are centred

# Entities are few, so a tagger learns their words by heart unless dropout is heavy. On draws of 200 sentences from the
# training files of benchmarks/entities.py, this gains about 3 points of F1 over the dropout that suits parts of speech.
ENTITY_DROPOUT = (0.25, 0.8, 0.4)
ENTITY_HIDDEN = 64  # Scoring takes time in proportion. On the same draws, 128 units gave 0.8 points more than 32.
# A word that the raw text has once is treated as unknown, so that training meets unknown names too (2 points).
ENTITY_MIN_COUNT = 2


@dataclass(frozen=True)
class Fitted:
    """What a method other than `auto` returns. For entities, its chains have yet to be given a threshold."""

    outcome: Outcome[Chain]
    baseline: Chain | None
    metrics: dict[str, Any] = field(default_factory=dict)


Method = Callable[[Spec, TaggingData, Representations, Loop], Fitted]


@dataclass(frozen=True)
class Trained:
    outcome: Outcome[Tagger]
    baseline: Tagger | None  # of the same kind, from the tagged sentences alone
    metrics: dict[str, Any] = field(default_factory=dict)  # the method's own
    teacher: Tagger | None = None


def learn_tagger(job: Spec, data: TaggingData, workspace: Workspace) -> Trained:
    problem = data.problem
    loop = workspace.loop(_loop_name(job.method, data), job.rounds, job.tolerance)
    if not problem.raw_tokens and job.method not in ("auto", "supervised", "stacking"):
        raise InputError(f"--method {job.method} learns from raw text, but there is none. Name some as DATA.")
    if not problem.raw_tokens and job.teacher:
        raise InputError("--teacher labels raw text for its student, but there is none. Name some as DATA.")
    if not problem.labelled and data.names:
        if job.method != "auto" or job.teacher or job.encoder or not problem.raw_tokens:
            raise InputError(
                "With no tagged sentences, --dictionary needs raw text as DATA and --method auto, and takes no encoder."
            )
        return _finished(_from_names, job, data, _representations(job, data, workspace), loop)
    distillation = _distillation(job, data, workspace)
    representations = _representations(job, data, workspace)
    if job.method != "auto":
        return _finished(METHODS[job.method], job, data, representations, loop)
    if representations.empty and not (data.scheme or distillation):
        return _finished(_supervised, job, data, representations, loop)
    chosen = choose(
        problem, _sequence_learner(job, data), representations, _pool(job, data), loop, _measure(data), distillation
    )
    held_out = {"held_out": chosen.comparison} if chosen.comparison and not problem.dev else {}
    return Trained(chosen, chosen.baseline, held_out, chosen.teacher)


def _finished(method: Method, job: Spec, data: TaggingData, representations: Representations, loop: Loop) -> Trained:
    """Run a method. For entities, fit each tagger's threshold and confidence on sentences that it has not seen.

    Without a dev set, that takes a second run of the method, with a part of the sentences held out.
    """
    fitted = method(job, data, representations, loop)
    outcome, measure = fitted.outcome, _measure(data)
    finish: Callable[[Chain], Tagger] = measure.untried
    finish_baseline = finish
    if data.scheme and (splits := data.problem.trials(measure.folds)):
        (rest, held_out), trial = splits[0], fitted
        if not data.problem.dev:
            fewer = replace(data, problem=replace(data.problem, labelled=rest))
            trial = method(job, fewer, representations, loop.stage("calibration"))
        finish = measure.trial([trial.outcome.model], [held_out]).finish
        if trial.baseline:
            finish_baseline = measure.trial([trial.baseline], [held_out]).finish
    baseline = finish_baseline(fitted.baseline) if fitted.baseline else None
    return Trained(Outcome(finish(outcome.model), outcome.history, outcome.stop_reason), baseline, fitted.metrics)


def _pool(job: Spec, data: TaggingData) -> int:
    """About how many raw tokens `auto` may label."""
    if not job.teacher_rows:
        return job.pool
    return ceil(job.teacher_rows * data.problem.raw_tokens / data.problem.raw.sum("count", _sentence_count))


def _sentence_count(tokens: Tokens) -> int:
    return int(np.count_nonzero(tokens.sequences.lengths))


def _measure(data: TaggingData) -> Measure:
    return SpanF1(data.scheme.types) if data.scheme else ACCURACY


def _loop_name(name: str, data: TaggingData) -> str:
    """Entities have loops of their own, since softcount 0.1.0 stored checkpoints of them with other tag numbers."""
    return f"{name}-spans" if data.scheme else name


def _representations(job: Spec, data: TaggingData, workspace: Workspace) -> Representations:
    """Load or learn the word vectors, clusters, names and encoder that the job uses."""
    found, wanted = Representations(names=data.names), job.representations
    if job.encoder:
        found = replace(found, encoder=_encoder(job.encoder, job, data))
    if job.word_clusters:
        if not isinstance(saved := load_model(job.word_clusters).model, BrownModel):
            raise InputError(f"{job.word_clusters} holds no word clusters. Name a run of `brown`, or a `paths` file.")
        found, wanted = replace(found, clusters=saved.clusters), wanted - {"clusters"}
    if not (data.corpus and data.corpus.rows):
        if wanted and (wanted & set(job.features) or job.method != "auto"):
            raise InputError(f"Word {' and '.join(sorted(wanted))} are learned from raw text. Name some as DATA.")
        return found
    if "vectors" in wanted:
        text, least = (data.text.map(pieces_of), ENTITY_MIN_COUNT) if data.scheme else (data.text, 1)
        loop = workspace.loop(_loop_name("vectors", data), 1)
        found = replace(found, vectors=once(lambda: learn_word_vectors(text, least), loop))
    if "clusters" in wanted:
        forms, loop = data.text.map(Tokens.respelt, folded), workspace.loop("clusters", CLUSTERING_ROUNDS)
        found = replace(found, clusters=learn_word_clusters(forms, BrownSettings(job.clusters), loop).model)
    return found


def _encoder(model: str, job: Spec, data: TaggingData) -> TokenEncoder:
    labelled = data.problem.labelled
    sample = labelled.tokens.take(np.arange(0, len(labelled), 1 + len(labelled) // (SCALING_SENTENCES + 1)))
    return TokenEncoder.fitted(Pretrained.of(model, job.encoder_runtime), sample)


def _distillation(job: Spec, data: TaggingData, workspace: Workspace) -> Distillation | None:
    if not job.teacher:
        return None
    encoder = _encoder(job.teacher.removeprefix(ENCODER), job, data)

    def distil() -> StaticVectors:
        seen = data.problem.labelled.tokens + data.problem.pool(job.pool)
        return distil_static_vectors(encoder.pretrained, seen.words, workspace.cluster)

    return Distillation(encoder, once(distil, workspace.loop("static-vectors", 1)))


def _from_names(job: Spec, data: TaggingData, representations: Representations, loop: Loop) -> Fitted:
    raw = data.problem.pool(job.pool)
    assert data.names
    listed = Tagged(raw, listed_tags(data.names, raw), len(data.tags))
    if not len(listed.spans):
        raise InputError(
            f"No name of {job.dictionary} that has one type is among the {len(listed.tags):,} tokens of DATA that "
            "were read. List more names, raise --pool, or give tagged sentences with --labelled."
        )
    outcome = from_names(data.problem, listed, _sequence_learner(job, data), representations, loop)
    return Fitted(outcome, None, {"listed_spans": len(listed.spans)})


def _supervised(job: Spec, data: TaggingData, representations: Representations, loop: Loop) -> Fitted:
    problem = data.problem
    each = [representations] if representations.empty else [Representations(), representations]  # the baseline first
    taggers: list[Chain]
    if job.learners == ("hmm",):
        taggers = [HmmTraining(problem.labelled, data.dictionary, one, job.seed).supervised() for one in each]
    else:
        learner = _sequence_learner(job, data)
        taggers = [*train(problem, [CrfTraining(learner, problem.labelled, one) for one in each], loop)]
    return Fitted(Outcome(taggers[-1], (), "labelled rows only"), taggers[0])


def _baum_welch(job: Spec, data: TaggingData, representations: Representations, loop: Loop) -> Fitted:
    problem = data.problem
    training = HmmTraining(problem.labelled, data.dictionary, representations, job.seed, _measure(data))
    plain = training if representations.empty else replace(training, representations=Representations())
    baseline = plain.supervised() if problem.labelled else None
    if job.states or not job.keep_best:
        watched = None if job.states else problem.dev
        return Fitted(training.baum_welch(problem.raw, job.unlabelled_weight, loop, watched), baseline)
    outcome, best = training.best_round(problem, job.unlabelled_weight, loop)
    return Fitted(outcome, baseline, {"kept_round": best})


def _stacked(job: Spec, data: TaggingData, representations: Representations, loop: Loop) -> Fitted:
    """Run a method of classification on the row of features that stacking makes for each token."""
    if len(data.problem.labelled) < 2:
        raise InputError(f"--method {job.method} cross-validates a tagger, and so needs two tagged sentences or more.")

    def classify_tokens(problem: Problem, loop: Loop) -> Outcome[RowScorer]:
        if job.method == "scnn":
            return Scnn(Rule(VIEW), threshold=job.threshold)(problem, loop)
        return Setup(job.token_options, VIEW, problem.labelled, job.seed).method()(problem, loop)

    pool = 0 if job.method == "stacking" else job.pool
    outcome, baseline = stack(data.problem, representations, classify_tokens, pool, loop)
    return Fitted(outcome, baseline)


def _sequence_learner(job: Spec, data: TaggingData) -> CrfLearner:
    learner = replace(SEQUENCE_LEARNERS[job.learners[0]], seed=job.seed)
    return (
        replace(learner, dropout=ENTITY_DROPOUT, hidden=min(learner.hidden, ENTITY_HIDDEN)) if data.scheme else learner
    )


METHODS: dict[str, Method] = {
    "supervised": _supervised,
    "baum-welch": _baum_welch,
    **dict.fromkeys(("stacking", "scnn", *WRAPPERS), _stacked),
}
