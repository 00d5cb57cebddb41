"""Setting aside the corpus's repeats and near-repeats, so that a template or a retweet is learned from once."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from softcount.arrays import Ints, Matrix
from softcount.corpus.sample import cells_of
from softcount.features.text.corpus_passages import passage_sample, passages_in
from softcount.features.text.passages import Passages
from softcount.features.text.repeats import Originals, signatures
from softcount.features.text.terms import Terms
from softcount.features.text.tokeniser import Tokeniser
from softcount.labels.groups import is_all_text
from softcount.methods.classification.problem import drawn
from softcount.models.rows import Rows, View
from softcount.verbs.shared.encoding import EncodedCorpus, Shard

SEARCHED_ROWS = 100_000
"""A row is known to be repeated if two of its copies are among so many random rows. Rarer repeats do no harm."""


def with_repeats_set_aside(data: EncodedCorpus, seed: int) -> EncodedCorpus:
    """Of the rows that have nearly the same terms, one is learned from. All are still predicted.

    Rows are compared without any recurring passage, even one that their features keep.
    """
    terms = {name: step for name in data.view.names if isinstance(step := data.encoder.steps[name], Terms)}
    if not (terms and is_all_text(data.inputs)):
        return data
    shards = data.shards.zip(data.corpus.read(*data.inputs))
    roles, tokeniser = tuple(data.inputs), next(iter(terms.values())).analyser.tokeniser
    signer, sizes = Signer(terms, roles, tokeniser), (data.corpus.rows, len(shards))
    # Most corpora have no passages, so one reading serves both to look for them and to sign rows as if there were none.
    numbers, signed, texts = zip(*shards.gather("find repeats", _samples, signer, *sizes, seed), strict=True)
    if passages := passages_in(texts, roles, tokeniser):
        signer = replace(signer, passages=passages)
        numbers, signed, _ = zip(*shards.gather("find repeats", _samples, signer, *sizes, seed), strict=True)
    originals = Originals.among(np.concatenate(numbers), np.concatenate(signed))
    return replace(data, shards=shards.map(_set_aside, signer, originals)) if len(originals.bands) else data


def count_repeats(shard: Shard) -> int:
    return len(shard.repeats) if shard.repeats else 0


@dataclass(frozen=True)
class Signer:
    terms: dict[str, Terms]
    roles: tuple[str, ...]  # the columns of text
    tokeniser: Tokeniser
    passages: Passages | None = None

    def signatures(self, rows: Rows, table: pa.Table) -> Ints:
        cells = cells_of(rows, table)
        if self.passages:
            rows = Rows(rows.numbers, {name: self._without_passages(step, cells) for name, step in self.terms.items()})
        words = View(tuple(self.terms)).of(rows)
        return signatures(words, [cells[role] for role in self.roles], self.tokeniser, self.passages)

    def _without_passages(self, step: Terms, cells: pa.Table) -> Matrix:
        return replace(step.analyser, passages=self.passages).bags(cells[step.role]).within(step.vocabulary)


def _samples(
    both: tuple[Shard, pa.Table], signer: Signer, corpus_rows: int, shards: int, seed: int
) -> tuple[Ints, Ints, pa.Table]:
    """The numbers and signatures of some rows, and the text of fewer, in which to look for passages."""
    shard, table = both
    rows = drawn(shard.unlabelled.only(tuple(signer.terms)), SEARCHED_ROWS / max(corpus_rows, 1), seed)
    rows = rows.take(rows.filled)
    return rows.numbers, signer.signatures(rows, table), passage_sample(table, corpus_rows, shards, seed)


def _set_aside(both: tuple[Shard, pa.Table], signer: Signer, originals: Originals) -> Shard:
    shard, table = both
    rows = shard.unlabelled
    repeats = originals.repeated_by(rows.numbers, signer.signatures(rows, table))
    return replace(shard, unlabelled=rows.take(~repeats), repeats=rows.take(np.flatnonzero(repeats)))
