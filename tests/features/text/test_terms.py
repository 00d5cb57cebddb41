import re
import unicodedata

import numpy as np
import pyarrow as pa
import pytest
import toy
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from softcount.engine.shards import Shards
from softcount.features.dense.lsa import learn_lsa
from softcount.features.text.bags import Analyser
from softcount.features.text.terms import TermSettings, learn_terms, terms_of_bags
from softcount.features.text.tokeniser import Tokeniser
from softcount.models.rows import stacked

TEXTS = toy.texts(120)["text"].to_pylist()


def array(texts):
    return pa.array(texts, pa.large_string())


def split(text, kind="words"):
    return Tokeniser(kind).split(array([text])).to_pylist()[0]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Café, NAÏVE Straße!", ["café", "naïve", "straße"]),
        (unicodedata.normalize("NFD", "Việt Nam"), ["việt", "nam"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("我爱你 ok", ["我", "爱", "我爱", "你", "爱你", "ok"]),
        ("ｆｕｌｌ so\u00adft", ["full", "soft"]),
        ("good👍", ["good", "👍"]),
        (" ... ", []),
    ],
)
def test_words_in_any_script(text, tokens):
    assert split(text) == tokens


def test_the_tokeniser_is_a_plain_regular_expression_on_random_text_and_on_a_slice():
    random = np.random.default_rng(0)
    texts = ["".join(random.choice(list("abÉжλ9_ .,-'\n"), random.integers(30))) for _ in range(300)]
    for kind, pattern in (("words", r"\w+"), ("punctuation", r"\w+|[^\w\s]"), ("whitespace", r"\S+")):
        assert Tokeniser(kind).split(array(texts)[7:]).to_pylist() == [
            re.findall(pattern, t.lower()) for t in texts[7:]
        ]


def with_labelled(settings, given, seeds=None):
    analyser = Analyser(Tokeniser())
    return terms_of_bags(Shards.here(analyser.bags(array(TEXTS))), "text", analyser, settings, given, False, seeds)[0]


def learn(analyser, settings):
    tables = Shards.here(*(pa.table({"text": array(TEXTS[at : at + 40])}) for at in (0, 40, 80)))
    terms, matrices = learn_terms(tables, "text", analyser, settings)
    return terms, matrices, stacked(matrices.gather("", lambda matrix: matrix))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {}),
        ({"ngrams": 3}, {"ngram_range": (1, 3)}),
        ({"ngrams": 2, "stop_words": ("W1", "w2")}, {"ngram_range": (1, 2), "stop_words": ["w1", "w2"]}),
        ({"characters": (2, 3)}, {"analyzer": "char_wb", "ngram_range": (2, 3)}),
    ],
)
def test_sharded_tf_idf_is_scikit_learns(ours, theirs):
    terms, _, matrix = learn(Analyser(Tokeniser(), **ours), TermSettings())
    vectoriser = TfidfVectorizer(min_df=3, sublinear_tf=True, **theirs)
    expected, names = vectoriser.fit_transform(TEXTS), terms.vocabulary.terms.to_pylist()
    assert sorted(names) == list(vectoriser.get_feature_names_out())
    np.testing.assert_allclose(
        matrix.toarray(), expected[:, [vectoriser.vocabulary_[n] for n in names]].toarray(), atol=1e-6
    )


@pytest.mark.parametrize(("labelled", "kept"), [(1, False), (60, True)])
def test_a_labelled_rows_rare_terms_are_kept_only_beside_a_small_corpus(labelled, kept):
    terms = with_labelled(TermSettings(), array(["rare", *TEXTS[: labelled - 1]]))
    assert ("rare" in terms.vocabulary.terms.to_pylist()) == kept


def test_the_cap_keeps_the_seed_words_and_then_the_commonest():
    terms = with_labelled(TermSettings(cap=11), array(["rare"]), seeds=array(["rare"]))
    totals = np.sort(np.ravel(CountVectorizer().fit_transform(TEXTS).sum(axis=0)))[::-1]
    assert terms.vocabulary.terms[-1].as_py() == "rare"
    assert list(terms.vocabulary.counts[:10]) == list(totals[:10])


@pytest.mark.parametrize("dimensions", [3, 500])  # the second is more than the corpus has
def test_lsa_finds_the_leading_singular_vectors(dimensions):
    _, matrices, matrix = learn(Analyser(Tokeniser()), TermSettings())
    lsa = learn_lsa(matrices, "words", matrix.shape, dimensions, 0)
    exact = np.linalg.svd(matrix.toarray())[2][:3]
    np.testing.assert_allclose(np.abs(exact @ lsa.basis[:, :3]), np.eye(3), atol=0.02)
    np.testing.assert_allclose(np.linalg.norm(lsa.project(matrix), axis=1), 1, atol=1e-5)
    assert not lsa.project(matrix * 0).any()


def test_a_slice_of_a_column_of_small_strings_keeps_its_own_words():
    texts = pa.array(["First row", "Second row", "Third row"], pa.string())[1:].cast(pa.large_string())
    assert Tokeniser(full_folding=True, cleaning=True).split(texts).to_pylist() == [["second", "row"], ["third", "row"]]
