import re

import numpy as np
import pyarrow as pa
import pytest

from softcount.features.text.cleaning import CLEANING_RULES
from softcount.features.text.plain import PLAIN_CHARACTERS, plain_words
from softcount.features.text.tokeniser import Tokeniser

CHARACTERS = re.findall(f"[{PLAIN_CHARACTERS}]", "".join(map(chr, range(0x3000))))
PIECES = [*"aZß0&#;<b>[/].:?=-()…ı    ", "06", "12", "123", "4567", "amp", "www", "com", "http", "://"]


@pytest.mark.parametrize(
    "tokeniser",
    [
        Tokeniser(),
        Tokeniser(lowercase=False, cleaning=True),
        Tokeniser(full_folding=True, cleaning=True, cleaning_rules=CLEANING_RULES),
    ],
)
def test_plain_words_are_the_tokenisers(tokeniser):
    random = np.random.default_rng(0)
    texts = [f"a{character}B {character}" for character in CHARACTERS]
    texts += ["".join(random.choice(PIECES, 9)) for _ in range(3000)]
    texts += [
        "call 123 45 678",
        "123)  45 - 678",
        "06 12 34 56 78",
        "see x.com/a",
        "[b]a[/b]",
        "a&amp;b",
        "C01X00T47",
        "ab 12 34 56 c",
        "db;pwd=x",
        "1 2 3 4 5 6 7 R&D 24/7",
    ]
    expected = tokeniser.split(pa.array(texts, pa.large_string())).to_pylist()
    found = [plain_words(tokeniser, text) for text in texts]
    assert sum(words is not None for words in found) > 1000
    for text, words, tokens in zip(texts, found, expected, strict=True):
        assert words in (None, tokens), text
