"""Splits sentences into words by the conventions of the Penn Treebank."""

import pyarrow as pa

from softcount.corpus.patterns import matches, replaced
from softcount.features.text.tokeniser import Tokeniser, Tokens

CLOSERS = r"""[\s)\]}>"”’']*"""
CUTS = (  # They leave alone a sentence that is already cut, unless it ends in an abbreviation.
    (r"[\s\pZ]", " "),
    (rf"([^.])\.({CLOSERS})$", r"\1 . \2"),
    (r"""``|''|\.\.\.|--|[()\[\]{}<>"“”‘;@#%&?!…—\p{Sc}]""", r" \0 "),
    (r"([,:])(\D|$)", r" \1 \2"),  # Those in 1,000 and 10:30 stay.
    (r"([,:])(\D|$)", r" \1 \2"),  # This is for the second of two in a row, which the first match took with it.
    (r"^|$", " "),
    (r"([^'’ ])(['’]) ", r"\1 \2 "),
    (r"(?i)([^'’ ])(['’][smd]) ", r"\1 \2 "),
    (r"(?i)([^'’ ])(n['’]t|['’](?:re|ve|ll)) ", r"\1 \2 "),
    (r"(?i)\b(?:(can)(not)|(gim|lem)(me)|(gon|wan)(na)|(got)(ta))\b", r" \1\3\5\7 \2\4\6\8 "),
    (r"(?i)\b(?:(d)(['’]ye)|(more)(['’]n))\b", r" \1\3 \2\4 "),
    (r"(?i) (['’]t)(is|was)\b", r" \1 \2 "),
)
QUOTES = (  # A straight quotation mark opens if it starts the sentence, or a word.
    ('^"|“', "``"),
    (r"""([\s\pZ(\[{<])(?:"|'')([^\s\pZ])""", r"\1``\2"),
    (r""" " ([^"]*) "( |$)""", r" `` \1 ''\2"),  # In text that is already cut, the first of a pair opens.
    ('["”]', " '' "),
)
BASIC_CUTS = (  # Stored grammars that were trained with these go on using them.
    (r"([()\[\]{}\"“”])", r" \1 "),
    (r"([\pL\pN%])([,;:!?]+)(\s|$)", r"\1 \2 "),
    (r"""([\pL\pN%])\.([\s)\]}"”’']*)$""", r"\1 .\2"),
    (r"(\pL)(n['’]t|['’](?:s|re|ve|ll|d|m))(\s|$)", r"\1 \2 "),
)
ESCAPES = ((r"\(", "-LRB-"), (r"\)", "-RRB-"), (r"\s|^$", "_"))


def penn_words(texts: pa.Array, tokeniser: str, full_cuts: bool = True, penn_quotes: bool = True) -> Tokens:
    """Words that can stand in a tree. `treebank` cuts off punctuation and clitics as the Penn Treebank does.

    With `penn_quotes` it also spells double quotation marks as that does: two backticks to open, and two apostrophes
    to close.
    """
    if tokeniser == "treebank":
        tokeniser = "whitespace"
        if not pa.types.is_nested(texts.type):
            texts = replaced(texts, QUOTES) if penn_quotes else texts
            texts = replaced(texts, CUTS if full_cuts else BASIC_CUTS)
    return Tokeniser(tokeniser, lowercase=False).tokenise(texts).respelt(lambda words: replaced(words, ESCAPES))


def has_plain_quotes(words: pa.Array) -> bool:
    """Whether a treebank writes its quotation marks as ordinary text does, and not as the Penn Treebank does."""
    return bool(matches(words, '^["“”]$').any() and not matches(words, "^``$").any())
