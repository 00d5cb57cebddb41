"""The saved model of `tag`: a tagger with its tokeniser, columns and tag names."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools
from softcount.corpus.columns.column import Columns
from softcount.errors import InputError
from softcount.features.structured.treebank import TreebankTokeniser
from softcount.features.text.tokeniser import Tokeniser, Tokens
from softcount.features.text.vocabulary import positions
from softcount.methods.tagging.problem import Tagged, Tagger
from softcount.metrics.tags import many_to_one, tag_scores
from softcount.tasks.verbs.tag.columns import tokenise, tokens_and_tags

TAG_OPTION = "--tag-column, which in `evaluate` is --columns tags=NAME"


@dataclass(frozen=True)
class TaggerModel:
    inputs: Columns
    answers: Columns
    tokeniser: Tokeniser | TreebankTokeniser
    tagger: Tagger
    tags: pa.Array  # their names
    known: pa.Array  # the words of the tagged sentences
    unnamed: bool = False  # whether the tags are only numbered states, found with no tagged words

    def predict(self, rows: pa.Table) -> pa.Table:
        return self.tag(tokenise(rows, self.tokeniser))

    def tag(self, tokens: Tokens) -> pa.Table:
        tags = self.tags.take(self.tagger.tag(tokens))
        return pa.table({"tokens": tokens.by_row(tokens.running), "tags": tokens.by_row(tags)})

    def evaluate(self, rows: pa.Table) -> dict[str, Any]:
        gold = answers(rows, "The data", self.tags, self.unnamed)
        return tag_scores(self.marks(gold), self.unknown(gold))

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


def numbered(tokens: Tokens, tags: pa.Array, names: pa.Array) -> Tagged:
    """Number the tags by their position in `names`. Any other tags get the numbers after those."""
    every = pc.unique(pa.concat_arrays([names, tags.drop_null()]))
    return Tagged(tokens, positions(tags, every), len(names))


def answers(rows: pa.Table, origin: str, names: pa.Array, unnamed: bool) -> Tagged:
    """Read the gold sentences to score a tagger on. Refuse them if they have none of its tags."""
    tokens, tags = tokens_and_tags(rows, origin)
    if not len(tags):
        raise InputError(f"{origin} has no tags to score against. Check {TAG_OPTION}.")
    gold = numbered(tokens, tags, names)
    if not (unnamed or ((gold.tags >= 0) & (gold.tags < len(names))).any()):
        theirs, ours = (", ".join(pc.unique(some.drop_null())[:5].to_pylist()) for some in (tags, names))
        raise InputError(f"{origin} has other tags ({theirs}) than the tagger ({ours}). Check {TAG_OPTION}.")
    return gold
