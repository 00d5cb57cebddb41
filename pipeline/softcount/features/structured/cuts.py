"""Where a tagger of entities cuts a row, and where it only marks the place, so that a span may go on across it."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from softcount.arrays import Bools, Ints
from softcount.features.structured.sentence_ends import cut_before, sentence_starts, sentences_of
from softcount.features.text.tokeniser import Tokens
from softcount.metrics.spans import Spans
from softcount.models.sequences import Sequences, offsets_of

MARK = "\n"  # the token that stands where a cut is not made
NOWHERE = np.zeros(0, np.int64)


@dataclass(frozen=True)
class MarkedRows:
    """Rows as a tagger is given them: cut into more rows, and perhaps with marks among their tokens."""

    tokens: Tokens
    is_given: Bools  # (tokens,): False for a mark

    def unmarked(self, spans: Spans) -> tuple[Spans, Bools]:
        """The spans in the given tokens, and which of them are left, since one may hold nothing but marks."""
        before = offsets_of(self.is_given)
        starts, stops = before[spans.starts], before[spans.stops]
        return Spans(starts, stops, spans.types).take(stops > starts), stops > starts


@dataclass(frozen=True)
class Cuts:
    """A cut keeps a name from running into the next item of a list, but would part an address of two lines.

    So a kind of cut that some annotated span crosses is not made. A mark takes its place, and the tagger learns which
    spans go on across one.
    """

    marks_lines: bool = False
    marks_sentences: bool = False

    @staticmethod
    def sparing(tokens: Tokens, breaks: Ints, joined: Bools) -> "Cuts":
        """The cuts that part no `joined` token from the one before it. A line breaks off before each of `breaks`."""
        starts = np.setdiff1d(sentence_starts(tokens), breaks)
        return Cuts(marks_lines=bool(joined[breaks].any()), marks_sentences=bool(joined[starts].any()))

    def __or__(self, other: "Cuts") -> "Cuts":
        return Cuts(self.marks_lines or other.marks_lines, self.marks_sentences or other.marks_sentences)

    def passages(self, tokens: Tokens, breaks: Ints = NOWHERE) -> MarkedRows:
        if self == Cuts():
            return MarkedRows(sentences_of(cut_before(tokens, breaks)), np.ones(len(tokens.sequences.ids), bool))
        if not self.marks_lines:
            tokens, breaks = cut_before(tokens, breaks), NOWHERE
        if self.marks_sentences:
            return _marked(tokens, np.union1d(breaks, sentence_starts(tokens)), at_ends=True)
        # Sentences are found line by line, as they are where lines are cut, so that none ends at a break.
        starts = np.setdiff1d(sentences_of(cut_before(tokens, breaks)).sequences.offsets, breaks)
        return _marked(cut_before(tokens, np.setdiff1d(starts, tokens.sequences.offsets)), breaks, at_ends=True)

    def names(self, tokens: Tokens) -> Tokens:
        """Listed names, with the marks that they have within a passage."""
        return _marked(tokens, sentence_starts(tokens), at_ends=False).tokens if self.marks_sentences else tokens


def _marked(tokens: Tokens, starts: Ints, at_ends: bool) -> MarkedRows:
    """Put a mark before each of these tokens, none of which begins a row.

    With marks at the ends of rows too, a tagger that has learned from single sentences knows what a mark means.
    """
    ids, offsets = tokens.sequences.ids, tokens.sequences.offsets
    has_ends = (tokens.sequences.lengths > 0) & at_ends
    places = np.concatenate([starts, offsets[:-1][has_ends], offsets[1:][has_ends]])
    moved = offsets + np.searchsorted(starts, offsets) + 2 * offsets_of(has_ends)
    words = pa.concat_arrays([tokens.words, pa.array([MARK], tokens.words.type)])
    marked = Tokens(words, Sequences(np.insert(ids, places, len(tokens.words)), moved))
    return MarkedRows(marked.respelt(lambda same: same), np.insert(np.ones(len(ids), bool), places, False))
