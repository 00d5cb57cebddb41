"""Which rows the language model is asked about: a third at random, and then in rounds as `suggest` picks them."""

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
from softcount.labels.keys import BLANK, row_keys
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
BREADTH = 3  # times as many unsure rows to pick from as `suggest --uncertain` has. Fewer are too often odd rows
UNASKED, NO_LABEL = -2, -1  # in place of a class's number

Ask = Callable[[Ints, bool], Ints]
"""Given some places in the pool, and whether they were drawn at random, the class of each or NO_LABEL."""


@dataclass(frozen=True)
class Sieve:
    """Tells the workers which unlabelled rows are in the pool."""

    inputs: Columns
    barred: Ints  # the keys of the rows that people have labelled, the dev and test rows among them
    answered: Ints  # the keys of the rows that have a saved answer, which are all wanted
    share: float
    seed: int

    @staticmethod
    def of(labels: Labels, inputs: Columns, answered: Ints, budget: int, rows: int, seed: int) -> "Sieve":
        tables = filter(None, (labels.labelled.filter(~labels.is_seed), labels.dev, labels.test))
        barred = np.concatenate([[BLANK], *(row_keys(table, inputs) for table in tables)])
        return Sieve(inputs, barred, answered, max(POOL_ROWS, POOL_A_REQUEST * budget) / max(rows, 1), seed)

    def keeps(self, table: pa.Table) -> Bools:
        keys, is_drawn = row_keys(table, self.inputs), Rows(np.array(table[ROW]), {}).draws(self.seed) < self.share
        return np.asarray((is_drawn | np.isin(keys, self.answered)) & ~np.isin(keys, self.barred))


@dataclass(frozen=True)
class Unasked:
    """Distinct unlabelled rows of the corpus."""

    table: pa.Table
    rows: Rows
    keys: Ints

    @staticmethod
    def of(data: Encoded, tables: Shards[pa.Table], sieve: Sieve) -> "Unasked":
        cells, encoded = zip(*tables.zip(data.shards).gather("pool", _pooled, sieve), strict=True)
        table = pa.concat_tables(cells)
        keys = row_keys(table, sieve.inputs)
        distinct = np.sort(np.unique(keys, return_index=True)[1])
        return Unasked(table.take(distinct), Rows.joined(encoded).take(distinct), keys[distinct])


def _pooled(both: tuple[pa.Table, Shard], sieve: Sieve) -> tuple[pa.Table, Rows]:
    table, shard = both
    cells = cells_of(shard.unlabelled, table)
    kept = sieve.keeps(cells)
    return cells.filter(kept), shard.unlabelled.take(kept)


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
        among = among[least_sure(ranked[:, -1] - ranked[:, -2], BREADTH * count)]
        covered = np.concatenate([of_people, points[said.labels != UNASKED]])
        said = said.and_also(worth_labelling(points, posteriors, covered, seed, among, count), False, ask)
    return said


def _posteriors(data: Encoded, labelled: Examples, rows: Rows) -> Floats:
    """The baseline's. Refitting `auto` takes three times as long, and its doubts make worse picks."""
    if not len(labelled):
        return np.full((len(rows), labelled.classes), 1 / labelled.classes)
    learner = baseline(data.view, data.encoder, labelled, data.labels.classes)
    return softmax(Supervised(learner).fit(labelled).scores(rows))
