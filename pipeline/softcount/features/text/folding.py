"""One spelling for a word, however its letters are encoded, and whether or not it is written in capitals."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools
from softcount.corpus.patterns import matches, replaced

NORMAL = (  # Text made of these common characters is in the form NFKC already.
    r"\x00-\x9f"
    "¡-§©«-®°±¶·»¿-ıĴ-ľŁ-ňŊ-žƀ-ǃǴ-ɏΆΈ-ΊΌΎ-ΡΣ-ώЀ-ҁҊ-ӿ\u05d0-\u05ea\u0621-\u064aẠ-ỹ–—‘-„•€、。ぁ-ゖァ-ー一-鿿가-힣"
)
AFFECTED = r"[ßı\x{307}\p{Greek}]"
FOLDS = (  # These see lower case, with each accent apart from its letter.
    ("ß", "ss"),
    (r"ı|i\x{307}", "i"),  # The capital I stands for ı in Turkish and for i elsewhere.
    (r"(\p{Greek})[\x{300}-\x{344}]+", r"\1"),  # Greek capitals are written without accents.
    (r"\x{345}", "ι"),  # An iota below a letter is written beside its capital.
    ("ς", "σ"),
)
FINAL_SIGMA = (r"(\pL)σ(\PL|$)", r"\1ς\2")  # It is put back, so that terms read as Greek.


def normalised(texts: pa.Array) -> pa.Array:
    """In the form NFKC. Arrow takes ten times as long to normalise a text as to find that it need not."""
    unusual = beyond_ascii_with(texts, f"[^{NORMAL}]")
    if not unusual.any():
        return texts
    return pc.replace_with_mask(texts, unusual, pc.utf8_normalize(texts.filter(unusual), "NFKC"))


def fully_folded(words: pa.Array) -> pa.Array:
    """Fold case, so that `STRASSE` and `Straße` both give `strasse`. For speed, pass distinct words, not text."""
    words = pc.utf8_lower(words)
    affected = beyond_ascii_with(words, AFFECTED)
    if not affected.any():
        return words
    folded = replaced(pc.utf8_normalize(words.filter(affected), "NFD"), FOLDS)
    if matches(folded, "σ").any():  # The pattern is slow to compile.
        folded = replaced(folded, [FINAL_SIGMA])
    return pc.replace_with_mask(words, affected, pc.utf8_normalize(folded, "NFC"))


def beyond_ascii_with(texts: pa.Array, pattern: str) -> Bools:
    """Whether each text has the pattern, which matches no ASCII. Checking for that first is far quicker."""
    found = ~np.asarray(pc.fill_null(pc.string_is_ascii(texts), True))
    if found.any():
        found[found] = matches(texts.filter(found), pattern)
    return found
