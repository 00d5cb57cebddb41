"""What report.html shows of the entities: marked sentences, the commonest names of each type, and the errors."""

from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools
from softcount.corpus.columns.column import spelt_out
from softcount.engine.shards import Shards
from softcount.features.structured.cuts import MARK
from softcount.features.structured.sentence_ends import pieces_of
from softcount.features.text.tokeniser import Tokens
from softcount.labels.tags.gold import Gold
from softcount.methods.tagging.problem import drawn, token_count
from softcount.metrics.spans import Spans
from softcount.models.sequences import offsets_of
from softcount.models.tagging.bio import covered, goes_on, tags_of
from softcount.report.summary import Marked, Piece, Summary, Table
from softcount.trained.entities import EntityModel

SAMPLE_TOKENS, ENCODED_SAMPLE_TOKENS = 200_000, 5000  # of DATA, which the client tags. An encoder is far slower.
SHOWN_SENTENCES = 12
SHOWN_NAMES = 12


def reviewed(summary: Summary, model: EntityModel, text: Shards[Tokens], test: Gold | None, slow: bool) -> Summary:
    """`text` is DATA, cut into pieces and marked as the model's tagger expects."""
    size = text.sum("count", token_count)
    share = (ENCODED_SAMPLE_TOKENS if slow else SAMPLE_TOKENS) / max(size, 1)
    tables = []
    if size:
        sample = reduce(add, text.numbered().gather("sample", drawn, share, 0))
        found = Found(sample, model.tagger.find(sample)[0], model.scheme.types)
        tables += [
            _commonest(found, "DATA" if share >= 1 else f"{token_count(sample):,} tokens of DATA"),
            _examples(found),
        ]
    if test:
        tables += _errors(model, test)
    return replace(summary, tables=[*summary.tables, *(table for table in tables if table.rows)])


@dataclass(frozen=True)
class Found:
    tokens: Tokens
    spans: Spans
    types: tuple[str, ...]

    def texts(self) -> pa.Array:
        """Each span's tokens, with spaces between."""
        words = self.tokens.words.take(self.tokens.sequences.ids[covered(self.spans)])
        texts = spelt_out(pa.LargeListArray.from_arrays(offsets_of(self.spans.stops - self.spans.starts), words))
        return pc.replace_substring(texts, f" {MARK}", "")

    def marked(self, sentence: int, wrong: Bools | None = None) -> Marked:
        first, stop = self.tokens.sequences.offsets[sentence : sentence + 2]
        ids = self.tokens.sequences.ids

        def spelt(start: int, end: int) -> str:
            return " ".join(word for word in self.tokens.words.take(ids[start:end]).to_pylist() if word != MARK)

        pieces, at = [], first
        for span in np.flatnonzero((self.spans.starts >= first) & (self.spans.starts < stop)):
            start, end, label = self.spans.starts[span], self.spans.stops[span], self.types[self.spans.types[span]]
            pieces += [Piece(spelt(at, start)), Piece(spelt(start, end), label, wrong is not None and wrong[span])]
            at = end
        return Marked(tuple(piece for piece in (*pieces, Piece(spelt(at, stop))) if piece.text))


def _commonest(found: Found, source: str) -> Table:
    texts, rows = found.texts(), []
    for number, name in enumerate(found.types):
        own = texts.filter(found.spans.types == number)
        counts = own.value_counts().sort("descending", by="counts")[:SHOWN_NAMES].to_pylist()
        rows.append([name, f"{len(own):,}", ", ".join(f"{one['values']} ({one['counts']:,})" for one in counts)])
    return Table(f"The commonest entities in {source}", ["type", "found", "commonest"], rows, brief=False)


def _examples(found: Found) -> Table:
    sentences = _spread(found.spans.rows(found.tokens.sequences.offsets))
    return Table("Model-labelled sentences", ["sentence"], [[found.marked(at)] for at in sentences], brief=False)


def _errors(model: EntityModel, test: Gold) -> list[Table]:
    """Count the kinds of error, and show sentences that have some."""
    truth, spans = test.tagged, model.find(test.tagged.tokens, test.breaks)[0]
    spans, size = spans.take(truth.can_score(spans)), len(truth.tags)
    sentences = pieces_of(truth.tokens, goes_on(truth.tags) | goes_on(tags_of(spans, size)))
    true, predicted = Found(sentences, truth.spans, test.types), Found(sentences, spans, test.types)
    missed, false = ~truth.spans.among(spans), ~spans.among(truth.spans)
    same_ends = _untyped(truth.spans).among(_untyped(spans))
    touched = _touches(truth.spans, spans, size)
    kinds = {
        "A true span was not found": (true, ~touched),
        "A true span was found with the wrong type": (true, missed & same_ends),
        "A true span was found with the wrong ends": (true, touched & ~same_ends),
        "A span was found where there is none": (predicted, ~_touches(spans, truth.spans, size)),
    }
    counts = [
        [name, f"{chosen.sum():,}", ", ".join(found.texts().filter(chosen).unique()[:5].to_pylist())]
        for name, (found, chosen) in kinds.items()
    ]
    offsets = sentences.sequences.offsets
    shown = _spread(np.concatenate([truth.spans.take(missed).rows(offsets), spans.take(false).rows(offsets)]))
    pairs = [[true.marked(at, missed), predicted.marked(at, false)] for at in shown]
    return [
        Table("Errors on the test sentences", ["error", "spans", "for example"], counts, brief=False),
        Table("Test sentences with errors, which are underlined", ["true", "predicted"], pairs, brief=False),
    ]


def _touches(spans: Spans, others: Spans, tokens: int) -> Bools:
    inside = offsets_of(tags_of(others, tokens) > 0)
    return np.asarray(inside[spans.stops] > inside[spans.starts])


def _untyped(spans: Spans) -> Spans:
    return replace(spans, types=np.zeros_like(spans.types))


def _spread(sentences: np.ndarray) -> list[int]:
    """A few of the sentences, from all through them."""
    distinct = np.unique(sentences)
    return list(distinct[:: max(1, len(distinct) // SHOWN_SENTENCES)][:SHOWN_SENTENCES].tolist())
