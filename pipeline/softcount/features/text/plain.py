"""The words of a plain text, found by one regular expression.

The tokeniser's calls to Arrow cost more than all else that is done for one short text, which is what a service gets.
Most such texts have nothing to clean or normalise. `tests/features/text/test_plain.py` compares the two ways.
"""

import re

from softcount.features.text.cleaning import URL_SIGN
from softcount.features.text.long_numbers import NUMBER_SIGN
from softcount.features.text.markup import MARKUP_SIGN
from softcount.features.text.tokeniser import Tokeniser

PLAIN_CHARACTERS = r"\x00-\x7f¡£«»¿À-ÿЀ-џ–—‘-„€"  # NFKC leaves them alone, and each is a letter, a digit or a break.
# A text with none of these signs is left alone by every version of the rules of cleaning.
NOT_PLAIN = re.compile(rf"[^{PLAIN_CHARACTERS}]|{MARKUP_SIGN}|{URL_SIGN}|{NUMBER_SIGN}")
WORD = re.compile(r"\w+")


def plain_words(tokeniser: Tokeniser, text: str) -> list[str] | None:
    """The tokens that the tokeniser would give, or None if it takes the tokeniser to find them."""
    if tokeniser.kind != "words" or NOT_PLAIN.search(text):
        return None
    if tokeniser.lowercase:
        text = text.lower().replace("ß", "ss") if tokeniser.full_folding else text.lower()
    return WORD.findall(text)
