"""A trained grammar: from rows of sentences to trees."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.corpus.columns.column import Columns, Text
from softcount.corpus.formats.text.brackets import Trees, are_trees
from softcount.engine.shards import Shards
from softcount.errors import InputError
from softcount.features.structured.penn import penn_words
from softcount.features.structured.trees import Treebank, read_trees, write_trees
from softcount.features.text.tokeniser import Tokens
from softcount.methods.unsupervised.inside_outside import encode, score
from softcount.models.grammar.pcfg import Pcfg, parsable

LISTED = 1e-6  # smoothing gives every word every tag, but the table of rules has only those this likely


@dataclass(frozen=True)
class Reader:
    """Reads a row's words: from its tree if it has one, or else from its text."""

    text_column: str
    tree_column: str
    tokeniser: str
    # Both are off in a stored grammar that does not name them, as they were when it was trained.
    full_cuts: bool = False
    penn_quotes: bool = False

    @property
    def inputs(self) -> Columns:
        names = ("tokens", "text") if self.text_column == "text" else (self.text_column,)
        return {
            "text": Text((*names, self.tree_column), "--text-column"),  # a file of trees needs no other text
            "tree": Trees((self.tree_column,), "--tree-column", required=False),
        }

    @property
    def answers(self) -> Columns:
        return {"tree": Trees((self.tree_column,), "--tree-column")}

    def sentences(self, rows: pa.Table) -> Tokens:
        raw = np.array(rows["tree"].is_null())
        texts = rows["text"].filter(raw).combine_chunks()
        if are_trees(texts):
            raise InputError("The text is made of trees. End the file's name in .ptb, or give --tree-column.")
        words = penn_words(texts, self.tokeniser, self.full_cuts, self.penn_quotes)
        both = read_trees(rows["tree"].drop_null().combine_chunks()).leaves + words
        return both.take(np.argsort(np.argsort(raw, kind="stable")))


def scorable(rows: pa.Table, max_length: int, origin: str) -> Treebank:
    trees = read_trees(rows["tree"].drop_null().combine_chunks())
    if not len(parsable(trees.leaves.sequences, max_length)):
        raise InputError(f"{origin} has no tree of 1 to {max_length} words to score. Add some, or raise --max-length.")
    return trees


@dataclass(frozen=True)
class GrammarModel:
    reader: Reader
    grammar: Pcfg

    @property
    def inputs(self) -> Columns:
        return self.reader.inputs

    @property
    def answers(self) -> Columns:
        return self.reader.answers

    def predict(self, rows: pa.Table) -> pa.Table:
        return self.parse(self.reader.sentences(rows))

    def parse(self, sentences: Tokens) -> pa.Table:
        return pa.table({"tree": write_trees(self.grammar.parse(encode(sentences, self.grammar.terminals)), sentences)})

    def evaluate(self, rows: pa.Table) -> dict[str, Any]:
        return score(self.grammar, Shards.here(scorable(rows, self.grammar.max_length, "The data")))

    def rules(self) -> pa.Table:
        """Each rule gives a `word`, a `left` child, or both children. A parent's likeliest rules come first."""
        grammar = self.grammar
        symbols, (parents, lefts, rights) = pa.array(grammar.symbols), grammar.rules.T
        words, tags = np.nonzero(grammar.emissions >= LISTED)
        phrases = {
            "parent": symbols.take(parents),
            "left": symbols.take(lefts),
            "right": symbols.take(pa.array(rights, mask=rights < 0)),
            "word": pa.nulls(len(parents), pa.string()),
            "probability": grammar.probabilities,
        }
        lexical = {
            "parent": symbols.take(tags),
            "word": pa.array(grammar.terminals).take(words),
            "probability": grammar.emissions[words, tags],
        }
        table = pa.concat_tables([pa.table(phrases), pa.table(lexical)], promote_options="default")
        return table.sort_by([("parent", "ascending"), ("probability", "descending")])
