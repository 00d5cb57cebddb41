"""The saved model of `parse`: a parser with its tokeniser, columns and tag names."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from softcount.corpus.columns.column import Columns
from softcount.features.structured.treebank import TreebankTokeniser
from softcount.features.text.tokeniser import Tokeniser, Tokens
from softcount.labels.tags.columns import tokenise
from softcount.labels.trees import read_trees
from softcount.methods.parsing.parser import LONGEST_SENTENCE, DependencyParser, long_sentences


@dataclass(frozen=True)
class ParserModel:
    inputs: Columns
    answers: Columns
    tokeniser: Tokeniser | TreebankTokeniser
    parser: DependencyParser
    tags: pa.Array  # their names

    def predict(self, rows: pa.Table) -> pa.Table:
        return self.predict_tokens(tokenise(rows, self.tokeniser))

    def predict_tokens(self, tokens: Tokens) -> pa.Table:
        trees = self.parser.parse(tokens)
        columns = {
            "tokens": tokens.running,
            "tags": self.tags.take(trees.tagged.tags),
            "heads": pa.array(trees.heads),
            "relations": trees.relations,
        }
        return pa.table({name: tokens.by_row(values) for name, values in columns.items()})

    def evaluate(self, rows: pa.Table) -> dict[str, Any]:
        from softcount.methods.parsing.scores import tree_scores  # Predicting need not wait for its imports.

        gold = read_trees(rows, "The data", self.tags)
        return tree_scores(self.parser.parse(gold.tokens), gold)

    def long_rows(self, rows: pa.Table) -> int:
        return long_sentences(tokenise(rows, self.tokeniser))


def long_row_notes(count: int, which: str) -> list[str]:
    if not count:
        return []
    return [
        f"Parsed {count:,} of the {which} in pieces, for having over {LONGEST_SENTENCE} tokens. Each is still one "
        "tree, but a sentence to a row gives better ones."
    ]
