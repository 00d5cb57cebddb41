"""Cutting documents into sentences, by rule."""

import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.patterns import replaced

CUT = "\u2029"  # Unicode's paragraph separator, which ends a sentence anyway
HOLD = "\ufdd0"  # a noncharacter, put after a full stop that ends no sentence
CLOSERS = r"""["'”’»)\]」』]*"""
ABBREVIATION = r"[A-HJ-Z]|[a-z]\.[a-z]|(?i:mr|mrs|ms|dr|prof|st|vs|cf|fig|al|approx)"

RULES = (
    (r"\n\s*\n", CUT),
    (rf"\b({ABBREVIATION})\. ", rf"\1.{HOLD} "),
    (rf"([.!?…؟।]{CLOSERS})\s+", rf"\1{CUT}"),
    (rf"([。！？]+{CLOSERS})", rf"\1{CUT}"),
    (HOLD, ""),
)


def split_sentences(texts: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The sentences, and for each the position of its text. One ends at a blank line or at final punctuation."""
    pieces = pc.split_pattern(replaced(texts, RULES), CUT)
    sentences = pc.utf8_trim_whitespace(pc.list_flatten(pieces))
    filled = pc.not_equal(sentences, "")
    return sentences.filter(filled), pc.list_parent_indices(pieces).filter(filled)
