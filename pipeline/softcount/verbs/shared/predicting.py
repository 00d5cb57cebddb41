"""A classifier's predictions for its own corpus, and each class's share of it. Both come from one scoring."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add, itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Ints
from softcount.engine.shards import Shards
from softcount.models.rows import block_rows
from softcount.trained.counting.count import Counted, estimate, tallier_for
from softcount.trained.counting.tally import GroupTally, Tallier
from softcount.trained.multi_label import AnyClassifier
from softcount.verbs.shared.encoding import Encoded, Shard


@dataclass(frozen=True)
class CorpusPredictions:
    tables: Shards[pa.Table]
    given: dict[str, int]  # the rows that were given each label
    accepted: dict[str, int]  # how many of those reached a threshold
    shares: Counted | None  # what `softcount count` gives for the corpus, unless that has no rows


@dataclass(frozen=True)
class _Totals:
    counts: Ints  # (2, labels): given, and accepted
    tally: GroupTally

    def __add__(self, other: "_Totals") -> "_Totals":
        return _Totals(self.counts + other.counts, self.tally + other.tally)


def predict_corpus(model: AnyClassifier, data: Encoded, probabilities: bool) -> CorpusPredictions:
    tallier = tallier_for(model, {})
    tables = data.corpus.read(*(data.inputs if len(tallier.keys) else ()))  # The text serves to find labelled rows.
    predicted = tables.zip(data.shards).map(_predict, tallier, probabilities)
    if not probabilities:  # They could fill the workers' memory, so such rows are predicted again when written.
        predicted = predicted.cache("predict")
    totals: _Totals = predicted.sum("count", itemgetter(1))
    given, accepted = (dict(zip(model.labels, row, strict=True)) for row in totals.counts.tolist())
    shares = estimate(tallier, totals.tally, {}) if data.corpus.rows else None
    return CorpusPredictions(predicted.map(itemgetter(0)), given, accepted, shares)


def _predict(both: tuple[pa.Table, Shard], tallier: Tallier, probabilities: bool) -> tuple[pa.Table, _Totals]:
    table, shard = both
    model, parts, tallies = tallier.model, [], []
    for rows in shard.parts:
        for block in rows.blocks(block_rows(len(model.labels))):
            part, soft_labels = model.predict_and_count(block, probabilities)
            parts.append(part)
            tallies.append(tallier.of_block(table, block, soft_labels))
    predictions = shard.in_order(pa.concat_tables(parts))
    return predictions, _Totals(_counts(predictions, model.labels), reduce(add, tallies))


def _counts(predictions: pa.Table, labels: Sequence[str]) -> Ints:
    names = predictions["prediction"]
    names = pc.list_flatten(names) if pa.types.is_nested(names.type) else names
    given = np.array(pc.fill_null(pc.index_in(names, pa.array(labels)), len(labels)))
    accepted = given[np.array(predictions["accepted"])] if "accepted" in predictions.column_names else given[:0]
    return np.array([np.bincount(rows, minlength=len(labels) + 1)[:-1] for rows in (given, accepted)])
