from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
import toy

from softcount.engine.shards import Shards
from softcount.features.text.bags import Analyser
from softcount.features.text.terms import TermSettings, learn_terms
from softcount.features.text.tokeniser import Tokeniser
from softcount.features.text.word_pairs import PAIRS_LENGTH, WordsAndPairs


def table(texts):
    return pa.table({"text": pa.array(texts, pa.large_string())})


@pytest.fixture(scope="module")
def words():
    corpus = Shards.here(table(toy.texts(200)["text"].to_pylist()))
    return learn_terms(corpus, "text", Analyser(Tokeniser()), TermSettings())[0]


def test_the_kernels_match_a_plain_version(words):
    texts = [*toy.texts(20, 1)["text"].to_pylist(), "", "unknown", "w1 unknown w2 w3 w2 w3", "unknown w4"]
    step, size = WordsAndPairs.of(words, table(texts[10:])), len(words.vocabulary)
    ids = {word: at for at, word in enumerate(words.vocabulary.terms.to_pylist())}
    expected = np.zeros((len(texts), len(step.pairs)))
    for row, text in enumerate(texts):
        known = [pair for pair in pairwise([size, *map(ids.get, text.split())]) if None not in pair]
        weights = [words.idf[second if first == size else first] + words.idf[second] for first, second in known]
        for (first, second), weight in zip(known, weights, strict=True):
            expected[row, step.pairs == first * size + second] = PAIRS_LENGTH * weight / np.linalg.norm(weights)
    found = step.encode(table(texts), {}).toarray()
    np.testing.assert_array_equal(found[:, :size], words.encode(table(texts), {}).toarray())
    np.testing.assert_allclose(found[:, size:], expected, atol=1e-6)


def test_common_pairs_are_added_without_changing_the_values_of_others(words):
    rows = table(["w1 w2 w3"])
    step = WordsAndPairs.of(words, rows)
    wider = step.with_commonest(step.pairs_in(table(["w5 w6"] * 3 + ["w7 w8"])))
    assert (len(step.pairs), len(wider.pairs)) == (3, 5)
    np.testing.assert_array_equal(wider.encode(rows, {}).data, step.encode(rows, {}).data)
