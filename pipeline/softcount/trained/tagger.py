"""The saved model of `tag`: a tagger with its tokeniser, columns and tag names."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools
from softcount.corpus.columns.column import Columns
from softcount.features.structured.treebank import TreebankTokeniser
from softcount.features.text.tokeniser import Tokeniser, Tokens
from softcount.labels.tags.columns import tokenise
from softcount.labels.tags.gold import Gold, read_gold
from softcount.methods.tagging.problem import SentenceTagger, Tagged
from softcount.metrics.tags import against_baseline, many_to_one, tag_scores


@dataclass(frozen=True)
class TaggerModel:
    inputs: Columns
    answers: Columns
    tokeniser: Tokeniser | TreebankTokeniser
    tagger: SentenceTagger
    tags: pa.Array  # their names
    known: pa.Array  # the words of the tagged sentences
    unnamed: bool = False  # whether the tags are only numbered states, found with no tagged words

    def predict(self, rows: pa.Table) -> pa.Table:
        return self.predict_tokens(rows, tokenise(rows, self.tokeniser))

    def predict_tokens(self, rows: pa.Table, tokens: Tokens) -> pa.Table:
        """Predict for rows that have been tokenised already."""
        tags = self.tags.take(self.tagger.tag(tokens))
        return pa.table({"tokens": tokens.by_row(tokens.running), "tags": tokens.by_row(tags)})

    def evaluate(self, rows: pa.Table) -> dict[str, Any]:
        return self.scores(read_gold(rows, "The data", self.tags, self.tokeniser, unnamed=self.unnamed))

    def scores(self, gold: Gold, baseline: SentenceTagger | None = None) -> dict[str, Any]:
        right, unknown = self.marks(gold.tagged), self.unknown(gold.tagged)
        scores = tag_scores(right, unknown)
        if baseline:
            from softcount.methods.tagging.repeats import token_groups  # Predicting need not wait for its imports.

            theirs = gold.tagged.marks(baseline)
            scores |= against_baseline(right, theirs, token_groups([gold.tagged]))
            scores["baseline_unknown_accuracy"] = tag_scores(theirs, unknown)["unknown_accuracy"]
        return scores

    def marks(self, gold: Tagged) -> Bools:
        """For each tagged token, whether the model gets it right. An unnamed state counts as its commonest true tag."""
        if not self.unnamed:
            return gold.marks(self.tagger)
        states, truth = self.tagger.tag(gold.tokens)[gold.tags >= 0], gold.tags[gold.tags >= 0]
        return np.asarray(many_to_one(states, truth) == truth)

    def unknown(self, gold: Tagged) -> Bools:
        """For each tagged token, whether its word had no tagged example in training."""
        known = np.asarray(pc.is_in(gold.tokens.words, self.known))
        return np.asarray(~known[gold.tokens.sequences.ids][gold.tags >= 0])
