"""Long rows of tokens cut into sentences, so that a tagger sees a document as it saw its training sentences."""

import numpy as np

from softcount.arrays import Bools, Ints
from softcount.corpus.patterns import matches
from softcount.features.text.tokeniser import Tokens
from softcount.models.sequences import Sequences

LONG_ROW = 40  # tokens. A shorter row stays whole, since a wrong cut would part a name such as `Yahoo ! News`.
LONGEST_PIECE = 200  # tokens. Training takes a step for each batch of pieces, so longer ones would mean too few steps.
FINAL = r"^[.!?…؟।。！？]+$"
NO_START = r"""^[\p{Ll}\pN,;:.!?)\]”’»]"""
ABBREVIATION = r"^(\pL|\p{Lu}\p{Ll}|Mrs|Prof|Inc|Corp|Ltd|vs)$"


def sentences_of(tokens: Tokens, joined: Bools | None = None) -> Tokens:
    """The same tokens in more rows. A token that is marked as `joined` stays with the one before it."""
    ids, offsets = tokens.sequences.ids, tokens.sequences.offsets
    if tokens.sequences.lengths.max(initial=0) <= LONG_ROW:
        return tokens
    starts = np.flatnonzero(matches(tokens.words, FINAL)[ids[:-1]]) + 1
    rows = np.searchsorted(offsets, starts, "right") - 1
    starts = starts[(tokens.sequences.lengths[rows] > LONG_ROW) & (starts > offsets[rows] + 1)]
    before, after = tokens.words.take(ids[starts - 2]), tokens.words.take(ids[starts])
    is_initial = matches(before, ABBREVIATION) & matches(tokens.words.take(ids[starts - 1]), r"^\.$")
    return cut_before(tokens, starts[~is_initial & ~matches(after, NO_START)], joined)


def pieces_of(tokens: Tokens, joined: Bools | None = None) -> Tokens:
    """Sentences to train on. Text with no punctuation is cut at fixed lengths."""
    sentences = sentences_of(tokens, joined)
    offsets, counts = sentences.sequences.offsets, np.maximum(sentences.sequences.lengths - 1, 0) // LONGEST_PIECE
    numbers = 1 + np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return cut_before(sentences, np.repeat(offsets[:-1], counts) + LONGEST_PIECE * numbers, joined)


def cut_before(tokens: Tokens, starts: Ints, joined: Bools | None = None) -> Tokens:
    """Begin a row at each of these tokens, none of which begins one yet."""
    if joined is not None:
        starts = starts[~joined[starts]]
    offsets = np.sort(np.concatenate([tokens.sequences.offsets, starts]), kind="stable")
    return Tokens(tokens.words, Sequences(tokens.sequences.ids, offsets))
