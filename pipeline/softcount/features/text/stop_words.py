"""The function words of a corpus's languages, which would otherwise head every topic.

They come from lists, because counts cannot tell them from the subject of short texts: among a bank's queries, `card`
is as common as `the`, and has equally varied neighbours.
"""

import tomllib
from importlib.resources import files

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Floats
from softcount.corpus.patterns import matches, replaced
from softcount.features.text.cleaning import PATH
from softcount.features.text.folding import fully_folded
from softcount.features.text.long_numbers import NUMBER
from softcount.features.text.tokeniser import Tokeniser
from softcount.features.text.vocabulary import Vocabulary

SLIGHT = r"^([\pN\pP]+|[\p{Lu}\p{Ll}])$"  # a number, punctuation, or a lone letter of an alphabet
LEAST_SHARE = 0.05  # of the tokens; less finds a smaller minority language, but risks words that two languages share
WORD_SHARE = 0.01  # the most that one word counts towards it, so that a text about a `car` is not taken for French
LEAST_VOCABULARY = 500  # With fewer terms than this, a subject's own words may well be in most rows.


def find_stop_words(vocabulary: Vocabulary, rows: int) -> Bools:
    """Mark the terms to drop. A run of words is dropped if it starts or ends with a stop word."""
    terms = fully_folded(vocabulary.terms)
    single = ~matches(terms, " ")
    stop = _function_words(terms, vocabulary.counts * single / max(vocabulary.counts[single].sum(), 1))
    if stop.any():
        stop |= matches(terms, SLIGHT)
    elif single.sum() >= LEAST_VOCABULARY:  # The language has no list, or its stop words are already gone.
        stop = single & (vocabulary.rows > rows / 2)
    stop |= matches(terms, rf"^({NUMBER}\d*|{PATH})$")
    first, last = replaced(terms, [(" .*", "")]), replaced(terms, [(".* ", "")])
    stop = _among(first, terms.filter(stop)) | _among(last, terms.filter(stop))
    return np.zeros_like(stop) if stop.all() else stop


def _function_words(terms: pa.Array, shares: Floats) -> Bools:
    """Take the list that covers most tokens, then the one that covers most of the rest, while they cover enough."""
    lists = [_among(terms, words) for words in _lists()]
    found, shares = np.zeros(len(terms), bool), np.minimum(shares, WORD_SHARE)
    while True:
        covered = [shares[listed & ~found].sum() for listed in lists]
        if max(covered) < LEAST_SHARE:
            return found
        found |= lists[np.argmax(covered)]


def _lists() -> list[pa.Array]:
    """Each language's words, both whole and as they are cut from raw text: `don't`, `don` and `t`."""
    listed = tomllib.loads(files(__package__).joinpath("stop_words.toml").read_text(encoding="utf-8"))
    texts = pa.array(listed.values(), pa.large_string())
    whole, cut = (Tokeniser(kind, full_folding=True).split(texts) for kind in ("whitespace", "words"))
    return [pa.concat_arrays([whole[at].values, cut[at].values]) for at in range(len(texts))]


def _among(terms: pa.Array, words: pa.Array) -> Bools:
    return np.array(pc.is_in(terms, words))
