"""Trains the tagger that a job's options ask for, and the supervised baseline that it is compared with."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from softcount.errors import InputError
from softcount.features.text.tokeniser import Tokens
from softcount.features.words.spelling import folded
from softcount.features.words.word_vectors import learn_word_vectors
from softcount.methods.classification.problem import Problem
from softcount.methods.classification.setup import Setup
from softcount.methods.prototypes.condensation import Scnn
from softcount.methods.prototypes.rule import Rule
from softcount.methods.rounds import Loop, Outcome, once
from softcount.methods.tagging.auto import choose
from softcount.methods.tagging.baum_welch import HmmTraining
from softcount.methods.tagging.discriminative import CrfTraining, Representations, train
from softcount.methods.tagging.problem import Tagger
from softcount.methods.tagging.stacking import FEATURES, stack
from softcount.methods.unsupervised.brown import BrownSettings, learn_word_clusters
from softcount.metrics.tags import against_baseline
from softcount.models.classification.row_scorers import RowScorer
from softcount.models.rows import View
from softcount.models.tagging.training import CrfLearner
from softcount.tasks.run.saved import load_model
from softcount.tasks.run.workspace import Workspace
from softcount.tasks.verbs.brown.model import BrownModel
from softcount.tasks.verbs.tag.reading import TaggingData
from softcount.tasks.verbs.tag.spec import WRAPPERS, Spec

CLUSTERING_ROUNDS = 5
VIEW = View((FEATURES,))
SEQUENCE_LEARNERS = {"crf": CrfLearner(), "maxent": CrfLearner(hidden=0, chained=False)}


@dataclass(frozen=True)
class Trained:
    outcome: Outcome[Tagger]
    baseline: Tagger | None  # of the same kind, from the tagged sentences alone
    metrics: dict[str, Any] = field(default_factory=dict)  # the method's own


def learn_tagger(job: Spec, data: TaggingData, workspace: Workspace) -> Trained:
    loop = workspace.loop(job.method, job.rounds, job.tolerance)
    if not data.problem.raw_tokens and job.method not in ("auto", "supervised", "stacking"):
        raise InputError(f"--method {job.method} learns from raw text, but there is none. Name some as DATA.")
    method = METHODS[job.method]
    return method(job, data, _representations(job, data, workspace), loop)


def _representations(job: Spec, data: TaggingData, workspace: Workspace) -> Representations:
    """Load or learn the word vectors and clusters that the job uses."""
    found, wanted = Representations(), job.representations
    if job.word_clusters:
        if not isinstance(saved := load_model(job.word_clusters).model, BrownModel):
            raise InputError(f"{job.word_clusters} holds no word clusters. Name a run of `brown`, or a `paths` file.")
        found, wanted = Representations(clusters=saved.clusters), wanted - {"clusters"}
    if not (data.corpus and data.corpus.rows):
        if wanted and (job.features or job.method != "auto"):
            raise InputError(f"Word {' and '.join(sorted(wanted))} are learned from raw text. Name some as DATA.")
        return found
    if "vectors" in wanted:
        found = replace(found, vectors=once(lambda: learn_word_vectors(data.text), workspace.loop("vectors", 1)))
    if "clusters" in wanted:
        forms, loop = data.text.map(Tokens.respelt, folded), workspace.loop("clusters", CLUSTERING_ROUNDS)
        found = replace(found, clusters=learn_word_clusters(forms, BrownSettings(job.clusters), loop).model)
    return found


def _auto(job: Spec, data: TaggingData, representations: Representations, loop: Loop) -> Trained:
    if representations.empty:
        return _supervised(job, data, representations, loop)
    chosen = choose(data.problem, _sequence_learner(job), representations, job.pool, loop)
    held_out = {"held_out": against_baseline(*chosen.marks)} if chosen.marks and not data.problem.dev else {}
    return Trained(chosen, chosen.baseline, held_out)


def _supervised(job: Spec, data: TaggingData, representations: Representations, loop: Loop) -> Trained:
    problem = data.problem
    each = [representations] if representations.empty else [Representations(), representations]  # the baseline first
    taggers: list[Tagger]
    if job.learners == ("hmm",):
        taggers = [HmmTraining(problem.labelled, data.dictionary, one, job.seed).supervised() for one in each]
    else:
        taggers = [*train(problem, [CrfTraining(_sequence_learner(job), problem.labelled, one) for one in each], loop)]
    return Trained(Outcome(taggers[-1], (), "labelled rows only"), taggers[0])


def _baum_welch(job: Spec, data: TaggingData, representations: Representations, loop: Loop) -> Trained:
    problem = data.problem
    training = HmmTraining(problem.labelled, data.dictionary, representations, job.seed)
    plain = training if representations.empty else replace(training, representations=Representations())
    baseline = plain.supervised() if problem.labelled else None
    if job.states or not job.keep_best:
        watched = None if job.states else problem.dev
        return Trained(training.baum_welch(problem.raw, job.unlabelled_weight, loop, watched), baseline)
    outcome, best = training.best_round(problem, job.unlabelled_weight, loop)
    return Trained(outcome, baseline, {"kept_round": best})


def _stacked(job: Spec, data: TaggingData, representations: Representations, loop: Loop) -> Trained:
    """Run a method of classification on the row of features that stacking makes for each token."""
    if len(data.problem.labelled) < 2:
        raise InputError(f"--method {job.method} cross-validates a tagger, and so needs two tagged sentences or more.")

    def classify_tokens(problem: Problem, loop: Loop) -> Outcome[RowScorer]:
        if job.method == "scnn":
            return Scnn(Rule(VIEW), threshold=job.threshold)(problem, loop)
        return Setup(job.token_options, VIEW, problem.labelled, job.seed).method()(problem, loop)

    pool = 0 if job.method == "stacking" else job.pool
    outcome, baseline = stack(data.problem, representations, classify_tokens, pool, loop)
    return Trained(outcome, baseline)


def _sequence_learner(job: Spec) -> CrfLearner:
    return replace(SEQUENCE_LEARNERS[job.learners[0]], seed=job.seed)


METHODS: dict[str, Callable[[Spec, TaggingData, Representations, Loop], Trained]] = {
    "auto": _auto,
    "supervised": _supervised,
    "baum-welch": _baum_welch,
    **dict.fromkeys(("stacking", "scnn", *WRAPPERS), _stacked),
}
