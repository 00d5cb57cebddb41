import numpy as np
import pyarrow as pa
import pytest

from softcount.features.structured.sentence_ends import LONGEST_PIECE, pieces_of, sentences_of
from softcount.features.structured.token_places import TokenNotInText, TokenPlaces
from softcount.features.structured.treebank import AT_SPACES, TreebankTokeniser
from softcount.labels.tags.annotations import fine_tokeniser

TEXTS = [
    "skipped",
    "  Zoe\u0308's 😀\u00a0ﬁne,\r\nl'Italie  a a",
    "",
    "我在北京\n工作 ＡＢ",
    "\ufeffx\u200by\u3000z\x1f.",
]


def tokens_of(*texts):
    return AT_SPACES.tokenise(pa.array(texts, pa.large_string()))


@pytest.mark.parametrize("kind", ["whitespace", "fine"])
def test_places_are_those_that_python_finds(kind):
    texts = pa.array(TEXTS, pa.large_string())[1:]
    tokens = (AT_SPACES if kind == "whitespace" else fine_tokeniser(texts)).tokenise(texts)
    expected = []
    for text, row in zip(TEXTS[1:], tokens.by_row(tokens.running).to_pylist(), strict=True):
        end = 0
        for token in row:
            start = text.index(token, end)
            expected.append((start, end := start + len(token)))
    places = TokenPlaces.of(tokens, texts)
    assert list(zip(places.starts, places.ends, strict=True)) == expected
    assert places.texts(np.array([0]), np.array([3])).to_pylist() == [TEXTS[1][2 : expected[3][1]]]
    assert ("北" in tokens.words.to_pylist()) == (kind == "fine")


def test_a_token_that_is_not_in_its_text_names_its_row():
    with pytest.raises(TokenNotInText, match="'b'") as caught:
        TokenPlaces.of(tokens_of("a", "a b", "b"), pa.array(["a", "b a", "b"], pa.large_string()))
    assert caught.value.row == 1


def test_text_breaks_off_after_a_blank_or_short_line_but_not_after_a_wrapped_one():
    wrapped = "é" * 30
    texts = pa.array(["x\ny", "", f"\nZoë Lee\r\n{wrapped}\nsame {wrapped}\n \nnew\n", "a\nb"], pa.large_string())[1:]
    tokens = AT_SPACES.tokenise(texts)
    assert tokens.running.take(TokenPlaces.of(tokens, texts).breaks()).to_pylist() == [wrapped, "new", "b"]


def test_invisible_marks_are_no_part_of_a_name():
    texts = pa.array(["\ufeffAnn \u200b \u200eRome\u200e, co\u00adop"], pa.large_string())
    assert fine_tokeniser(texts).tokenise(texts).running.to_pylist() == ["Ann", "Rome", ",", "co\u00adop"]


def test_handles_stay_whole_if_the_tagged_words_have_them_so():
    text = pa.array(["@ann, #nlp"], pa.large_string())
    for words, expected in ((["@bob", "#ai"], ["@ann", ",", "#nlp"]), (["@", "bob"], ["@", "ann", ",", "#", "nlp"])):
        assert TreebankTokeniser.imitating(pa.array(words)).tokenise(text).running.to_pylist() == expected


def test_only_long_rows_are_cut_and_never_after_an_initial_or_within_a_span():
    sentence = "We met Dr . Ann J . Lee at 3 . 5 o'clock ."
    tokens = tokens_of(f"{sentence} {sentence}", "", " ".join([sentence] * 4))
    assert sentences_of(tokens).sequences.lengths.tolist() == [28, 0, 14, 14, 14, 14]
    assert sentences_of(tokens, np.arange(84) == 42).sequences.lengths.tolist() == [28, 0, 28, 14, 14]
    assert pieces_of(tokens_of("a " * (2 * LONGEST_PIECE + 1))).sequences.lengths.tolist() == [*[LONGEST_PIECE] * 2, 1]
