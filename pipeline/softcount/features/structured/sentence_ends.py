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


def sentence_starts(tokens: Tokens) -> Ints:
    """The tokens that seem to begin a sentence within a row."""
    ids, offsets = tokens.sequences.ids, tokens.sequences.offsets
    starts = np.flatnonzero(matches(tokens.words, FINAL)[ids[:-1]]) + 1
    starts = starts[starts > offsets[np.searchsorted(offsets, starts, "right") - 1] + 1]
    before, after = tokens.words.take(ids[starts - 2]), tokens.words.take(ids[starts])
    is_initial = matches(before, ABBREVIATION) & matches(tokens.words.take(ids[starts - 1]), r"^\.$")
    return np.asarray(starts[~is_initial & ~matches(after, NO_START)])


def sentences_of(tokens: Tokens, joined: Bools | None = None, longest: int = LONG_ROW) -> Tokens:
    """Cut the rows of over `longest` tokens. A token that is marked as `joined` stays with the one before it."""
    offsets, lengths = tokens.sequences.offsets, tokens.sequences.lengths
    if lengths.max(initial=0) <= longest:
        return tokens
    starts = sentence_starts(tokens)
    return cut_before(tokens, starts[lengths[np.searchsorted(offsets, starts, "right") - 1] > longest], joined)


def pieces_of(tokens: Tokens, joined: Bools | None = None) -> Tokens:
    """Sentences of a length to train on."""
    return shortened(sentences_of(tokens, joined), joined)


def shortened(tokens: Tokens, joined: Bools | None = None) -> Tokens:
    """Rows that are too long to train on, cut at fixed lengths."""
    offsets, counts = tokens.sequences.offsets, np.maximum(tokens.sequences.lengths - 1, 0) // LONGEST_PIECE
    numbers = 1 + np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return cut_before(tokens, np.repeat(offsets[:-1], counts) + LONGEST_PIECE * numbers, joined)


def cut_before(tokens: Tokens, starts: Ints, joined: Bools | None = None) -> Tokens:
    """Begin a row at each of these tokens, none of which begins one yet."""
    if joined is not None:
        starts = starts[~joined[starts]]
    offsets = np.sort(np.concatenate([tokens.sequences.offsets, starts]), kind="stable")
    return Tokens(tokens.words, Sequences(tokens.sequences.ids, offsets))
