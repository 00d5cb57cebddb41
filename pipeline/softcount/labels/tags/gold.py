"""Annotated rows as sentences with tags, whether a file gave tags or spans."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Ints
from softcount.corpus.columns.column import ROW
from softcount.corpus.patterns import matches
from softcount.errors import InputError
from softcount.features.structured.cuts import Cuts
from softcount.features.structured.sentence_ends import shortened
from softcount.features.structured.treebank import TreebankTokeniser
from softcount.features.text.tokeniser import Tokeniser, Tokens
from softcount.features.text.vocabulary import positions
from softcount.labels.tags.annotations import CUT, STRAY, Annotated, SpanFault, from_spans
from softcount.labels.tags.columns import answers_of, tokens_and_tags
from softcount.labels.tags.notation import ENTITY_TAG, USUAL, Notation
from softcount.labels.tags.scheme import Scheme
from softcount.methods.tagging.problem import Tagged
from softcount.models.sequences import offsets_of
from softcount.models.tagging.bio import OUTSIDE, goes_on

TAG_OPTION = "--tag-column, which in `evaluate` is --columns tags=NAME"


@dataclass(frozen=True)
class Gold:
    tagged: Tagged
    types: tuple[str, ...] = ()  # of entities: the tagger's, and then any that only these sentences have
    faults: tuple[SpanFault, ...] = ()
    breaks: Ints = field(default_factory=lambda: np.zeros(0, np.int64))

    @property
    def cuts(self) -> Cuts:
        """Those that leave every span whole."""
        return Cuts.sparing(self.tagged.tokens, self.breaks, goes_on(self.tagged.tags))

    def passages(self, cuts: Cuts) -> Tagged:
        """The rows as a tagger of entities is given them. A mark is within a span if the next token goes on with it."""
        passages = cuts.passages(self.tagged.tokens, self.breaks)
        following = np.append(self.tagged.tags, np.int32(OUTSIDE))[offsets_of(passages.is_given)[:-1]]
        tags = np.where(passages.is_given | goes_on(following) | (following < 0), following, OUTSIDE)
        return Tagged(passages.tokens, tags, self.tagged.size).take(np.flatnonzero(passages.tokens.sequences.lengths))

    def pieces(self, cuts: Cuts) -> Tagged:
        """The passages, with any that is too long to train on cut again, but never within a span."""
        passages = self.passages(cuts)
        return replace(passages, tokens=shortened(passages.tokens, goes_on(passages.tags)))


def with_tags(rows: pa.Table, origin: str) -> Annotated:
    """The rows that have a tag for each token."""
    tagged, tags = answers_of(rows, "tags")
    tokens, tags = tokens_and_tags(tagged, tags, origin)
    return Annotated(tokens, tags, np.asarray(tagged[ROW]) + 1)


def notation_of(rows: pa.Table, expected: Notation = USUAL) -> Notation:
    """That of the rows' tags. A few rows that do not show theirs are taken to have the `expected` one."""
    tags = answers_of(rows, "tags")[1].flatten()
    found = Notation.of(tags)
    return found if matches(found.standardised(pc.unique(tags.drop_null())), ENTITY_TAG).all() else expected


def annotated(
    rows: pa.Table, origin: str, tokeniser: Tokeniser | TreebankTokeniser, scored: bool, notation: Notation = USUAL
) -> Annotated:
    """The rows that have tags, which are in this `notation`, and then those that have spans."""
    tagged, (marked, spans) = with_tags(rows, origin), answers_of(rows, "spans")
    tagged = replace(tagged, tags=notation.standardised(tagged.tags))
    if (odd := ~matches(tagged.tags.drop_null(), ENTITY_TAG)).any():
        if not len(spans.flatten()):
            return tagged  # Among parts of speech, an empty list means that a row has no tags.
        row = marked[ROW][pc.list_parent_indices(spans)[0].as_py()].as_py() + 1
        raise InputError(
            f"{origin}, row {row}: this row has spans, but others have tags that mark no entities, such as "
            f"{tagged.tags.drop_null().filter(odd)[0].as_py()!r}. Use one kind, or check --tag-column."
        )
    return tagged + from_spans(marked, spans, tokeniser, origin, scored) if len(spans) else tagged


def numbered(tokens: Tokens, tags: pa.Array, names: pa.Array) -> Tagged:
    """Number the tags by their position in `names`. Any other tags get the numbers after those."""
    every = pc.unique(pa.concat_arrays([names, tags.drop_null()]))
    return Tagged(tokens, positions(tags, every), len(names))


def as_entities(given: Annotated, scheme: Scheme) -> Gold:
    tagged, types = scheme.numbered(given.tokens, given.tags)
    offsets = given.tokens.sequences.offsets
    strays = (Scheme.of(given.tags, offsets) or scheme).stray_starts(given.tags, offsets)
    rows = given.rows[np.searchsorted(offsets, strays, "right") - 1].tolist()
    words, tags = given.tokens.running.take(strays).to_pylist(), given.tags.take(strays).to_pylist()
    faults = [SpanFault(row, STRAY, word, tag[2:]) for row, word, tag in zip(rows, words, tags, strict=True)]
    return Gold(tagged, types, (*given.faults, *faults), given.breaks)


def read_gold(
    rows: pa.Table,
    origin: str,
    names: pa.Array,
    tokeniser: Tokeniser | TreebankTokeniser,
    scheme: Scheme | None = None,
    unnamed: bool = False,
) -> Gold:
    """Read the sentences to score a tagger on. Refuse them if they have none of its tags, or of its types."""
    given = annotated(
        rows, origin, tokeniser, scored=True, notation=notation_of(rows, scheme.notation) if scheme else USUAL
    )
    if not len(given.tags):
        raise InputError(f"{origin} has no tags to score against. Check {TAG_OPTION}.")
    distinct = pc.unique(given.tags.drop_null())
    if not scheme:
        if unnamed or pc.is_in(distinct, names).true_count:
            return Gold(numbered(given.tokens, given.tags, names))
    elif matches(distinct, ENTITY_TAG).all():
        gold = as_entities(given, scheme)
        present = {gold.types[at].removesuffix(f" ({CUT})") for at in np.unique(gold.tagged.spans.types)}
        if not present or present & set(scheme.types):
            return gold
    else:
        distinct = distinct.filter(~matches(distinct, ENTITY_TAG))
    theirs, ours = (", ".join(some[:5].to_pylist()) for some in (distinct, names))
    raise InputError(f"{origin} has other tags ({theirs}) than the tagger ({ours}). Check {TAG_OPTION}.")
