"""Stacking (Søgaard 2010): a classifier of tokens sees a supervised tagger's posteriors and the words' clusters.

That turns tagging into classifying rows, so every method of `classify` and `condense` can be used unchanged.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Ints, Matrix
from softcount.features.text.tokeniser import Tokens
from softcount.features.words.spelling import folded
from softcount.methods.classification.problem import Method, Problem
from softcount.methods.rounds import Loop, Outcome
from softcount.methods.tagging.discriminative import CrfTagger, CrfTraining, Representations, train
from softcount.methods.tagging.problem import PathScorer, TaggingProblem
from softcount.models.classification.row_scorers import RowScorer
from softcount.models.rows import Examples, Rows
from softcount.models.sequences import Sequences
from softcount.models.tagging.chain import Lattice, neighbours
from softcount.models.tagging.crf import indicators
from softcount.models.tagging.training import CrfLearner

FOLDS = 4  # Each costs a training. With more, the held-out posteriors are more like those of the final base tagger.
BLOCK_TOKENS = 1 << 17  # made into rows together, which bounds the memory
MIN_POSTERIOR = 0.01  # a smaller posterior is left out of a row
OWN_CLUSTER, NEIGHBOUR = 0.3, 0.15  # the values of these features, beside the base tagger's, whose norm is 1
FEATURES = "stack"


@dataclass(frozen=True)
class StackedFeatures:
    """Makes a row of features for each token, from the base tagger's posteriors and the word representations."""

    base: CrfTagger
    representations: Representations

    def rows(self, tokens: Tokens, first: int = 0) -> Rows:
        posteriors, ids, offsets = self.base.posteriors(tokens), tokens.sequences.ids, tokens.sequences.offsets
        parts = [sparse.csr_array(np.sqrt(posteriors * (posteriors > MIN_POSTERIOR), dtype=np.float32))]
        parts.append(_neighbour_features(posteriors.argmax(axis=1) + 1, posteriors.shape[1] + 1, offsets))
        forms = folded(tokens.words)
        if clusters := self.representations.clusters:
            width, subtrees = len(clusters.paths) + 1, self.representations.prefixes(tokens.words, forms)
            parts += [_one_hot(depth[ids, None], width, OWN_CLUSTER) for depth in subtrees]
            parts.append(_neighbour_features(subtrees[-1][ids], width, offsets))
        if known := self.representations.vectors:
            vectors: Floats = known.vectors[known.find(tokens.words, forms)].astype(np.float32)
            parts.append(sparse.csr_array(vectors / np.float32(vectors.shape[1] ** 0.5))[ids])
        return Rows(first + np.arange(len(ids)), {FEATURES: sparse.hstack(parts, "csr")})


@dataclass(frozen=True)
class StackedTagger:
    stack: StackedFeatures
    scorer: RowScorer

    def tag(self, tokens: Tokens) -> Ints:
        return np.concatenate([lattice.scores.argmax(axis=1) for lattice in self.lattices(tokens)]).astype(np.int32)

    def lattices(self, tokens: Tokens) -> Iterator[Lattice]:
        """Each token is scored by itself, so every transition scores 0."""
        for block in tokens.cut(BLOCK_TOKENS):
            scores = self.scorer.scores(self.stack.rows(block))
            yield Lattice(scores, np.zeros((scores.shape[1] + 1, scores.shape[1] + 1)), block.sequences.offsets)


def stack(
    problem: TaggingProblem, representations: Representations, method: Method, pool: int, loop: Loop
) -> tuple[Outcome[PathScorer], CrfTagger]:
    """Return the stacked tagger and its supervised base tagger. `method` sees about `pool` raw tokens."""
    labelled, learner = problem.labelled, CrfLearner(seed=problem.seed)
    # A tagger is almost perfect on its own training set, so each sentence's features come from a tagger that was
    # trained without it.
    folds = labelled.split(min(FOLDS, len(labelled)))
    trainings = [CrfTraining(learner, some) for some in (labelled, *(rest for rest, _ in folds))]
    base, *others = train(problem, trainings, loop.stage("base taggers"))
    parts = [
        StackedFeatures(other, representations).rows(part.tokens)
        for other, (_, part) in zip(others, folds, strict=True)
    ]
    rows, known = replace(Rows.joined(parts), numbers=np.arange(len(labelled.tags))), labelled.tags >= 0

    stacked = StackedFeatures(base, representations)
    corpus = problem.sample(pool).numbered().map(_rows, stacked).cache("stack")
    examples = Examples.of(rows.take(known), labelled.tags[known], labelled.size)
    outcome = method(Problem.of(examples, corpus, problem.seed), loop)
    return Outcome(StackedTagger(stacked, outcome.model), outcome.history, outcome.stop_reason), base


def _rows(shard: tuple[int, Tokens], stack: StackedFeatures) -> Rows:
    number, tokens = shard
    return stack.rows(tokens, first=number << 32)


def _neighbour_features(values: Ints, width: int, offsets: Ints) -> Matrix:
    """One-hot features of the previous and the next token's value, with 0 for the edge of the sentence."""
    before, after = neighbours(Sequences(values, offsets), edge=0)
    return _one_hot(np.column_stack([before, width + after]), 2 * width, NEIGHBOUR)


def _one_hot(columns: Ints, width: int, size: float) -> Matrix:
    return indicators(columns.astype(np.int32), width) * np.float32(size)
