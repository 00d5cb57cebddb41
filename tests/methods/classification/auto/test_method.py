from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
import toy

from softcount.corpus.columns.column import ROW
from softcount.engine.shards import Shards
from softcount.features.encoder import Encoder
from softcount.features.text.terms import learn_terms
from softcount.jobs.options import TermOptions
from softcount.methods.classification.auto import blend, method
from softcount.methods.classification.auto.method import Auto, Grounds
from softcount.methods.classification.baseline import baseline
from softcount.methods.classification.problem import Problem
from softcount.methods.rounds import Loop
from softcount.models.rows import Examples
from softcount.verbs.shared.tokenising import analyser, term_settings


@pytest.mark.parametrize("first_classes", [3, 2])
def test_a_refit_on_the_same_encoded_corpus_needs_no_trial_and_is_as_good(monkeypatch, first_classes):
    table = pa.table({ROW: np.arange(600), "text": toy.texts(600)["text"].cast(pa.large_string())})
    words, _ = learn_terms(Shards.here(table), "text", analyser(TermOptions()), term_settings(TermOptions()))
    encoder, truth = Encoder({"words": words}), np.arange(600) % 3
    rows = encoder.encode(table)

    def given(count, classes):
        kept, names = (rows.numbers < count) & (truth < classes), toy.NAMES[:classes].tolist()
        labelled = Examples.of(rows.take(kept), truth[kept], classes)
        problem = replace(Problem.of(labelled, Shards.here(rows)), mix=np.full(classes, 1 / classes))
        return Auto(
            encoder, dict(zip(names, names, strict=True)), baseline(toy.WORDS, encoder, labelled, names)
        ), problem

    auto, problem = given(12, first_classes)
    earlier = auto(problem, Loop(3))
    auto, problem = given(18, 3)
    afresh = auto(problem, Loop(3))
    monkeypatch.delattr(blend, "run_trial")
    monkeypatch.delattr(method, "learn_corpus_lsa")
    refitted = auto.refit(earlier, problem, Loop(2))

    assert (refitted.reason, refitted.weights) == (Grounds.EARLIER_FIT, earlier.weights)
    ours, theirs = (np.mean(one.model.scores(rows).argmax(axis=1) == truth) for one in (refitted, afresh))
    assert ours > theirs - 0.02 > 0.9
