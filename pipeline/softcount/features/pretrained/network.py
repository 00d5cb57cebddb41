"""What a loaded encoder can do, whichever runtime runs it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from softcount.arrays import Bools, Floats, Ints
from softcount.features.pretrained.configuration import Configuration
from softcount.features.pretrained.files import Files

BATCH_PIECES = 1024  # A larger batch falls out of the processor's cache, and a smaller one spends its time in Python.


class Network(Protocol):
    """Threads share one network, so no method changes it."""

    @property
    def files(self) -> Files: ...

    @property
    def longest(self) -> int:
        """The most word pieces that the network can take in a row, counting the special ones."""

    def pieces(self, texts: Sequence[str], special: bool = True) -> list[list[int]]:
        """The numbers of each text's word pieces, up to `longest`. The special ones are such as [CLS] and [SEP]."""

    def spellings(self) -> list[str]:
        """The word pieces as the tokeniser writes them, in the order of their numbers."""

    def states(self, pieces: Ints) -> Floats:
        """Each word piece's mean over the `middle_layers`: (rows, pieces) to (rows, pieces, width), with no padding."""

    def embed(self, texts: Sequence[str], configuration: Configuration) -> Floats:
        """One vector for each text, from as much of it as fits a window. There is at least one text."""

    def overflows(self, texts: Sequence[str], configuration: Configuration) -> Bools:
        """Whether `embed` would leave out the end of each text."""

    def save(self, folder: Path) -> None:
        """Write a new folder from which the same runtime loads the same network."""


def middle_layers(depth: int) -> range:
    """The middle third, where layer 0 is the embeddings: 5 to 8 of BERT's 12.

    The last layers serve the task of pretraining, and the first know little of the context (Liu et al. 2019). On the
    training files of benchmarks/entities.py, BERT's middle third gains about 3 points of F1 over its last layer.
    """
    return range(depth // 3 + 1, max(2 * depth // 3, 1) + 1)


def batches(pieces: Sequence[Sequence[int]]) -> Iterator[tuple[Ints, Ints]]:
    """Batches of rows with equally many pieces, each as the rows' positions and their (rows, pieces) numbers.

    No time goes on padding, and no vector depends on its batch. Rows with no pieces are left out.
    """
    lengths = np.fromiter(map(len, pieces), np.int64, len(pieces))
    for length in np.unique(lengths[lengths > 0]):
        rows = np.flatnonzero(lengths == length)
        for batch in np.array_split(rows, min(len(rows), 1 + len(rows) * length // BATCH_PIECES)):
            yield batch, np.array([pieces[row] for row in batch], np.int64)
