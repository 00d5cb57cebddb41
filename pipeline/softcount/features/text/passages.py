"""Passages that recur in many rows, such as footers, disclaimers and quoted replies, and rows without them.

A span is a run of PASSAGE_WORDS words (a shingle: Broder 1997), or a shorter line below a row's opening. A passage is
made of the spans that many rows of a sample have. A row loses it only if it has something rarer to say, so a row that
is all template stays whole. Spans are kept as hashes, so a stored model relies on how they are made and removed.
"""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from scipy import sparse

from softcount.arrays import Bools, Ints
from softcount.features.text.characters import UNSPACED_SCRIPTS
from softcount.features.text.folding import beyond_ascii_with
from softcount.features.text.strings import GOLDEN, utf8_buffers
from softcount.features.text.tokeniser import Tokens
from softcount.features.text.vocabulary import positions
from softcount.models.kernel import light_kernel
from softcount.models.sequences import offsets_of

PASSAGE_WORDS = 8  # Fewer would also find the stock phrases of a subject, such as `I would like to close my account`.
OWN_WORDS, OWN_FIRST_LINE = 5, 3
"""So many words on end are a message, and fewer may be a name or a date in a template. A first line needs fewer."""
WORD = 4  # the length of a word, where that of a character or pair in a script without spaces is 1
COMMONER = 2  # A passage goes if it is in over so many times as many rows as the row's rarest message is.

SAMPLE_ROWS, SAMPLE_BYTES = 5000, 2 << 20
FEWEST_ROWS, LEAST_SHARE = 5, 0.002  # of the sample, that have a span
COMPANION_SHARE = 0.8  # of the rows that have a span
LEAST_SHORTENED = 0.01  # Passages that shorten a smaller share of the rows are not worth looking for in every row.
SIGNIFICANCE = 0.01  # More would keep a footer by chance more often, and less would drop more stock sentences.
UNSPACED = "[" + "".join(rf"\x{{{first:x}}}-\x{{{last:x}}}" for first, last in UNSPACED_SCRIPTS) + "]"
NEVER = np.iinfo(np.int32).max


def sampled_share(rows: int, size: int) -> float:
    """The share of a corpus's rows to look for passages in, given its size in bytes."""
    return min(SAMPLE_ROWS / max(rows, 1), SAMPLE_BYTES / max(size, 1))


@dataclass(frozen=True)
class Passages:
    spans: Ints  # their hashes, ascending
    rows: Ints  # of the sample, that have each
    companions: Ints
    """Hashes of a span with a word that is nearly always near it, ascending. Such words are a template's too, though
    slots cut them off from its spans: `dear`, `your`, `order` and `of` in `Dear NAME, your order of ITEM has ...`."""

    @staticmethod
    def among(sample: Tokens, lines: Ints) -> "Passages | None":
        """From the results of `Tokeniser.tokenise_lines`. None if there are none to speak of."""
        text, filled = _Text.of(sample, lines), np.count_nonzero(sample.sequences.lengths)
        fewest = max(FEWEST_ROWS, LEAST_SHARE * filled)
        spans, rows = _rows_with(text.hashes, text.owners[text.starts])
        spans, rows = spans[rows >= fewest], rows[rows >= fewest]
        if not len(spans):
            return None
        _, loose, beside = text.covered_by(spans, rows)
        pairs, owners = text.paired(loose, beside), text.owners[loose]
        (near, chances), (companions, uses) = _rows_with(beside, owners), _rows_with(pairs, owners)
        chances = chances[near.searchsorted(beside[np.unique(pairs, return_index=True)[1]])]
        found = Passages(spans, rows, companions[(uses >= fewest) & (uses >= COMPANION_SHARE * chances)])
        shortened = np.unique(text.owners[~found._kept(text)])
        return found if len(shortened) >= LEAST_SHORTENED * filled else None

    def unrelated_to(self, classes: Ints, labelled: Tokens, lines: Ints) -> "Passages | None":
        """Only the passages that these rows show to say nothing of their classes."""
        text = _Text.of(labelled, lines)
        places = _places(text.hashes, self.spans)
        starts, ends, places = text.starts[places >= 0], text.ends[places >= 0], places[places >= 0]
        unrelated = _independent(places, text.owners[starts], classes, len(self.spans))
        # A span that runs from a class's stock sentence into a footer is too rare to seem related, but must not go.
        over_unrelated, over_related = (
            _greatest_over(starts, ends, (self.rows * which)[places], len(text.words))
            for which in (unrelated, ~unrelated)
        )
        telling = offsets_of(over_related >= over_unrelated)
        unrelated[places[telling[ends] > telling[starts]]] = False
        return replace(self, spans=self.spans[unrelated], rows=self.rows[unrelated]) if unrelated.any() else None

    def removed_from(self, tokens: Tokens, lines: Ints) -> Tokens:
        return tokens.keep(self._kept(_Text.of(tokens, lines)))

    def _kept(self, text: "_Text") -> Bools:
        rows, loose, beside = text.covered_by(self.spans, self.rows)
        is_companion = np.zeros(len(rows), bool)
        is_companion[loose] = _places(text.paired(loose, beside), self.companions) >= 0
        return _kept(rows, is_companion, text.lengths, text.line_starts, text.offsets)


