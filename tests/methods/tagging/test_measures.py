from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pytest
from scipy.special import expit

from softcount.methods.tagging.entities import SpanTagger
from softcount.methods.tagging.measures import SpanF1
from softcount.methods.tagging.problem import Tagged, alone
from softcount.models.tagging.chain import Lattice

SPAN_F1 = SpanF1(("PER",))


@dataclass
class Scripted:
    """Gives each one-word sentence these log-odds of being an entity."""

    odds: np.ndarray

    def lattices(self, tokens):
        scores = np.column_stack([np.zeros_like(self.odds), self.odds, np.zeros_like(self.odds)])
        yield Lattice(scores, np.zeros((4, 4)), tokens.sequences.offsets)


def test_a_trial_calibrates_an_overconfident_chain_and_finds_the_best_threshold():
    random = np.random.default_rng(0)
    odds = random.normal(-3, 3, 20_000)
    chances = expit(0.5 * odds - 1.5)
    gold = Tagged(alone(pa.array(["w"] * len(odds))), (random.random(len(odds)) < chances).astype(np.int32), 3)
    trial = SPAN_F1.trial([Scripted(odds)], [gold])
    tagger = trial.finish(Scripted(odds))
    spans, confidence = tagger.find(gold.tokens)
    assert np.abs(confidence - chances[spans.starts]).mean() < 0.02

    def f1(tags):
        return 2 * (tags & gold.tags).sum() / (tags.sum() + gold.tags.sum())

    assert trial.score == pytest.approx(f1(tagger.tag(gold.tokens)))
    assert trial.details["types"]["PER"]["f1"] == trial.score
    assert trial.score > max(f1(odds > cut) for cut in np.linspace(-3, 3, 25)) - 0.005
    assert trial.score > f1(SpanTagger(Scripted(odds), 0.1).tag(gold.tokens)) + 0.005


def test_a_few_lucky_spans_do_not_decide_the_calibration_and_more_training_raises_it():
    chain, gold = Scripted(np.zeros(4)), Tagged(alone(pa.array(list("abcd"))), np.ones(4, np.int32), 3)
    taggers = [SpanF1(("PER",), share).trial([chain], [gold]).finish(chain) for share in (1, 0.5)]
    same, more = (tagger.confidence(np.array([0.5]))[0] for tagger in taggers)
    assert 0.3 < same < more < 0.4


def test_only_sure_spans_become_labels_and_doubtful_ones_are_left_open():
    tags = SPAN_F1.pseudo_labels(Scripted(np.array([3.0, -1, -6])), alone(pa.array(list("abc"))))
    assert tags.tolist() == [1, -1, 0]
