"""From a job's options to a trained tagger, and the supervised one that it is set against."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from softcount.errors import InputError
from softcount.features.spelling import folded
from softcount.features.tokeniser import Tokens
from softcount.features.word_vectors import learn_word_vectors
from softcount.methods.brown import BrownSettings, learn_word_clusters
from softcount.methods.condensation import Scnn
from softcount.methods.problem import Method, Student, Supervised
from softcount.methods.prototypes import Rule
from softcount.methods.pseudo_labels import Selection
from softcount.methods.rounds import Loop, Outcome, once
from softcount.methods.self_training import SelfTraining
from softcount.methods.tagging.auto import choose
from softcount.methods.tagging.baum_welch import HmmLesson
from softcount.methods.tagging.discriminative import Lesson, Representations, train
from softcount.methods.tagging.problem import Tagger
from softcount.methods.tagging.stacking import FEATURES, stack
from softcount.methods.tri_training import TriTraining
from softcount.metrics.tags import against_baseline
from softcount.models.learner import Learner
from softcount.models.linear import Logistic, Ridge, Svm
from softcount.models.naive_bayes import NaiveBayes
from softcount.models.perceptron import Perceptron
from softcount.models.rows import View
from softcount.models.tagging.training import CrfLearner
from softcount.tasks.brown.model import BrownModel
from softcount.tasks.saved import load_model
from softcount.tasks.tag.reading import Material
from softcount.tasks.tag.spec import Spec
from softcount.tasks.variants import variant_of
from softcount.tasks.workspace import Workspace

CLUSTERING_ROUNDS = 5
VIEW = View((FEATURES,))
SEQUENCE_LEARNERS = {"crf": CrfLearner(), "maxent": CrfLearner(hidden=0, chained=False)}
TOKEN_LEARNERS: dict[str, Learner] = {
    "maxent": Logistic(),
    "naive-bayes": NaiveBayes(),
    "svm": Svm(),
    "perceptron": Perceptron(),
    "ridge": Ridge(),
}


@dataclass(frozen=True)
class Trained:
    outcome: Outcome[Tagger]
    baseline: Tagger | None  # of the same kind, from the tagged sentences alone
    metrics: dict[str, Any] = field(default_factory=dict)  # the method's own


def learn_tagger(job: Spec, material: Material, workspace: Workspace) -> Trained:
    loop = workspace.loop(job.method, job.rounds, job.tolerance)
    if not material.problem.raw_tokens and job.method not in ("auto", "supervised", "stacking"):
        raise InputError(f"--method {job.method} learns from raw text, but there is none. Name some as DATA.")
    method = METHODS.get(job.method) or partial(
        _stacked, _token_method(job)
    )  # which may refuse, so before any learning
    return method(job, material, _representations(job, material, workspace), loop)


def _representations(job: Spec, material: Material, workspace: Workspace) -> Representations:
    found, wanted = Representations(), job.representations
    if job.word_clusters:
        if not isinstance(saved := load_model(job.word_clusters).model, BrownModel):
            raise InputError(f"{job.word_clusters} holds no word clusters. Name a run of `brown`, or a `paths` file.")
        found, wanted = Representations(clusters=saved.clusters), wanted - {"clusters"}
    if not (material.corpus and material.corpus.rows):
        if wanted and (job.features or job.method != "auto"):
            raise InputError(f"Word {' and '.join(sorted(wanted))} are learned from raw text. Name some as DATA.")
        return found
    if "vectors" in wanted:
        found = replace(found, vectors=once(lambda: learn_word_vectors(material.text), workspace.loop("vectors", 1)))
    if "clusters" in wanted:
        forms, loop = material.text.map(Tokens.respelt, folded), workspace.loop("clusters", CLUSTERING_ROUNDS)
        found = replace(found, clusters=learn_word_clusters(forms, BrownSettings(job.clusters), loop).model)
    return found


def _auto(job: Spec, material: Material, representations: Representations, loop: Loop) -> Trained:
    if representations.empty:
        return _supervised(job, material, representations, loop)
    chosen = choose(material.problem, _sequence_learner(job), representations, job.pool, loop)
    held_out = {"held_out": against_baseline(*chosen.marks)} if chosen.marks and not material.problem.dev else {}
    return Trained(chosen, chosen.baseline, held_out)


def _supervised(job: Spec, material: Material, representations: Representations, loop: Loop) -> Trained:
    problem = material.problem
    each = [representations] if representations.empty else [Representations(), representations]  # the baseline first
    taggers: list[Tagger]
    if job.learners == ("hmm",):
        taggers = [HmmLesson(problem.labelled, material.dictionary, one, job.seed).supervised() for one in each]
    else:
        taggers = [*train(problem, [Lesson(_sequence_learner(job), problem.labelled, one) for one in each], loop)]
    return Trained(Outcome(taggers[-1], (), "labelled rows only"), taggers[0])


def _baum_welch(job: Spec, material: Material, representations: Representations, loop: Loop) -> Trained:
    problem = material.problem
    lesson = HmmLesson(problem.labelled, material.dictionary, representations, job.seed)
    plain = lesson if representations.empty else replace(lesson, representations=Representations())
    baseline = plain.supervised() if problem.labelled else None
    if job.states or not job.keep_best:
        watched = None if job.states else problem.dev
        return Trained(lesson.baum_welch(problem.raw, job.unlabelled_weight, loop, watched), baseline)
    outcome, best = lesson.best_round(problem, job.unlabelled_weight, loop)
    return Trained(outcome, baseline, {"kept_round": best})


def _stacked(method: Method, job: Spec, material: Material, representations: Representations, loop: Loop) -> Trained:
    if len(material.problem.labelled) < 2:
        raise InputError(f"--method {job.method} cross-validates a tagger, and so needs two tagged sentences or more.")
    pool = 0 if job.method == "stacking" else job.pool
    return Trained(*stack(material.problem, representations, method, pool, loop))


def _sequence_learner(job: Spec) -> CrfLearner:
    return replace(SEQUENCE_LEARNERS[job.learners[0]], seed=job.seed)


def _token_method(job: Spec) -> Method:
    if job.method == "scnn":
        return Scnn(Rule(VIEW), threshold=job.threshold)
    students = [Student(TOKEN_LEARNERS[name], VIEW, name) for name in job.learners]
    if job.method == "stacking":
        return Supervised(students[0])
    variant, weight = variant_of(job.method, job.variant), job.unlabelled_weight
    if job.method == "self-training":
        return SelfTraining(students[0], variant, Selection(job.threshold), weight)
    return TriTraining.of((students * 3)[:3], variant, weight)


METHODS: dict[str, Callable[[Spec, Material, Representations, Loop], Trained]] = {
    "auto": _auto,
    "supervised": _supervised,
    "baum-welch": _baum_welch,
}
"""The others are methods of classification, run on the rows that stacking makes."""
