from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pytest

from softcount.engine.shards import Shards
from softcount.features.structured.treebank import AT_SPACES
from softcount.methods.rounds import Loop, Outcome
from softcount.methods.tagging import auto, recipes, stacking
from softcount.methods.tagging.baum_welch import HmmTraining
from softcount.methods.tagging.discriminative import Representations
from softcount.methods.tagging.measures import ACCURACY
from softcount.methods.tagging.problem import Tagged, TaggingProblem
from softcount.models.tagging.training import CrfLearner


def tagged(sentences, tags):
    tokens = AT_SPACES.tokenise(pa.array(sentences, pa.large_string()))
    return Tagged(tokens, np.array(tags, np.int32), 2)


def numbered(count):
    """Sentence n is the one word `n`, so a set of words says which sentences were seen."""
    return tagged([str(n) for n in range(count)], np.arange(count) % 2)


def words(sentences):
    return sentences.tokens.running.to_pylist()


def problem_of(labelled, raw, dev=None):
    return TaggingProblem(labelled, Shards.here(raw.tokens), len(raw.tags), dev)


@pytest.mark.parametrize("count", [5, 23, 400])
def test_a_trial_holds_out_a_fifth_and_trains_on_the_rest(count):
    labelled = numbered(count)
    [(rest, held_out)] = problem_of(labelled, labelled).trials()
    assert len(held_out) == count // 5
    assert sorted(words(rest) + words(held_out), key=int) == words(labelled)


@dataclass(frozen=True)
class Memoriser:
    """Gives tag 1 to the words that it was trained on, and tag 0 to any other."""

    seen: list[str]

    def posteriors(self, tokens):
        return np.eye(2)[[int(word in self.seen) for word in tokens.running.to_pylist()]]


def test_stacking_describes_each_sentence_by_a_tagger_that_never_saw_it(monkeypatch):
    taggers, given = [], []

    def train(problem, trainings, loop):
        taggers.extend(Memoriser(words(training.tagged)) for training in trainings)
        return taggers

    def method(problem, loop):
        given.append(problem.labelled)
        return Outcome(None, (), "finished")

    monkeypatch.setattr(stacking, "train", train)
    labelled = numbered(12)
    _, base = stacking.stack(problem_of(labelled, labelled), Representations(), method, 12, Loop(1))
    assert base.seen == words(labelled)
    assert [len(tagger.seen) for tagger in taggers[1:]] == [9] * 4
    assert given[0].rows.matrices[stacking.FEATURES].toarray()[:, :2].tolist() == [[1, 0]] * 12
    assert given[0].labels.tolist() == labelled.tags.tolist()


@dataclass(frozen=True)
class Scripted:
    """Tags the first `right` sentences of `numbered` correctly, and the others wrongly."""

    step: int
    right: int

    def tag(self, tokens):
        numbers = np.array(tokens.running.to_pylist(), np.int32)
        return np.where(numbers < self.right, numbers % 2, 1 - numbers % 2).astype(np.int32)


@pytest.mark.parametrize("with_dev", [True, False])
@pytest.mark.parametrize(
    ("right", "kept"),
    [
        ((5, 10, 15), [True, True, True]),
        ((5, 15, 10), [True, True, False]),
        ((10, 5, 15), [True, False, True]),
        ((15, 5, 10), [True, False, False]),
        ((10, 10, 10), [True, False, False]),
    ],
)
def test_auto_keeps_a_step_only_if_it_tags_better(monkeypatch, right, kept, with_dev):
    representations, trained = Representations(vectors="some"), {}

    def train(problem, trainings, loop):
        taggers = []
        for training in trainings:
            step = 2 if training.model_tagged else int(training.representations == representations)
            trained[step] = training
            taggers.append(Scripted(step, right[step]))
        return taggers

    monkeypatch.setattr(recipes, "train", train)
    labelled = numbered(20)
    problem = problem_of(labelled, labelled, labelled if with_dev else None)
    chosen = auto.choose(problem, CrfLearner(), representations, 20, Loop(1))
    assert [record["kept"] for record in chosen.history] == kept
    assert (chosen.baseline.step, chosen.model.step) == (0, np.flatnonzero(kept)[-1])
    assert len(trained[chosen.model.step].tagged) == len(labelled)
    assert (trained[2].representations == representations) == kept[1]


def noisy(count, seed):
    """Tags mostly alternate, and each has ten words, of which four are shared."""
    random = np.random.default_rng(seed)
    tags = np.cumsum(random.random((count, 6)) < 0.85, axis=1) % 2
    ids = 6 * tags + random.integers(10, size=tags.shape)
    return tagged([" ".join(chr(ord("a") + at) for at in row) for row in ids], tags.ravel())


@pytest.mark.parametrize("em_helps", [True, False])
def test_baum_welch_keeps_the_model_of_the_round_that_tags_best(em_helps):
    labelled, raw, dev = noisy(3, 0), noisy(200, 1), noisy(100, 2)
    training = HmmTraining(labelled, labelled.take(np.arange(0)))
    models = [training.supervised()]
    if not em_helps:  # no round can beat the supervised tagger on its own output
        dev = replace(dev, tags=models[0].tag(dev.tokens))
    problem = problem_of(labelled, raw, dev)
    models += [training.baum_welch(problem.raw, 1.0, Loop(rounds)).model for rounds in range(1, 7)]
    accuracies = [dev.marks(model).mean() for model in models]

    outcome, best = training.best_round(problem, 1.0, Loop(6))
    assert [record[ACCURACY.key] for record in outcome.history] == accuracies[1:]
    assert best == np.argmax(accuracies)
    assert (best > 0) == em_helps
    np.testing.assert_array_equal(outcome.model.hmm.emissions, models[best].hmm.emissions)
