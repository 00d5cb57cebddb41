"""From the states of a text's word pieces to one vector, as the sentence-transformers library does it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from softcount.arrays import Floats

ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "Identity": np.asarray,
    "Tanh": np.tanh,
    "ReLU": lambda values: np.maximum(values, 0),
    "Sigmoid": expit,
}
MODES = ("cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken")


@dataclass(frozen=True)
class Dense:
    """A layer that follows the pooling."""

    weights: Floats  # (outputs, inputs)
    bias: Floats  # (outputs,)
    activation: str  # a key of ACTIVATIONS

    def apply(self, vectors: Floats) -> Floats:
        # Unlike BLAS, einsum adds in an order that does not depend on how many rows there are.
        return ACTIVATIONS[self.activation](np.einsum("ri,oi->ro", vectors, self.weights) + self.bias)


@dataclass(frozen=True)
class Pooling:
    modes: tuple[str, ...] = ("mean",)  # Their results are put side by side.
    include_prompt: bool = True
    layers: tuple[Dense, ...] = ()

    def apply(self, states: Floats, prompt_pieces: int) -> Floats:
        """(rows, pieces, width) to (rows, dimensions). The rows have no padding."""
        first = 0 if self.include_prompt else min(prompt_pieces, states.shape[1] - 1)
        vectors = np.hstack([_pooled(states[:, first:], mode, first) for mode in self.modes])
        for layer in self.layers:
            vectors = layer.apply(vectors)
        return vectors


def _pooled(states: Floats, mode: str, first: int) -> Floats:
    """`first` is the position in the text of the first of these states."""
    pieces = states.shape[1]
    match mode:
        case "cls":
            return states[:, 0]
        case "lasttoken":
            return states[:, -1]
        case "max":
            return np.asarray(states.max(axis=1))
        case "mean_sqrt_len_tokens":
            return np.asarray(states.sum(axis=1) / pieces**0.5)
        case "weightedmean":
            return np.asarray(np.average(states, axis=1, weights=np.arange(pieces, dtype=np.float32) + first + 1))
    return np.asarray(states.mean(axis=1))
