"""Fitting a CRF by stochastic gradient descent on its conditional likelihood, with dropout."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.models.kernel import vector_kernel
from softcount.models.sequences import Sequences
from softcount.models.tagging.chain import each_token, evidence, forward_backward, neighbours
from softcount.models.tagging.crf import Crf, Words, indicators, weights

Gradient = dict[str, Floats]
"""The gradient of each of the CRF's arrays, by the name of its field."""


@dataclass(frozen=True)
class CrfLearner:
    hidden: int = 128
    chained: bool = True  # whether neighbouring tags score each other
    width: int = 64  # of an embedding
    dropout: tuple[float, float, float] = (0.25, 0.5, 0.2)  # of attributes, embeddings and hidden units
    vector_dropout: float = 0.0  # of the words' vectors, before their projection
    rate: float = 3e-3  # Adam's, for the dense weights
    attribute_rate: float = 0.04  # AdaGrad's, which suits rare attributes
    seed: int = 0

    def fit(self, words: Words, sentences: Sequences, tags: Ints, size: int, given: int) -> Crf:
        """Train a CRF. A tag of -1 is summed over. The first `given` sentences are seen in every epoch, others once."""
        random = np.random.default_rng(self.seed)
        crf = self.start(int(words.attributes.max()) + 1, words.vectors.shape[1], size, random)
        batches, answers = list(_batches(sentences, given, random)), Sequences(tags, sentences.offsets)
        adam, squares = _Adam(), np.full(len(crf.attributes), 1e-3, np.float32)
        for step, rows in enumerate(batches):
            batch, pace = sentences.take(rows), min(1.0, 2 * (1 - step / len(batches)))
            seen = words.take(batch.ids)
            kept, by_token, gradient = self.gradient(crf, seen, batch.offsets, answers.take(rows).ids, random)
            _adagrad(crf.attributes, squares, seen.attributes, kept, by_token, self.attribute_rate * pace)
            adam.descend(crf, gradient, self.rate * pace)
        return crf

    def start(self, attributes: int, dimensions: int, size: int, random: np.random.Generator) -> Crf:
        def noise(rows: int, columns: int, scale: float) -> Floats:
            return random.standard_normal((rows, columns), np.float32) * np.float32(scale / max(rows, 1) ** 0.5)

        span = 3 * self.width
        return Crf(
            attributes=np.zeros((attributes, self.width), np.float32),
            projection=noise(dimensions, self.width, 0.5),
            edge=noise(self.width, 1, 1.0).ravel(),
            window=np.hstack([noise(span, self.hidden, 1.0), noise(span, size, 0.1)]),
            bias=np.zeros(self.hidden + size, np.float32),
            output=noise(self.hidden, size, 0.3),
            transitions=np.zeros((size + 1, size + 1), np.float32),
        )

    def gradient(
        self, crf: Crf, tokens: Words, offsets: Ints, tags: Ints, random: np.random.Generator
    ) -> tuple[Floats, Floats, Gradient]:
        """Differentiate -log P(tags | tokens) under dropout.

        Returns the attributes' dropout mask, the gradient of each token's embedding, and that of the other weights.
        """
        count = len(tags)
        if self.vector_dropout:
            tokens = Words(tokens.attributes, tokens.vectors * _kept(tokens.vectors.shape, self.vector_dropout, random))
        shapes = (tokens.attributes.shape, (count, self.width), (count, self.hidden))
        kept, kept_units, kept_hidden = (_kept(s, share, random) for s, share in zip(shapes, self.dropout, strict=True))

        embeddings = crf.embed(indicators(tokens.attributes, len(crf.attributes), kept), tokens.vectors) * kept_units
        sentences, padded = each_token(offsets), np.vstack([embeddings, crf.edge])
        before, after = neighbours(sentences, edge=count)
        windows = np.hstack([padded[before], embeddings, padded[after]])
        hidden, direct = np.split(windows @ crf.window + crf.bias, [self.hidden], axis=1)
        active = (hidden > 0) * kept_hidden
        hidden = hidden * active
        table, moves = weights(hidden @ crf.output + direct), np.exp(crf.transitions)

        # The gradient is the counts that the model expects, less those on the paths through the given tags.
        free = forward_backward(table, moves, sentences)
        held = forward_backward(table * evidence(tags, table.shape[1]), moves, sentences)
        by_score = (free.emissions - held.emissions).astype(np.float32)
        by_unit = np.hstack([by_score @ crf.output.T * active, by_score])
        by_before, by_own, by_after = np.split(by_unit @ crf.window.T, 3, axis=1)
        nothing = np.zeros_like(crf.edge)
        by_token = (
            by_own + np.vstack([by_before, nothing])[after] + np.vstack([by_after, nothing])[before]
        ) * kept_units
        gradient = {
            "projection": tokens.vectors.T @ by_token,
            "edge": by_before[before == count].sum(axis=0) + by_after[after == count].sum(axis=0),
            "window": windows.T @ by_unit,
            "bias": by_unit.sum(axis=0),
            "output": hidden.T @ by_score,
        }
        if self.chained:
            gradient["transitions"] = (free.transitions - held.transitions).astype(np.float32)
        return kept, by_token, gradient


