"""Cleans raw text of markup, long numbers and the paths of URLs, which say nothing about its subject.

A stored model names the version of the rules that it was trained with. To change what they make of any text, here or
in the modules that this one calls, freeze a copy as `cleaning_0_2_0.py` is, and raise CLEANING_RULES.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from softcount.arrays import Bools, Bytes, Ints
from softcount.corpus.patterns import matches, replaced
from softcount.errors import InputError
from softcount.features.text import cleaning_0_2_0
from softcount.features.text.folding import normalised
from softcount.features.text.long_numbers import LONG_NUMBER, with_numbers_masked
from softcount.features.text.markup import without_markup
from softcount.features.text.pieces import changed_where, replaced_where
from softcount.models.kernel import light_kernel

CLEANING_RULES = 2
PATH = "_path_"  # An underscore is a letter to the tokeniser, so this is one token.

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\x{3000}-\x{303f}"  # The sentence goes on straight after a URL.
# People do not escape their passwords, so one runs to the last @ before a space, or before a quoted value ends.
PASSWORD = rf"""(?:[^\s"{UNSPACED}]|"[^\s,])*"""
PASSWORD_KEY = r"(?i:(?:password|passwd|pwd|[?&]pass)=)"
PASSWORDS = (
    (rf"(?::\\?/\\?/[^\s/?#:]*:|(?i::oracle:\w+:)\w+/){PASSWORD}@", "://"),
    (rf"(?i:%3a%2f%2f){PASSWORD}%40", "://"),
    (rf"({PASSWORD_KEY}){PASSWORD}", r"\1"),
    (r"(?i)\b(mailto|from|to|b?cc|e?mail):", r"\1: "),  # What follows is an address, which the next rule must spare.
    (rf"""([A-Za-z]\w*):[^\s",;<>/{UNSPACED}][^\s",;<>{UNSPACED}]*@""", r"\1@"),  # with no scheme
)
PASSWORD_SIGN = rf":[^\s:]*@|(?i:%3a%2f%2f)|{PASSWORD_KEY}"
SCHEME = r"(?i:\b[a-z][a-z0-9]+://(?:[^\s/?#<>]*@)?(?:www\.)?)"  # It takes any user name with it.
ENDS_URL = rf"""\s\pZ<>"{UNSPACED}"""
REST = rf"[^{ENDS_URL}]*[^{ENDS_URL}.,;:!?)\]'’”]"  # It leaves the sentence its punctuation.
HOST = r"([\pL\pN_.-]*)(?::\w+)?"  # What follows the colon is a port, or a password whose URL was cut short.
# Without a scheme or `www.`, only a common ending tells a host from `node.js/react`.
PLAIN_HOST = r"\b((?:[A-Za-z0-9-]+\.)+(?:com|org|net|edu|gov|info|io|co|ly|gl|be|me|eu|uk|de|fr|nl|es|it|ru|jp|cn|br))"
URL_SIGN = rf"{PASSWORD_SIGN}|://|\.[A-Za-z]+(?::\d+)?[/?]"
URLS = (
    (rf"{SCHEME}{HOST}[/?#]{REST}", rf" \1 {PATH} "),
    (rf"{SCHEME}{HOST}/?", r" \1 "),
    (rf"(?i:\bwww\.)([\w.-]+\.[A-Za-z]+)(?::\d+)?(?:/|\?\w+=){REST}", rf"\1 {PATH} "),
    (rf"{PLAIN_HOST}(?::\d+)?(?:/|\?\w+=){REST}", rf"\1 {PATH} "),
)

# A row whose bytes weigh less than LONG_NUMBER has too few digits for a long number, and nothing else to clean.
BYTE_WEIGHTS = np.zeros(256, np.uint8)
BYTE_WEIGHTS[list(b"0123456789")] = 1
BYTE_WEIGHTS[list(b"<&/=@%")] = BYTE_WEIGHTS[0x80:] = LONG_NUMBER


@dataclass(frozen=True)
class CleaningRules:
    without_markup: Callable[[pa.Array], pa.Array]
    cleaned: Callable[[pa.Array], pa.Array]


def rules_of(version: int) -> CleaningRules:
    if version == 1:
        return CleaningRules(cleaning_0_2_0.without_markup, cleaning_0_2_0.cleaned)
    if version == CLEANING_RULES:
        return CleaningRules(without_markup, cleaned)
    raise InputError("This model cleans text by the rules of a newer version of softcount. Upgrade to use it.")


def cleaned(texts: pa.Array) -> pa.Array:
    """Strip markup, and replace URL paths and long numbers with placeholders.

    The text is also normalised (NFKC), after entities are decoded and before digits are looked for.
    """
    return masked(normalised(without_markup(texts)))


def masked(texts: pa.Array) -> pa.Array:
    """Normalised texts, without the paths and passwords of their URLs, and without their long numbers."""
    return with_numbers_masked(changed_where(texts, matches(texts, URL_SIGN), _with_urls_masked))


def _with_urls_masked(texts: pa.Array) -> pa.Array:
    return replaced(replaced_where(texts, PASSWORD_SIGN, PASSWORDS), URLS)


def may_need_cleaning(text: Bytes, starts: Ints) -> Bools:
    """For each row of UTF-8 bytes, False only if every version of the rules leaves it as it is, as they do most."""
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