@dataclass(frozen=True)
class _Text:
    """Rows of tokens, and their spans."""

    offsets: Ints  # (rows + 1,)
    owners: Ints  # (tokens,): the row
    line_starts: Ints  # (tokens,): the first token of the same line
    words: Ints  # (tokens,): hashes
    lengths: Ints  # (tokens + 1,): of all the tokens before each
    starts: Ints  # (spans,)
    ends: Ints
    hashes: Ints

    @staticmethod
    def of(tokens: Tokens, lines: Ints) -> "_Text":
        ids, offsets = tokens.sequences.ids, tokens.sequences.offsets
        owners = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        lengths = offsets_of(np.where(beyond_ascii_with(tokens.words, UNSPACED), 1, WORD)[ids])
        line_starts = np.repeat(lines[:-1], np.diff(lines))
        ends = _span_ends(lengths, line_starts, offsets)
        starts, words = np.flatnonzero(ends), _hashes(tokens.words)[ids]
        # A span's hash is the sum of those of its first word and its pairs of neighbours, so one running sum gives all.
        sums, ends = np.cumsum(_mixed(words + np.roll(words, 1) * GOLDEN)), ends[starts]
        hashes = words[starts] + sums[ends - 1] - sums[starts]
        return _Text(offsets, owners, line_starts, words, lengths, starts, ends, hashes)

    def covered_by(self, spans: Ints, rows: Ints) -> tuple[Ints, Ints, Ints]:
        """Return three things: for each token, the most rows that a span over it is in; the tokens that are outside
        the passages of a row that has some; and for each of those, the next span of a passage, or else the last."""
        places = _places(self.hashes, spans)
        found = np.flatnonzero(places >= 0)
        starts, ends, rows = self.starts[found], self.ends[found], rows[places[found]]
        counts = _greatest_over(starts, ends, rows, len(self.words))
        # A span that takes in a popular name beside a passage recurs too, but far less often than the passage.
        within = COMMONER * rows >= np.maximum(counts[starts], counts[ends - 1])
        starts, ends, hashes = starts[within], ends[within], self.hashes[found[within]]
        firsts = starts.searchsorted(self.offsets)  # Row r has the spans firsts[r]:firsts[r + 1].
        is_outside = _greatest_over(starts, ends, rows[within], len(self.words)) == 0
        loose = np.flatnonzero(is_outside & (np.diff(firsts) > 0)[self.owners])
        return counts, loose, hashes[np.minimum(starts.searchsorted(loose), firsts[self.owners[loose] + 1] - 1)]

    def paired(self, tokens: Ints, spans: Ints) -> Ints:
        return _mixed(self.words[tokens] + spans * GOLDEN)


