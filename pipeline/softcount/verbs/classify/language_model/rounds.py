"""Which rows the language model is asked about: a third at random, and then in rounds as `suggest --uncertain` does."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

import numpy as np
import pyarrow as pa

from softcount.arrays import Bools, Floats, Ints
from softcount.corpus.columns.column import ROW, Columns
from softcount.corpus.sample import cells_of
from softcount.engine.shards import Shards
from softcount.labels.chosen import Chosen
from softcount.labels.eligibility import Eligibility, barred_keys
from softcount.labels.keys import row_keys
from softcount.labels.labelled import Labels
from softcount.labels.picking import CHECK_SHARE
from softcount.methods.classification.active import least_sure, points_of, worth_labelling
from softcount.methods.classification.baseline import baseline
from softcount.methods.classification.problem import Supervised
from softcount.models.probability import softmax
from softcount.models.rows import Examples, Rows
from softcount.verbs.shared.encoding import Encoded, Shard

POOL_ROWS, POOL_A_REQUEST = 20_000, 4  # A larger pool has more rows that are worth a request, and slows each round.
ROUNDS = 5  # of picks. More follow the student more closely, and each costs a fit
UNASKED, NO_LABEL = -2, -1  # in place of a class's number

Ask = Callable[[Ints, bool], Ints]
"""Given some places in the pool, and whether they were drawn at random, the class of each or NO_LABEL."""


def eligible(labels: Labels, inputs: Columns, answered: Ints, budget: int, rows: int, seed: int) -> Eligibility:
    """The pool has every row whose key has been `answered`, and enough others to spend the `budget` on."""
    barred = barred_keys([labels.labelled.filter(~labels.is_seed), labels.dev, labels.test], inputs)
    return Eligibility(inputs, barred, max(POOL_ROWS, POOL_A_REQUEST * budget) / max(rows, 1), (seed,), wanted=answered)


@dataclass(frozen=True)
class Unasked:
    """Distinct unlabelled rows of the corpus."""

    table: pa.Table
    rows: Rows
    keys: Ints

    @staticmethod
    def of(data: Encoded, tables: Shards[pa.Table], eligibility: Eligibility) -> "Unasked":
        cells, encoded = zip(*tables.zip(data.shards).gather("pool", _pooled, eligibility), strict=True)
        table = pa.concat_tables(cells)
        keys = row_keys(table, eligibility.inputs)
        distinct = np.sort(np.unique(keys, return_index=True)[1])
        return Unasked(table.take(distinct), Rows.joined(encoded).take(distinct), keys[distinct])


def _pooled(both: tuple[pa.Table, Shard], eligibility: Eligibility) -> tuple[pa.Table, Rows]:
    table, shard = both
    pool = eligibility.pool(cells_of(shard.unlabelled, table))
    return pool, shard.unlabelled.take(np.isin(shard.unlabelled.numbers, pool[ROW]))


@dataclass(frozen=True)
class Said:
    """What the language model has said of each row of the pool."""

    labels: Ints  # a class's number, NO_LABEL or UNASKED
    at_random: Bools  # whether it was asked by chance, and not for being hard

    @property
    def asked(self) -> int:
        return int(np.sum(self.labels != UNASKED))

    def and_also(self, places: Ints, at_random: bool, ask: Ask) -> "Said":
        said = Said(self.labels.copy(), self.at_random.copy())
        said.labels[places], said.at_random[places] = ask(places, at_random), at_random
        return said

    def examples(self, pool: Unasked, classes: int) -> Examples:
        return Examples.of(pool.rows.take(self.labels >= 0), self.labels[self.labels >= 0], classes)


def spend(data: Encoded, pool: Unasked, said: Said, budget: int, ask: Ask, seed: int) -> Said:
    """Ask until `budget` rows of the pool have been asked about, counting those that were `said` before.

    The random rows give the class mix, and measure the student's agreement.
    """
    budget = min(budget, len(pool.keys))
    random_rows = budget if budget == len(pool.keys) else ceil(CHECK_SHARE * budget) - said.at_random.sum()
    count = max(0, min(random_rows, budget - said.asked))
    drawn = np.random.default_rng(seed).permutation(len(pool.keys))
    said = said.and_also(drawn[said.labels[drawn] == UNASKED][:count], True, ask)
    if said.asked >= budget:
        return said

    # Check rows judge the student, so their labels must not steer what it is taught.
    people = data.labelled.take(~Chosen.in_table(data.labels.labelled).is_check)
    points, of_people = points_of(pool.rows, people.rows, data.view.names, seed)
    size = ceil((budget - said.asked) / ROUNDS)
    while said.asked < budget:
        posteriors = _posteriors(data, people + said.examples(pool, people.classes), pool.rows)
        among, count = np.flatnonzero(said.labels == UNASKED), min(size, budget - said.asked)
        ranked = np.sort(posteriors[among], axis=1)
        among = among[least_sure(ranked[:, -1] - ranked[:, -2], count)]
        covered = np.concatenate([of_people, points[said.labels != UNASKED]])
        said = said.and_also(worth_labelling(points, posteriors, covered, seed, among, count), False, ask)
    return said


def _posteriors(data: Encoded, labelled: Examples, rows: Rows) -> Floats:
    """The baseline's. On training rows, refitting `auto` was slower, and its picks were no better."""
    if not len(labelled):
        return np.full((len(rows), labelled.classes), 1 / labelled.classes)
    learner = baseline(data.view, data.encoder, labelled, data.labels.classes)
    return softmax(Supervised(learner).fit(labelled).scores(rows))
