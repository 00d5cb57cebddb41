"""What each Unicode character is to the tokeniser."""

import sys
import unicodedata
from functools import cache

import numpy as np

from softcount.arrays import Bytes

SPACE, LETTER, MARK, SINGLE, UNSPACED, IGNORED = range(6)

UNSPACED_SCRIPTS = (
    (0x0E00, 0x0FFF),  # Thai, Lao, Tibetan
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x3005, 0x30FF),  # Japanese iteration marks, hiragana, katakana
    (0x3400, 0x9FFF),  # Han
    (0xA000, 0xA4CF),  # Yi
    (0xF900, 0xFAFF),  # Han
    (0x20000, 0x3FFFF),  # Han
)
WHITESPACE = "\t\n\v\f\r\x1c\x1d\x1e\x1f\x85"  # beside Unicode's separators
BLANKS = " \t\r\n"


@cache
def character_classes(tokeniser: str) -> Bytes:
    """Classify every code point: it separates tokens, is part of a word, joins the one before, or stands alone."""
    classes = np.full(sys.maxunicode + 1, LETTER, np.uint8)
    if tokeniser == "blanks":
        classes[list(map(ord, BLANKS))] = SPACE
        return classes
    spelt = "".join(map(unicodedata.category, map(chr, range(0x20000)))).encode("utf-32-le")
    categories, major = np.frombuffer(spelt, "<U2"), np.frombuffer(spelt, "<U1")[::2]
    named = classes[:0x20000]
    if tokeniser != "whitespace":
        named[np.isin(major, ["P", "S", "C"])] = SINGLE if tokeniser == "punctuation" else SPACE
        named[np.isin(categories, ["So", "Cn"])] = SINGLE  # emoji, also those newer than Python's tables
        named[major == "M"] = MARK
        named[categories == "Cc"] = SPACE
        named[categories == "Cf"] = IGNORED  # soft hyphens, joiners, direction marks
        classes[0xFE00:0xFE10] = classes[0xE0000:0xE1000] = IGNORED  # variation selectors
        classes[ord("_")], classes[0x200B] = LETTER, SPACE
        for first, last in UNSPACED_SCRIPTS:
            script = classes[first : last + 1]
            script[script == LETTER] = UNSPACED
    named[major == "Z"] = classes[list(map(ord, WHITESPACE))] = SPACE
    return classes
