"""The methods of `tag` other than `auto`, each set up from a job's options."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from softcount.errors import InputError
from softcount.methods.classification.problem import Problem
from softcount.methods.classification.setup import Setup
from softcount.methods.prototypes.condensation import Scnn
from softcount.methods.prototypes.rule import Rule
from softcount.methods.rounds import Loop, Outcome
from softcount.methods.tagging.baum_welch import HmmTraining
from softcount.methods.tagging.discriminative import CrfTraining, Representations, for_entities, train
from softcount.methods.tagging.distant import from_names, listed_tags
from softcount.methods.tagging.problem import PathScorer, Tagged
from softcount.methods.tagging.stacking import FEATURES, stack
from softcount.models.classification.row_scorers import RowScorer
from softcount.models.rows import View
from softcount.models.tagging.training import CrfLearner
from softcount.verbs.tag.reading import TaggingData
from softcount.verbs.tag.spec import WRAPPERS, Spec

VIEW = View((FEATURES,))
SEQUENCE_LEARNERS = {"crf": CrfLearner(), "maxent": CrfLearner(hidden=0, chained=False)}


@dataclass(frozen=True)
class Fitted:
    """What a method other than `auto` returns. For entities, its chains have yet to be given a threshold."""

    outcome: Outcome[PathScorer]
    baseline: PathScorer | None
    metrics: dict[str, Any] = field(default_factory=dict)


Method = Callable[[Spec, TaggingData, Representations, Loop], Fitted]


def from_dictionary(job: Spec, data: TaggingData, representations: Representations, loop: Loop) -> Fitted:
    raw = data.problem.pool(job.pool)
    assert data.names
    listed = Tagged(raw, listed_tags(data.names, raw), len(data.tags))
    if not len(listed.spans):
        raise InputError(
            f"No name of {job.dictionary} that has one type is among the {len(listed.tags):,} tokens of DATA that "
            "were read. List more names, raise --pool, or give tagged sentences with --labelled."
        )
    outcome = from_names(data.problem, listed, sequence_learner(job, data), representations, loop)
    return Fitted(outcome, None, {"listed_spans": len(listed.spans)})


def _supervised(job: Spec, data: TaggingData, representations: Representations, loop: Loop) -> Fitted:
    problem = data.problem
    each = [representations] if representations.empty else [Representations(), representations]  # the baseline first
    taggers: list[PathScorer]
    if job.learners == ("hmm",):
        taggers = [HmmTraining(problem.labelled, data.dictionary, one, job.seed).supervised() for one in each]
    else:
        learner = sequence_learner(job, data)
        taggers = [*train(problem, [CrfTraining(learner, problem.labelled, one) for one in each], loop)]
    return Fitted(Outcome(taggers[-1], (), "labelled rows only"), taggers[0])


def _baum_welch(job: Spec, data: TaggingData, representations: Representations, loop: Loop) -> Fitted:
    problem = data.problem
    training = HmmTraining(problem.labelled, data.dictionary, representations, job.seed, data.measure)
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


def sequence_learner(job: Spec, data: TaggingData) -> CrfLearner:
    learner = replace(SEQUENCE_LEARNERS[job.learners[0]], seed=job.seed)
    return for_entities(learner) if data.scheme else learner


METHODS: dict[str, Method] = {
    "supervised": _supervised,
    "baum-welch": _baum_welch,
    **dict.fromkeys(("stacking", "scnn", *WRAPPERS), _stacked),
}
