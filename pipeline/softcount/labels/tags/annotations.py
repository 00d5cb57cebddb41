"""Spans of characters as a tag for each token. Whatever does not fit the tokens is reported, by its row."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Ints
from softcount.corpus.columns.column import ROW
from softcount.corpus.columns.offsets import is_one_short
from softcount.corpus.patterns import matches
from softcount.errors import InputError
from softcount.features.structured.affixes import Affixes
from softcount.features.structured.segmenter import LETTER, Segmenter
from softcount.features.structured.token_places import TokenPlaces
from softcount.features.structured.treebank import TreebankTokeniser
from softcount.features.text.tokeniser import Tokeniser, Tokens
from softcount.labels.tags.columns import original_texts, places_of, tokenise

CUT, OVERLAP, SPACES, STRAY = "cuts a token", "overlaps another", "has spaces at an end", "begins with no B"
MOSTLY, FEW_SUFFIXES = (
    0.6,
    3,
)  # Where more spans leave out one letter, and more letters than these, their ends are wrong.
BY_CHARACTER = Segmenter(np.zeros(1, np.uint64), mean_length=0.0)  # It knows no word, so each letter is a token.


@dataclass(frozen=True)
class SpanFault:
    """A span that could not be taken just as it was given."""

    row: int  # from 1
    problem: str
    text: str
    label: str


@dataclass(frozen=True)
class Annotated:
    """Sentences with the tags that a file gave them, or that its spans amount to."""

    tokens: Tokens
    tags: pa.Array  # end to end. A null is no tag.
    rows: np.ndarray  # each sentence's number in its files, from 1
    faults: tuple[SpanFault, ...] = ()
    breaks: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # the tokens before which their text breaks off

    def __add__(self, other: "Annotated") -> "Annotated":
        tags, rows = pa.concat_arrays([self.tags, other.tags]), np.concatenate([self.rows, other.rows])
        breaks = np.concatenate([self.breaks, other.breaks + len(self.tags)])
        return Annotated(self.tokens + other.tokens, tags, rows, self.faults + other.faults, breaks)


def fine_tokeniser(texts: pa.Array) -> TreebankTokeniser:
    """A tokeniser for entities where no tagged words show how to cut. It cuts finely, so that few spans cut a token.

    It parts `l'Italie` or `Italy's`, whichever kind the texts have more of.
    """
    before, after = (
        pc.sum(pc.count_substring_regex(texts, pattern), min_count=0).as_py()
        for pattern in (r"(?:^|\PL)\pL{1,2}['’]\pL{3}", r"\pL['’]\pL{1,2}(?:\PL|$)")
    )
    return TreebankTokeniser(
        parts_enclitics=True,
        parts_proclitics=before > after,
        parts_hyphens=True,
        segmenter=BY_CHARACTER if matches(texts, LETTER).any() else None,
        drops_invisibles=True,
    )


def with_affixes(tokeniser: TreebankTokeniser, rows: pa.Table, spans: pa.Array, origin: str) -> TreebankTokeniser:
    """The tokeniser, made to cut words wherever one of these spans starts or ends inside one."""
    tokens = tokenise(rows, tokeniser)
    places, offsets = places_of(rows, tokens, origin), tokens.sequences.offsets
    is_raw = np.asarray(pc.struct_field(rows["text"].combine_chunks(), "tokens").is_null())
    starts, ends, short = list[tuple[str, int]](), list[tuple[str, int]](), []
    for at, (text, given) in enumerate(zip(original_texts(rows).to_pylist(), spans.to_pylist(), strict=True)):
        short += [text[span["start"] : span["end"] + 1] for span in given if is_one_short(span, text)]
        for span in given if is_raw[at] else ():
            with suppress(ValueError):  # `from_spans` refuses it, with its row.
                first, stop = _tokens_under(span, text, places, offsets[at], offsets[at + 1])
                for found, token, side in ((starts, first, "start"), (ends, stop - 1, "end")):
                    word = text[places.starts[token] : places.ends[token]]
                    found.append((word, int(np.clip(span[side] - places.starts[token], 0, len(word)))))
    if len(short) > MOSTLY * len(spans.flatten()) and len({text[-1] for text in short}) > FEW_SUFFIXES:
        raise InputError(
            f"{origin}: {len(short):,} of the {len(spans.flatten()):,} spans are one character short, and so cut a "
            f"token, as {short[0][:-1]!r} does in {short[0]!r}. An `end` must be one past the last character: add 1."
        )
    return replace(tokeniser, affixes=Affixes.learned(starts, ends))


def from_spans(
    rows: pa.Table, spans: pa.Array, tokeniser: Tokeniser | TreebankTokeniser, origin: str, scored: bool
) -> Annotated:
    """Give the rows BIO tags from their lists of spans.

    Of spans that overlap, the longest stays. The tokens of one that cuts a token get no tag or, if the rows are to be
    `scored`, a type of their own, which counts as missed.
    """
    tokens = tokenise(rows, tokeniser)
    places, offsets = places_of(rows, tokens, origin), tokens.sequences.offsets
    numbers = np.asarray(rows[ROW]) + 1
    tags, faults = np.full(offsets[-1], "O", object), []
    for at, (text, given) in enumerate(zip(original_texts(rows).to_pylist(), spans.to_pylist(), strict=True)):
        taken = np.zeros(len(text), bool)
        for span in sorted(given, key=lambda span: (span["start"] - span["end"], span["start"])):
            start, end, label = span["start"], span["end"], span["label"]
            try:
                first, stop = _tokens_under(span, text, places, offsets[at], offsets[at + 1])
            except ValueError as error:
                raise InputError(f"{origin}, row {numbers[at]}: the span from {start} to {end} {error}") from None
            problem = None
            if taken[start:end].any():
                problem = OVERLAP
            elif places.starts[first] < start or places.ends[stop - 1] > end:
                problem = CUT
            elif places.starts[first] > start or places.ends[stop - 1] < end:
                problem = SPACES
            if problem:
                faults.append(SpanFault(int(numbers[at]), problem, text[start:end], label))
            if problem == OVERLAP:
                continue
            taken[max(start, places.starts[first]) : min(end, places.ends[stop - 1])] = True
            name = f"{label} ({CUT})" if problem == CUT else label
            tags[first:stop] = f"I-{name}"
            tags[first] = f"B-{name}"
            if problem == CUT and not scored:
                tags[first:stop] = None
    return Annotated(tokens, pa.array(tags, pa.large_string()), numbers, tuple(faults), places.breaks())


def _tokens_under(span: dict[str, int | str], text: str, places: TokenPlaces, first: int, stop: int) -> tuple[int, int]:
    """Check a span against its row's text, and return the range of the row's tokens that it touches."""
    start, end = int(span["start"]), int(span["end"])
    counting = "Offsets count characters from 0, as Python does, and not bytes or tokens."
    if end > len(text):
        raise ValueError(f"goes beyond the text, which has {len(text)} characters. {counting}")
    if span["text"] is not None and _squeezed(str(span["text"])) != _squeezed(text[start:end]):
        raise ValueError(
            f"holds {text[start:end][:60]!r}, but its `text` is {str(span['text'])[:60]!r}. "
            f"Correct one of them, or take out its `text`. {counting}"
        )
    low = first + int(np.searchsorted(places.ends[first:stop], start, "right"))
    high = first + int(np.searchsorted(places.starts[first:stop], end))
    if low >= high:
        raise ValueError(f"holds no token. {counting}")
    return low, high


def _squeezed(text: str) -> str:
    """Tools trim a span's text, and Label Studio writes a line end in it as a backslash and an n."""
    return "".join(text.replace("\\n", "").split())
