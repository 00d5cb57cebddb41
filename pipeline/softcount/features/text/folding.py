"""One spelling for a word and its capitals, in the languages where lower case alone does not give that."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.patterns import matches, replaced

AFFECTED = r"[ßı\x{307}\p{Greek}]"
FOLDS = (  # These see lower case, with each accent apart from its letter.
    ("ß", "ss"),
    (r"ı|i\x{307}", "i"),  # The capital I stands for ı in Turkish and for i elsewhere.
    (r"(\p{Greek})[\x{300}-\x{344}]+", r"\1"),  # Greek capitals are written without accents.
    (r"\x{345}", "ι"),  # An iota below a letter is written beside its capital.
    ("ς", "σ"),
    (r"(\pL)σ(\PL|$)", r"\1ς\2"),  # The final sigma is put back, so that terms read as Greek.
)


def fully_folded(words: pa.Array) -> pa.Array:
    """Fold case, so that `STRASSE` and `Straße` both give `strasse`. For speed, pass distinct words, not text."""
    words = pc.utf8_lower(words)
    affected = ~np.asarray(pc.string_is_ascii(words))
    if affected.any():
        affected[affected] = matches(words.filter(affected), AFFECTED)
    if not affected.any():
        return words
    decomposed = pc.utf8_normalize(words.filter(affected), "NFD")
    return pc.replace_with_mask(words, affected, pc.utf8_normalize(replaced(decomposed, FOLDS), "NFC"))
