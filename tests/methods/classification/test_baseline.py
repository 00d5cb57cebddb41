import numpy as np
import pyarrow as pa
import pytest

from softcount.corpus.columns.column import ROW
from softcount.engine.shards import Shards
from softcount.features.encoder import Encoder
from softcount.features.text.bags import Analyser
from softcount.features.text.terms import TermSettings, learn_terms
from softcount.features.text.tokeniser import Tokeniser
from softcount.methods.classification.baseline import baseline, name_words
from softcount.methods.classification.problem import Supervised
from softcount.models.rows import Examples, View


def predictions(labelled, classes, texts):
    """`labelled` has a text for each class in turn."""
    table = pa.table({ROW: np.arange(len(labelled + texts)), "text": pa.array(labelled + texts, pa.large_string())})
    encoder = Encoder({"words": learn_terms(Shards.here(table), "text", Analyser(Tokeniser()), TermSettings())[0]})
    examples = Examples.of(encoder.encode(table[: len(labelled)]), np.arange(len(labelled)) % 2, 2)
    model = Supervised(baseline(View(("words",)), encoder, examples, classes)).fit(examples)
    return model.scores(encoder.encode(table[len(labelled) :])).argmax(axis=1).tolist()


def test_a_word_takes_the_class_of_those_that_are_spelt_like_it():
    assert predictions(["refunded", "delivery"], ["a", "b"], ["refunds", "delivered", "refunding"]) == [0, 1, 0]


def test_class_names_are_evidence():
    assert predictions(["xx", "yy"], ["card_arrival", "lostPin"], ["pin", "arrival", "lost"]) == [1, 0, 1]


def test_names_that_the_labelled_rows_contradict_are_dropped():
    labelled, texts = ["green xx", "red yy"] * 3, ["red", "green", "apple"]
    assert predictions(labelled, ["red apple", "green"], texts) == predictions(labelled, ["a", "b"], texts)


@pytest.mark.parametrize(("name", "words"), [("cardArrival_2", "card Arrival"), ("c12", ""), ("7", ""), ("猫", "猫")])
def test_codes_are_no_part_of_a_name(name, words):
    assert name_words(name) == words
