"""The words of a plain text, found by one regular expression.

The tokeniser's calls to Arrow cost more than all else that is done for one short text, which is what a service gets.
Most such texts have nothing to clean or normalise. `tests/features/text/test_plain.py` compares the two ways.
"""

import re

from softcount.features.text.cleaning import LONG_NUMBER, URL_SIGN
from softcount.features.text.markup import MARKUP_SIGN
from softcount.features.text.tokeniser import Tokeniser

PLAIN_CHARACTERS = r"\x00-\x7f¡£«»¿À-ÿЀ-џ–—‘-„€"  # NFKC leaves them alone, and each is a letter, a digit or a break.
NUMBER_SIGN = rf"\d{{{LONG_NUMBER}}}|\d\d\D{{1,3}}\d\d+\D{{1,3}}\d\d"  # It is in every long number, in groups or not.
NOT_PLAIN = re.compile(rf"[^{PLAIN_CHARACTERS}]|{MARKUP_SIGN}|{URL_SIGN}|{NUMBER_SIGN}")
WORD = re.compile(r"\w+")


def plain_words(tokeniser: Tokeniser, text: str) -> list[str] | None:
    """The tokens that the tokeniser would give, or None if it takes the tokeniser to find them."""
    if tokeniser.kind != "words" or NOT_PLAIN.search(text):
        return None
    if tokeniser.lowercase:
        text = text.lower().replace("ß", "ss") if tokeniser.full_folding else text.lower()
    return WORD.findall(text)