def _batches(sentences: Sequences, given: int, random: np.random.Generator) -> Iterator[Ints]:
    """Yield each batch's sentences. With fewer tagged tokens there are more epochs and smaller batches."""
    tokens = int(sentences.offsets[given])
    epochs = int(np.clip(20 * (12_000 / tokens) ** 0.4, 3, 40))
    batch_tokens = np.clip(2.5 * tokens**0.5, 16, 512)
    for epoch in range(epochs):
        rows = random.permutation(np.concatenate([np.arange(given), np.arange(given + epoch, len(sentences), epochs)]))
        yield from np.array_split(rows, min(len(rows), ceil(sentences.lengths[rows].sum() / batch_tokens)))


def _kept(shape: tuple[int, ...], dropped: float, random: np.random.Generator) -> Floats:
    """A dropout mask, with a mean of 1."""
    return np.asarray((random.integers(0, 256, shape, np.uint8) >= int(256 * dropped)) * np.float32(1 / (1 - dropped)))


class _Adam:
    """The Adam optimiser (Kingma and Ba 2015), which updates a CRF in place."""

    def __init__(self) -> None:
        self.steps = 0
        self.moments: dict[str, Floats] = {}

    def descend(self, crf: Crf, gradient: Gradient, rate: float) -> None:
        self.steps += 1
        rate *= (1 - 0.99**self.steps) ** 0.5 / (1 - 0.9**self.steps)
        for name, slope in gradient.items():
            if name not in self.moments:
                self.moments[name] = np.zeros((2, slope.size), np.float32)
            # A transition is one weight, where a tag's score is a sum of hundreds, so it must move faster to keep up.
            pace = 5 if name == "transitions" else 1
            _adam(getattr(crf, name).ravel(), self.moments[name], slope.ravel(), rate * pace)


@vector_kernel
def _adam(point: Floats, moments: Floats, slope: Floats, rate: float) -> None:
    tiny = np.float32(1e-15)  # keeps an idle unit's moments from decaying into denormal numbers, which are slow
    for at in range(len(point)):
        moments[0, at] += np.float32(0.1) * (slope[at] + tiny - moments[0, at])
        moments[1, at] += np.float32(0.01) * (slope[at] * slope[at] + tiny - moments[1, at])
        point[at] -= np.float32(rate) * moments[0, at] / (np.sqrt(moments[1, at]) + np.float32(1e-6))


@vector_kernel
def _adagrad(vectors: Floats, squares: Floats, attributes: Ints, kept: Floats, slopes: Floats, rate: float) -> None:
    """Move the vectors of each token's attributes, each at a rate of its own (Duchi et al. 2011)."""
    for token in range(len(slopes)):
        square = np.float32(0)
        for unit in range(slopes.shape[1]):
            square += slopes[token, unit] * slopes[token, unit]
        for kind in range(attributes.shape[1]):
            row = np.uint32(attributes[token, kind])
            if row > 0 and kept[token, kind] > 0:
                squares[row] += square / slopes.shape[1]
                step = np.float32(rate) / np.sqrt(squares[row])
                for unit in range(slopes.shape[1]):
                    vectors[row, unit] -= step * slopes[token, unit]
