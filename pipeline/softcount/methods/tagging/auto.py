"""The default tagger: a CRF, then word representations, then self-training, each kept only if it tags better."""

from dataclasses import dataclass, replace
from functools import reduce
from operator import add

from softcount.arrays import Bools
from softcount.features.text.tokeniser import Tokens
from softcount.methods.rounds import Loop, Outcome
from softcount.methods.tagging.discriminative import CrfTagger, CrfTraining, Representations, train
from softcount.methods.tagging.problem import ACCURACY, Tagged, Tagger, TaggingProblem
from softcount.models.tagging.training import CrfLearner

STEPS = ("supervised", "word representations", "self-training")


@dataclass(frozen=True)
class Chosen(Outcome[Tagger]):
    baseline: Tagger  # from the tagged sentences alone
    marks: tuple[Bools, Bools] | None  # which dev or held-out tokens are right: for this model, and for the baseline


def choose(
    problem: TaggingProblem, learner: CrfLearner, representations: Representations, pool: int, loop: Loop
) -> Chosen:
    """Try each of `STEPS` on held-out sentences, and return the tagger made by the steps that raised accuracy.

    Without a dev set, a part of the tagged sentences is held out, and the steps that are kept are run again on all of
    them. Self-training uses about `pool` raw tokens.
    """
    labelled = problem.labelled
    rest, held_out = problem.trial()
    trainings = [CrfTraining(learner, labelled), CrfTraining(learner, labelled, representations)]
    if not held_out:
        baseline, tagger = train(problem, trainings, loop.stage("training"))
        return Chosen(tagger, (), "too few sentences to hold any out", baseline, None)

    raw = reduce(add, problem.sample(pool).gather("sample", _same))
    trials = [replace(training, tagged=rest) for training in trainings]
    taggers = train(problem, trials, loop.stage("trials"))
    marks = [held_out.marks(tagger) for tagger in taggers]
    best = int(marks[1].sum() > marks[0].sum())
    taggers.append(_self_trained(problem, trials[best], taggers[best], raw, loop.stage("self-training trial")))
    marks.append(held_out.marks(taggers[2]))
    kept = [True, best == 1, bool(marks[2].sum() > marks[best].sum())]

    if not problem.dev:
        taggers = train(problem, trainings[: best + 1], loop.stage("training"))
        if kept[2]:
            taggers.append(_self_trained(problem, trainings[best], taggers[best], raw, loop.stage("self-training")))
    history = tuple(
        {"round": at + 1, "step": step, ACCURACY: float(marks[at].mean()), "kept": kept[at]}
        for at, step in enumerate(STEPS)
    )
    last = -1 if kept[2] else best
    return Chosen(taggers[last], history, "every step tried", taggers[0], (marks[last], marks[0]))


def _self_trained(
    problem: TaggingProblem, training: CrfTraining, tagger: CrfTagger, raw: Tokens, loop: Loop
) -> CrfTagger:
    """Tag the raw sentences with `tagger`, and train a new CRF, under dropout, on those and the tagged ones."""
    pseudo_labelled = Tagged(raw, tagger.tag(raw), training.tagged.size)
    return train(problem, [replace(training, model_tagged=pseudo_labelled)], loop)[0]


def _same(tokens: Tokens) -> Tokens:
    return tokens
