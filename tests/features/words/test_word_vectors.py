import numpy as np
import pyarrow as pa

from softcount.engine.shards import Shards
from softcount.features.structured.treebank import AT_SPACES
from softcount.features.words.spelling import Attributes, folded, spelling
from softcount.features.words.word_vectors import common_codes, learn_word_vectors

TEXT = ["The cat sleeps", "the dog sleeps", "", "a cat eats", "A dog eats", "see Rex", "Cat"]


def strings(values):
    return pa.array(values, pa.large_string())


def learn(*shards):
    return learn_word_vectors(Shards.here(*(AT_SPACES.tokenise(strings(shard)) for shard in shards)))


def test_words_with_like_neighbours_get_like_vectors_and_an_unknown_one_gets_none():
    found = learn(TEXT)
    cat, dog, eats, rex, unknown = found.find(words := strings(["cat", "dog", "eats", "rex", "zebra"]), words)
    vectors = found.vectors.astype(float)
    assert vectors[cat] @ vectors[dog] > 10 * abs(vectors[dog] @ vectors[eats])
    assert not vectors[unknown].any()
    assert found.capitals[rex] > found.capitals[cat] == found.capitals[dog] > found.capitals[unknown]


def test_a_common_code_has_a_vector_of_its_own_and_other_numbers_share_one():
    text = ["fly A320 home", "take B12 daily", "take B17 now", "dial 555 tel5550199"] * 5 + ["take B33 too", "a B44"]
    tokens = Shards.here(AT_SPACES.tokenise(strings(text)))
    found = learn_word_vectors(tokens, codes=common_codes(tokens))
    assert sorted(found.codes.to_pylist()) == ["A320", "B12", "B17"]
    words = strings(["B12", "B17", "B33", "B99", "555", "123"])
    b12, b17, rare, unseen, number, other = found.find(words, folded(words))
    assert len({b12, b17, rare, len(found.forms)}) == 4
    assert (rare, number) == (unseen, other)


def test_the_shards_make_no_difference():
    np.testing.assert_array_equal(learn(TEXT).vectors, learn(TEXT[:2], [], TEXT[2:]).vectors)


def test_a_new_word_keeps_only_the_attributes_seen_in_training():
    seen, new = (spelling(words, folded(words)) for words in (strings(["Élan’s"]), strings(["ÉLAN'S", "Ivan's"])))
    attributes = Attributes.seen_in(seen)
    kept = attributes.ids(new) == attributes.ids(seen)
    assert kept[0].tolist() == [True, False] + [True] * 10  # all but the shape
    assert kept[1].sum() == 5  # the length, and suffixes of up to four letters
    assert not attributes.ids(new)[~kept].any()
