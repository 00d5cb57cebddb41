"""Setting aside the corpus's repeats and near-repeats, so that a template or a retweet is learned from once."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from softcount.arrays import Ints, Matrix
from softcount.features.text.passages import Passages
from softcount.features.text.repeats import Originals, signatures
from softcount.features.text.terms import Terms
from softcount.features.text.tokeniser import Tokeniser
from softcount.methods.classification.problem import drawn
from softcount.models.rows import Rows, View
from softcount.tasks.features.tokenising import recurring_passages
from softcount.tasks.labelling.encoding import Encoded, Shard, cells_of
from softcount.tasks.labelling.groups import is_all_text

SEARCHED_ROWS = 100_000
"""A row is known to be repeated if two of its copies are among so many random rows. Rarer repeats do no harm."""


def with_repeats_set_aside(data: Encoded, seed: int) -> Encoded:
    """Of the rows that have nearly the same terms, one is learned from. All are still predicted.

    Rows are compared without any recurring passage, even one that their features keep.
    """
    terms = {name: step for name in data.view.names if isinstance(step := data.encoder.steps[name], Terms)}
    if not (terms and is_all_text(data.inputs)):
        return data
    shards = data.shards.zip(data.corpus.read(*data.inputs))
    roles, tokeniser = tuple(data.inputs), next(iter(terms.values())).analyser.tokeniser
    signer = Signer(terms, roles, tokeniser, recurring_passages(data.corpus, roles, tokeniser, seed))
    parts = shards.gather("find repeats", _signed_sample, signer, SEARCHED_ROWS / max(data.corpus.rows, 1), seed)
    originals = Originals.among(
        np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])
    )
    return replace(data, shards=shards.map(_set_aside, signer, originals)) if len(originals.bands) else data


def count_repeats(shard: Shard) -> int:
    return len(shard.repeats) if shard.repeats else 0


@dataclass(frozen=True)
class Signer:
    terms: dict[str, Terms]
    roles: tuple[str, ...]  # the columns of text
    tokeniser: Tokeniser
    passages: Passages | None

    def signatures(self, rows: Rows, table: pa.Table) -> Ints:
        cells = cells_of(rows, table)
        if self.passages:
            rows = Rows(rows.numbers, {name: self._without_passages(step, cells) for name, step in self.terms.items()})
        words = View(tuple(self.terms)).of(rows)
        return signatures(words, [cells[role] for role in self.roles], self.tokeniser, self.passages)

    def _without_passages(self, step: Terms, cells: pa.Table) -> Matrix:
        return replace(step.analyser, passages=self.passages).bags(cells[step.role]).within(step.vocabulary)


def _signed_sample(both: tuple[Shard, pa.Table], signer: Signer, share: float, seed: int) -> tuple[Ints, Ints]:
    shard, table = both
    rows = drawn(shard.unlabelled.only(tuple(signer.terms)), share, seed)
    rows = rows.take(rows.filled)
    return rows.numbers, signer.signatures(rows, table)


def _set_aside(both: tuple[Shard, pa.Table], signer: Signer, originals: Originals) -> Shard:
    shard, table = both
    rows = shard.unlabelled
    repeats = originals.repeated_by(rows.numbers, signer.signatures(rows, table))
    return replace(shard, unlabelled=rows.take(~repeats), repeats=rows.take(np.flatnonzero(repeats)))
