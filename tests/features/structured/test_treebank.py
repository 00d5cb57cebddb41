import pyarrow as pa
import pytest

from softcount.features.structured.treebank import TreebankTokeniser

ENGLISH = "Mr. Lee 's well - known dog does n't bark ."
DUTCH = "'s avonds rijden auto's in Zuid-Limburg ."


def cut(treebank, *texts):
    tokeniser = TreebankTokeniser.imitating(pa.array(treebank.split(), pa.large_string()))
    tokens = tokeniser.tokenise(pa.array(texts, pa.large_string()))
    return pa.LargeListArray.from_arrays(tokens.sequences.offsets, tokens.words.take(tokens.sequences.ids)).to_pylist()


@pytest.mark.parametrize(
    ("treebank", "text", "expected"),
    [
        (ENGLISH, "We’re sure Mr. O'Neil can't (re-read it).", "We ’re sure Mr. O'Neil ca n't ( re - read it ) ."),
        (ENGLISH, '"U.S. prices," J. Doe said: $1,000.50...', '" U.S. prices , " J. Doe said : $ 1,000.50 ...'),
        (ENGLISH, "See http://a.org/x?y=1, or a.b@c.org :)", "See http://a.org/x?y=1 , or a.b@c.org :)"),
        (DUTCH, "Foto's van in- en uitvoer, Noord-Holland.", "Foto's van in- en uitvoer , Noord-Holland ."),
        ("l' eau d' ici", "Qu'il aime l'été!", "Qu' il aime l' été !"),
        ("", "हिन्दी भाषा। cafe\u0301, мир!", "हिन्दी भाषा । cafe\u0301 , мир !"),
        ("我们 喜欢 北京 。", "我们 喜欢 上海 。", "我们 喜欢 上海 。"),
        ("我们 喜欢 北京 。", "我们在2020年喜欢。", "我们 在 2020 年 喜欢 。"),
    ],
)
def test_text_is_cut_as_the_treebank_is(treebank, text, expected):
    assert cut(treebank, text) == [expected.split()]


@pytest.mark.parametrize("treebank", [ENGLISH, DUTCH])
def test_the_treebanks_own_tokens_stay_whole(treebank):
    assert cut(treebank, treebank) == [treebank.split()]


def test_rows_stay_apart_and_no_character_is_lost():
    texts = ["", "a,b", " \n", "\x00😀\u200d😀 '' --x_y", "." * 5000 + "a'" * 5000, "end."]
    assert ["".join(row) for row in cut(ENGLISH, *texts)] == ["".join(text.split()) for text in texts]
