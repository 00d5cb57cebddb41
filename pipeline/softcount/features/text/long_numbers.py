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
SURE_CODE = (  # whatever digits follow it
    r"(?i:\b(?:0x0*[0-9a-f]{1,8}|cve-\d{4}-\d{4,7}|kb ?\d{6,7}|\d{3,4}x\d{3,4})\b|[a-z]+[-_]?\d{5} \d{4}-\d\d-\d\d\b)"
)
CODE = rf"{SURE_CODE}|{NAME}\d{{5}}[A-Za-z]?|[A-Za-z]+-(?:19|20)\d\d-\d{{5}}"
PERHAPS_CODE = rf"\d{{5}}|{NAME}(?:\d[A-Za-z]*){{6,8}}"

GAP = r"(?:\)?\s{1,2}\(?| ?[-‐-―] ?|[./_)])"  # between the groups of a card or telephone number
IBAN_GROUP = r"[ -](?:\d\w{3}|\w\d\w\w|\w\w\d\w|\w{3}\d)"
IBAN = rf"[A-Za-z]{{2}}\d\d(?:[ -]\w{{4}}){{1,2}}[ -]\d{{4}}(?:{IBAN_GROUP})*(?:[ -]\d\w{{0,2}})?\b"
NATIONAL_INSURANCE = r"(?i:[a-z]{2}[ -]?\d\d[ -]?\d\d[ -]?\d\d[ -]?[a-d]\b)"
GROUPS = "|".join(
    (
        rf"\+\d(?:{GAP}?\d){{7,}}",  # an international telephone number
        rf"(?:\d{{3,}}{GAP}\d{{2,}}|\b0\d{GAP}\d{{3,}})(?:{GAP}\d{{3,}})+(?:[ -]\d\d?\b)?",
        rf"\b0\d(?:{GAP}\d\d){{4}}\b",  # a telephone number as the French write it
        rf"(?:\d{{3,}}{GAP}\d{{5,}}|\d{{5,}}{GAP}\d{{3,}})",
        r"\d(?: ?\d){8,}",
    )
)
WORD = r"(?:\d[A-Za-z]*){6,}|\d{5}(?:[A-Za-z]\b)?"
NUMBERS = rf"{SURE_CODE}|{IBAN}|{NATIONAL_INSURANCE}|{NAME}?(?:(?:{GROUPS})(?:\d|[A-Za-z]+\d)*|{WORD})"
# Each of those has this, which is quicker to look for.
NUMBER_SIGN = r"\d{5}|\d(?:[A-Za-z]*\d){5}|\d(?:[-\s()./_‐-―]{0,4}\d){5}|[A-Za-z]\d\d[ -]\w{4}[ -]"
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
