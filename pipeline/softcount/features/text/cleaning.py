"""Cleans raw text of markup, long numbers and the paths of URLs, which say nothing about its subject."""

import numpy as np
import pyarrow as pa

from softcount.arrays import Bools, Bytes, Ints
from softcount.features.text.folding import normalised
from softcount.features.text.markup import replaced_where, without_markup
from softcount.models.kernel import light_kernel

NUMBER, PATH = "_number_", "_path_"  # An underscore is a letter to the tokeniser, so each of these is one token.
LONG_NUMBER = 5  # digits; one more than a year has

SCHEME = r"(?i:\b[a-z][a-z0-9]{1,9}://(?:[^\s/?#<>]*@)?(?:www\.)?)"  # It takes any user name and password with it.
# In a script that has no spaces, the sentence goes on straight after a URL.
ENDS_URL = r"""\s\pZ<>"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\x{3000}-\x{303f}"""
REST = rf"[^{ENDS_URL}]*[^{ENDS_URL}.,;:!?)\]'’”]"  # It leaves the sentence its punctuation.
HOST = r"([\pL\pN_.-]*)(?::\d+)?"
# Without a scheme or `www.`, only a common ending tells a host from `node.js/react`.
PLAIN_HOST = r"\b((?:[A-Za-z0-9-]+\.)+(?:com|org|net|edu|gov|info|io|co|ly|gl|be|me|eu|uk|de|fr|nl|es|it|ru|jp|cn|br))"
URL_SIGN = r"://|\.[A-Za-z]+(?::\d+)?[/?]"
URLS = (
    (rf"{SCHEME}{HOST}[/?#]{REST}", rf" \1 {PATH} "),
    (rf"{SCHEME}{HOST}/?", r" \1 "),
    (rf"(?i:\bwww\.)([\w.-]+\.[A-Za-z]+)(?::\d+)?(?:/|\?\w+=){REST}", rf"\1 {PATH} "),
    (rf"{PLAIN_HOST}(?::\d+)?(?:/|\?\w+=){REST}", rf"\1 {PATH} "),
)

GAP = r"(?:\)?[\s\pZ]{1,2}| ?\p{Pd} ?|[./_])"  # between the groups of a card or telephone number
GROUPED = rf"\p{{Nd}}{{3,}}{GAP}\p{{Nd}}{{2,}}{GAP}\p{{Nd}}{{3,}}(?:{GAP}\p{{Nd}}{{3,}})*"
PAIRED = rf"\b0\d(?:{GAP}\d\d){{4}}\b"  # a telephone number as the French write it
NUMBERS = rf"{GROUPED}|{PAIRED}|\p{{Nd}}{{{LONG_NUMBER},}}"

# A row whose bytes weigh less than LONG_NUMBER has too few digits for a long number, and nothing else to clean.
BYTE_WEIGHTS = np.zeros(256, np.uint8)
BYTE_WEIGHTS[list(b"0123456789")] = 1
BYTE_WEIGHTS[list(b"<&/=")] = BYTE_WEIGHTS[0x80:] = LONG_NUMBER


def cleaned(texts: pa.Array) -> pa.Array:
    """Strip markup, and replace URL paths and long numbers with placeholders.

    The text is also normalised (NFKC), after entities are decoded and before digits are looked for.
    """
    texts = normalised(without_markup(texts))
    texts = replaced_where(texts, URL_SIGN, URLS)
    return replaced_where(texts, NUMBERS, ((NUMBERS, NUMBER),))


def may_need_cleaning(text: Bytes, starts: Ints) -> Bools:
    """For each row of UTF-8 bytes, False only if `cleaned` would leave it as it is. Most rows are that plain."""
    return _row_weights(text, starts, BYTE_WEIGHTS) >= LONG_NUMBER


@light_kernel
def _row_weights(text: Bytes, starts: Ints, weights: Bytes) -> Ints:
    """Sum the weights of each row's bytes. This is several times faster than even one regular expression."""
    totals = np.zeros(len(starts) - 1, np.int64)
    for row in range(len(totals)):
        total = np.int64(0)
        for byte in text[starts[row] : starts[row + 1]]:
            total += weights[byte]
        totals[row] = total
    return totals
