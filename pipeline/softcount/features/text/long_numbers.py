"""Masks the numbers that may be a person's, and keeps codes. `docs/reference/text.md` gives the reasons and limits."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.patterns import matches, replaced
from softcount.features.text.folding import beyond_ascii_with
from softcount.features.text.pieces import changed_where, rewritten

NUMBER = "_number_"  # An underscore is a letter to the tokeniser, so this is one token.
LONG_NUMBER = 5  # digits; one more than a year has
DIVISOR = 997
"""Of a number that may be a code or a person's, a model gets the remainder. A larger prime would confuse fewer codes,
and give more of a person's number away."""

NAME = r"(?:[A-Za-z]+[-_]?|[A-Z]{3,}[ :=#(\[]{1,3})"  # as in E11000, ORA-00942 and SQLSTATE[23505]
SURE_CODE = "|".join(  # These stay, and are no part of any number that follows them.
    (
        r"(?i:\b(?:0x0*[0-9a-f]{1,8}|cve-\d{4}-\d{4,7}|kb ?\d{6,7}|\d{3,4}x\d{3,4})\b)",
        r"[A-Za-z]+[-_]?\d{5} \d{4}-\d\d-\d\d\b",  # a code before a date
        r'HTTP/[\d.]{1,3}"? \d{3}\b|\b\d\d:\d\d:\d\d(?:[.,]\d{3})?\b',  # a log's status and time
    )
)
RANGE = r"(?:1\d|20)\d\d[-–\s]+(?:1\d|20)\d\d|\d\d?00[-–\s]+\d\d00"  # of years, or of round numbers
CODE = rf"{SURE_CODE}|{NAME}\d{{5}}[A-Za-z]?|[A-Za-z]+-(?:19|20)\d\d-\d{{5}}|{NAME}?(?:{RANGE})"
PERHAPS_CODE = rf"\d{{5}}|{NAME}(?:\d[A-Za-z]*){{6,8}}"

DASHES = "-‐-―−ー·\u00ad\u200b-\u200f\u2060\ufeff"  # with what is typed for one, and the characters that cannot be seen
GAP = rf"(?:\)?\s{{1,2}}| ?[{DASHES}] ?|[./_)])"  # between the groups of a card or telephone number
IBAN_GROUP = r"[ -](?:\d\w{3}|\w\d\w\w|\w\w\d\w|\w{3}\d)"
IBAN = rf"[A-Za-z]{{2}}\d\d(?:[ -]\w{{4}}){{1,2}}[ -]\d{{4}}(?:{IBAN_GROUP})*(?:[ -]\d\w{{0,2}})?\b"
NATIONAL_INSURANCE = r"(?i:[a-z]{2}[ -]?\d\d[ -]?\d\d[ -]?\d\d[ -]?[a-d]\b)"
GROUPS = "|".join(
    (
        rf"\+\d(?:(?:{GAP}| ?\()?\d){{7,}}",  # an international telephone number
        r"\b\d{4}(?:(?:[\s|+*/]{1,8}|,)\d{4}){3}\b",  # a card, however its groups are set apart
        rf"(?:\d{{3,}}{GAP}\d{{2,}}|\b0\d{GAP}\d{{3,}})(?:{GAP}\d{{3,}})+(?:[ .-]\d\d?\b)?",
        rf"(?:\d{{3,}}{GAP}\d{{5,}}|\d{{5,}}{GAP}\d{{3,}})",
        r"\d(?: ?\d){8,}",
        rf"\b0\d(?:{GAP}\d\d){{4}}\b|\b\d\d(?: \d\d){{3,}}\b",  # in pairs, as in France and Denmark
        rf"\b(?:\d{{2,4}}{GAP})?\d{{3}}(?:[ -]\d\d){{2}}\b",  # ending in two pairs, as in Russia and Sweden
        r"\b\d\d?(?:\.\d{3}){2}(?:-\w|/\d{4}-\d\d)?\b|\b(?:\d\d\.){2}\d\d-\d{3}\.\d\d\b",  # identity numbers with dots
        rf"\b\d{{3,4}}(?: | ?[{DASHES}] ?)\d{{4}}\b",  # a telephone number with no area code
    )
)
WORD = r"(?:\d[A-Za-z]*){6,}|\d{5}(?:[A-Za-z]\b)?"
NUMBERS = rf"{SURE_CODE}|{IBAN}|{NATIONAL_INSURANCE}|{NAME}?(?:(?:{GROUPS})(?:\d|[A-Za-z]+\d)*|{WORD})"
# Each of those has this, which is quicker to look for.
NUMBER_SIGN = rf"\d{{5}}|\d(?:[A-Za-z]*\d){{5}}|\d(?:[{DASHES}\s()./_|+*,]{{0,8}}\d){{5}}|[A-Za-z]\d\d[ -]\w{{4}}[ -]"
OTHER_DIGIT = r"[^\P{Nd}0-9]"


def with_numbers_masked(texts: pa.Array) -> pa.Array:
    """Patterns that know every script's digits are slow to compile and to run, so only rows with such get them."""
    other_script = beyond_ascii_with(texts, OTHER_DIGIT)
    texts = changed_where(texts, other_script, lambda rows: rewritten(rows, NUMBERS.replace(r"\d", r"\p{Nd}"), _masks))
    return changed_where(
        texts, matches(texts, NUMBER_SIGN) & ~other_script, lambda rows: rewritten(rows, NUMBERS, _masks)
    )


def _masks(numbers: pa.Array) -> pa.Array:
    """What stands for each match of NUMBERS. The letters before its first digit always stay."""
    masks = replaced(numbers, ((r"(?s)\p{Nd}.*", NUMBER),))
    unsure = matches(numbers, f"^(?:{PERHAPS_CODE})$") & ~matches(numbers, f"^{NATIONAL_INSURANCE}$")
    values = np.array(replaced(numbers.filter(unsure), ((r"\D", ""),)).cast(pa.int64()))
    remainders, between = pa.array(values % DIVISOR).cast(numbers.type), pa.scalar(f" {NUMBER}", numbers.type)
    masks = changed_where(masks, unsure, lambda rows: pc.binary_join_element_wise(rows, remainders, between))
    return pc.if_else(matches(numbers, f"^(?:{CODE})$"), numbers, masks)
