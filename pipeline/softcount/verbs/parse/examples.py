"""The few trees that the report of `parse` draws."""

import numpy as np

from softcount.arrays import Ints
from softcount.features.text.tokeniser import Tokens
from softcount.methods.parsing.trees import Trees
from softcount.metrics.attachment import Attachments
from softcount.report.figures import Dependencies, Figure, Word
from softcount.trained.parser import ParserModel
from softcount.verbs.parse.reading import ParsingData

COUNT = 3
LENGTH = 10  # tokens, which about fill the width of the page
GLANCED_TOKENS = 5000
WRONG = "Dashed arcs have a wrong head or relation."


def examples(model: ParserModel, data: ParsingData) -> list[Figure]:
    """Sentences that have true trees if there are any, and else raw ones. They are chosen by their length alone."""
    if gold := data.test or data.problem.dev:
        title = "A test sentence" if data.test else "A dev sentence"
        return [_drawn(title, model, one.tokens, one) for one in map(gold.take, _chosen(gold.tokens))]
    title, tokens = "A sentence of the raw text", data.problem.tagging.pool(GLANCED_TOKENS)
    if not len(tokens.sequences):
        title, tokens = "A labelled sentence", data.problem.labelled.tokens
    return [_drawn(title, model, tokens.take(row)) for row in _chosen(tokens)]


def _chosen(tokens: Tokens) -> Ints:
    """(up to COUNT, 1): the rows that are nearest to the right length."""
    misfits = np.abs(tokens.sequences.lengths - LENGTH)
    rows = np.argsort(misfits, kind="stable")[:COUNT]
    return rows[misfits[rows] <= 3 * LENGTH, None]


def _drawn(title: str, model: ParserModel, tokens: Tokens, gold: Trees | None = None) -> Dependencies:
    tree = model.parser.parse(tokens)
    wrong = np.zeros(len(tree.heads), bool)
    if gold:
        wrong = ~Attachments.of(tree.heads, tree.relations, gold.heads, gold.relations).right
    columns = tokens.running, model.tags.take(tree.tagged.tags), tree.heads, tree.relations, wrong
    words = [Word(*cells) for cells in zip(*(column.tolist() for column in columns), strict=True)]
    return Dependencies(f"{title}, as parsed", words, WRONG if wrong.any() else "")