def _independent(spans: Ints, rows: Ints, classes: Ints, size: int) -> Bools:
    """From the uses of spans in rows: whether each is in several classes, and passes Pearson's test of independence."""
    from scipy.special import chdtrc  # slow to import

    _, classes, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    total = len(classes)
    spans, rows = np.unique([spans, rows], axis=1)
    counts = sparse.csr_array((np.ones(len(rows)), (spans, classes[rows])), (size, len(sizes)))
    share = counts.sum(axis=1) / total
    excess = np.maximum(counts.power(2) @ (1 / sizes) - total * share**2, 0)
    chi_squared = excess / np.maximum(share * (1 - share), 1 / total**2)
    return np.asarray((np.diff(counts.indptr) > 1) & (chdtrc(len(sizes) - 1, chi_squared) > SIGNIFICANCE))


def _rows_with(hashes: Ints, owners: Ints) -> tuple[Ints, Ints]:
    """The distinct hashes, ascending, and how many rows have each. The `owners` are in order."""
    order = np.argsort(hashes, kind="stable")
    hashes, owners, is_new = hashes[order], owners[order], np.ones(len(order), bool)
    is_new[1:] = (hashes[1:] != hashes[:-1]) | (owners[1:] != owners[:-1])
    return np.unique(hashes[is_new], return_counts=True)


def _places(hashes: Ints, among: Ints) -> Ints:
    return positions(pa.array(hashes), pa.array(among))


def _hashes(words: pa.Array) -> Ints:
    text, starts = utf8_buffers(words)
    places = np.arange(starts[0], starts[-1]) - np.repeat(starts[:-1], np.diff(starts))
    parts = _mixed((places * 256 + text[starts[0] : starts[-1]] + 1).astype(np.uint64))
    return np.asarray(np.diff(np.append(np.uint64(0), np.cumsum(parts))[starts - starts[0]]))


def _mixed(bits: Ints) -> Ints:
    for _ in range(2):
        bits = bits * GOLDEN
        bits ^= bits >> np.uint64(32)
    return bits


@light_kernel
def _span_ends(lengths: Ints, line_starts: Ints, offsets: Ints) -> Ints:
    """For each token, the end of the span that starts there, or 0."""
    ends = np.zeros(len(line_starts), np.int64)
    for row in range(len(offsets) - 1):
        first, stop = offsets[row], offsets[row + 1]
        end = first
        for at in range(first, stop):
            while end < stop and lengths[end] - lengths[at] < PASSAGE_WORDS * WORD:
                end += 1
            if lengths[end] - lengths[at] >= PASSAGE_WORDS * WORD:
                ends[at] = end
            if line_starts[at] == at and lengths[at] - lengths[first] >= OWN_WORDS * WORD:
                line_end = at + 1
                while line_end < end and line_starts[line_end] == at:
                    line_end += 1
                ends[at] = line_end
    return ends


@light_kernel
def _greatest_over(starts: Ints, ends: Ints, values: Ints, size: int) -> Ints:
    greatest = np.zeros(size, np.int64)
    for span in range(len(starts)):
        for at in range(starts[span], ends[span]):
            greatest[at] = max(greatest[at], values[span])
    return greatest


@light_kernel
def _kept(rows: Ints, is_companion: Bools, lengths: Ints, line_starts: Ints, offsets: Ints) -> Bools:
    """Find each row's rarest message, and keep the tokens that are not much commoner. What leads up to it on its own
    line is kept too, since a stock sentence there says what the row is about."""
    kept = np.ones(len(rows), np.bool_)
    for row in range(len(offsets) - 1):
        first, stop = offsets[row], offsets[row + 1]
        rarest, message = NEVER, first
        for start in range(first, stop):
            commonest = 0
            for at in range(start, stop):
                commonest = max(commonest, NEVER if is_companion[at] else rows[at])
                if commonest >= rarest:
                    break
                ends_first_line = (
                    start == first and line_starts[at] == first and at + 1 < stop and line_starts[at + 1] != first
                )
                if lengths[at + 1] - lengths[start] >= (OWN_FIRST_LINE if ends_first_line else OWN_WORDS) * WORD:
                    rarest, message = commonest, start
                    break
        for at in range(first, stop):
            kept[at] = rows[at] <= COMMONER * rarest or line_starts[message] <= at < message
    return kept
