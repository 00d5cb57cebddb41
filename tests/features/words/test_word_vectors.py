import numpy as np
import pyarrow as pa

from softcount.engine.shards import Shards
from softcount.features.structured.treebank import AT_SPACES
from softcount.features.words.spelling import Attributes, folded, spelling
from softcount.features.words.word_vectors import learn_word_vectors

TEXT = ["The cat sleeps", "the dog sleeps", "", "a cat eats", "A dog eats", "see Rex", "Cat"]


def strings(values):
    return pa.array(values, pa.large_string())


def learn(*shards):
    return learn_word_vectors(Shards.here(*(AT_SPACES.tokenise(strings(shard)) for shard in shards)))


def test_words_with_like_neighbours_get_like_vectors_and_an_unknown_one_gets_none():
    found = learn(TEXT)
    cat, dog, eats, rex, unknown = found.find(strings(["cat", "dog", "eats", "rex", "zebra"]))
    vectors = found.vectors.astype(float)
    assert vectors[cat] @ vectors[dog] > 10 * abs(vectors[dog] @ vectors[eats])
    assert not vectors[unknown].any()
    assert found.capitals[rex] > found.capitals[cat] == found.capitals[dog] > found.capitals[unknown]


def test_the_shards_make_no_difference():
    np.testing.assert_array_equal(learn(TEXT).vectors, learn(TEXT[:2], [], TEXT[2:]).vectors)


def test_a_new_word_keeps_only_the_attributes_seen_in_training():
    seen, new = (spelling(words, folded(words)) for words in (strings(["Élan’s"]), strings(["ÉLAN'S", "Ivan's"])))
    attributes = Attributes.seen_in(seen)
    kept = attributes.ids(new) == attributes.ids(seen)
    assert kept[0].tolist() == [True, False] + [True] * 10  # all but the shape
    assert kept[1].sum() == 5  # the length, and suffixes of up to four letters
    assert not attributes.ids(new)[~kept].any()
