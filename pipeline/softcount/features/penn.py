"""Sentences as the words of a treebank."""

import pyarrow as pa

from softcount.corpus.patterns import replaced
from softcount.features.tokeniser import Tokeniser, Tokens

CLOSERS = r"""[\s)\]}"”’']*"""
CUTS = (  # they leave alone a sentence that is already cut, unless it ends in an abbreviation
    (r"([()\[\]{}\"“”])", r" \1 "),
    (r"([\pL\pN%])([,;:!?]+)(\s|$)", r"\1 \2 "),
    (rf"([\pL\pN%])\.({CLOSERS})$", r"\1 .\2"),
    (r"(\pL)(n['’]t|['’](?:s|re|ve|ll|d|m))(\s|$)", r"\1 \2 "),
)
ESCAPES = ((r"\(", "-LRB-"), (r"\)", "-RRB-"), (r"\s|^$", "_"))


def penn_words(texts: pa.Array, tokeniser: str) -> Tokens:
    """Words that can stand in a tree. `treebank` cuts off punctuation and clitics as the Penn Treebank does."""
    if tokeniser == "treebank":
        texts, tokeniser = texts if pa.types.is_nested(texts.type) else replaced(texts, CUTS), "whitespace"
    return Tokeniser(tokeniser, lowercase=False).tokenise(texts).respelt(lambda words: replaced(words, ESCAPES))
