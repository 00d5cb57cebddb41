"""The saved model of `tag` for entities, which predicts and scores spans."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.arrays import Floats, Ints
from softcount.features.structured.cuts import Cuts
from softcount.features.structured.sentence_ends import sentences_of
from softcount.features.structured.token_places import TokenPlaces
from softcount.features.text.tokeniser import Tokens
from softcount.labels.tags.columns import places_of
from softcount.labels.tags.gold import Gold, read_gold
from softcount.labels.tags.scheme import Scheme
from softcount.methods.tagging.entities import LEAST, SpanTagger
from softcount.methods.tagging.problem import SentenceTagger
from softcount.metrics.spans import Spans, paired_bootstrap, span_counts, span_scores, type_counts
from softcount.metrics.tags import tag_scores
from softcount.models.tagging.bio import goes_on, tags_of
from softcount.trained.tagger import TaggerModel


@dataclass(frozen=True)
class EntityModel(TaggerModel):
    tagger: SpanTagger
    scheme: Scheme = field(kw_only=True)
    cuts: Cuts = field(default=Cuts(), kw_only=True)

    def find(self, tokens: Tokens, breaks: Ints) -> tuple[Spans, Floats]:
        """The spans and their confidence. A line breaks off before each of the tokens in `breaks`."""
        passages = self.cuts.passages(tokens, breaks)
        marked, confidence = self.tagger.find(passages.tokens)
        spans, kept = passages.unmarked(marked)
        return spans, confidence[kept]

    def candidates(self, rows: pa.Table, tokens: Tokens) -> tuple[Spans, Floats]:
        """The same, with the unlikely spans too."""
        lenient = replace(self, tagger=replace(self.tagger, threshold=LEAST))
        return lenient.find(tokens, places_of(rows, tokens, "The data").breaks())

    def predict_tokens(self, rows: pa.Table, tokens: Tokens) -> pa.Table:
        places = places_of(rows, tokens, "The data")
        spans, confidence = self.find(tokens, places.breaks())
        tags = self.scheme.spelt(spans, tokens.sequences.offsets)
        columns = {"tokens": tokens.by_row(tokens.running), "tags": tokens.by_row(tags)}
        return pa.table(columns | {"spans": self._by_row(places, spans, confidence)})

    def evaluate(self, rows: pa.Table) -> dict[str, Any]:
        return self.scores(read_gold(rows, "The data", self.tags, self.tokeniser, self.scheme))

    def scores(self, gold: Gold, baseline: SentenceTagger | None = None) -> dict[str, Any]:
        """The scores of spans, and after them those of tokens."""
        truth, predicted = gold.tagged, self.find(gold.tagged.tokens, gold.breaks)[0]
        spans, tagged = predicted.take(truth.can_score(predicted)), truth.tags >= 0
        scores = span_scores(type_counts(spans, truth.spans, len(gold.types)), gold.types)
        unknown = self.unknown(truth)
        scores |= tag_scores((tags_of(predicted, len(tagged)) == truth.tags)[tagged], unknown)
        scores["span_faults"] = list(map(asdict, gold.faults))
        if isinstance(baseline, SpanTagger):
            from softcount.methods.tagging.repeats import sentence_groups  # Predicting need not wait for its imports.

            theirs = replace(self, tagger=baseline).find(truth.tokens, gold.breaks)[0]
            their_tags = tags_of(theirs, len(tagged))
            sentences = sentences_of(truth.tokens, goes_on(truth.tags))
            offsets = sentences.sequences.offsets
            counts = [span_counts(one, truth.spans, offsets) for one in (spans, theirs.take(truth.can_score(theirs)))]
            of_tokens = tag_scores((their_tags == truth.tags)[tagged], unknown)
            scores |= paired_bootstrap(counts[0], counts[1], sentence_groups([sentences]))
            scores |= {f"baseline_{name}": of_tokens[name] for name in ("accuracy", "unknown_accuracy")}
        return scores

    def _by_row(self, places: TokenPlaces, spans: Spans, confidence: Floats) -> pa.Array:
        fields = {
            "start": places.starts[spans.starts],
            "end": places.ends[spans.stops - 1],
            "label": pa.array(self.scheme.types, pa.large_string()).take(spans.types),
            "text": places.texts(spans.starts, spans.stops - 1),
            "confidence": confidence.round(4),
        }
        offsets = np.searchsorted(spans.starts, places.tokens.sequences.offsets)
        return pa.LargeListArray.from_arrays(offsets, pa.StructArray.from_arrays(list(fields.values()), list(fields)))
