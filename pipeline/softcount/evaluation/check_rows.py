"""Check rows: labelled rows that were drawn from the corpus at random, with a known chance."""

from dataclasses import dataclass, replace

import numpy as np

from softcount.arrays import Bools, Floats, Ints

SIZE_TOLERANCE = 0.01  # by which a corpus may grow or shrink and still be the same. A share can move by as much
FOUND_SHARE = 0.9  # of a corpus's check rows, that must still be in it. People correct the odd text as they label


@dataclass(frozen=True)
class CheckRows:
    """What a model keeps of its check rows, without their text. Under their weights they are like the whole corpus.

    A row that has a label is not drawn again. So the other labelled rows of the corpus are here too, though not as
    `drawn`: each stands only for itself, or for its copies. A key can therefore occur twice.
    """

    keys: Ints  # (rows,), from `labels.keys.row_keys`
    weights: Floats  # (rows,): how many rows of the corpus each stands for
    drawn: Bools  # (rows,): whether it is a check row. Only those bring an error of sampling
    in_corpus: Bools  # (rows,): whether it was found in the corpus. A user's own sample may have been kept apart
    labels: tuple[str, ...]  # the model's, in its order
    truth: Bools  # (rows, labels)
    probabilities: Floats  # (rows, labels), from models that never saw the row's label
    corpus_rows: int

    def speak_for(self, rows: int, found: Bools) -> bool:
        """Whether data of so many rows, in which these of the `keys` are `found`, is what they were drawn from."""
        return is_same_corpus(self.corpus_rows, rows, found[self.drawn & self.in_corpus])

    def with_answers(self, complete: Bools) -> "CheckRows | None":
        """Without the check rows that were asked about only some labels, or None if most were.

        The `complete` ones stand in for them, as they do for rows that were skipped.
        """
        kept, answered = complete | ~self.drawn, complete & self.drawn
        if kept.all():
            return self
        if 2 * answered.sum() < self.drawn.sum():
            return None
        scale = np.where(self.drawn, self.weights[self.drawn].sum() / self.weights[answered].sum(), 1)
        return replace(
            self,
            keys=self.keys[kept],
            weights=(scale * self.weights)[kept],
            drawn=self.drawn[kept],
            in_corpus=self.in_corpus[kept],
            truth=self.truth[kept],
            probabilities=self.probabilities[kept],
        )


def is_same_corpus(rows_then: int, rows_now: int, found: Bools) -> bool:
    """`found` says which of the rows that were drawn then are there now."""
    is_as_large = abs(rows_now - rows_then) <= SIZE_TOLERANCE * rows_then
    return is_as_large and int(found.sum()) >= FOUND_SHARE * len(found)
