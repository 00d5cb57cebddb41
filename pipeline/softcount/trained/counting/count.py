"""From a model, rows and check rows to each group's shares. The command, the estimator and the report all use this."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np
import pyarrow as pa

from softcount.arrays import Floats, Ints
from softcount.corpus.columns.groups import Group, Period, distinct_rows, natural_order
from softcount.corpus.corpus import input_name
from softcount.corpus.formats.tables.escaping import COUNTS
from softcount.corpus.sample import glimpse_of
from softcount.engine.shards import Shards
from softcount.errors import InputError
from softcount.evaluation.counting.recalibration import Recalibration
from softcount.evaluation.counting.shares import GroupSums, Sample, Shares, estimate_shares
from softcount.trained.classifier import ClassifierModel
from softcount.trained.counting.given_checks import GivenChecks
from softcount.trained.counting.labelled_rows import LabelledRows
from softcount.trained.counting.tally import KEY, GroupTally, Tallier
from softcount.trained.multi_label import AnyClassifier
from softcount.trained.profile import CorpusProfile


class NoChecks(Enum):
    """Why there are no intervals."""

    NONE_DRAWN = auto()
    OTHER_DATA = auto()  # The model's check rows were drawn from another corpus.


@dataclass(frozen=True)
class Counted:
    columns: Sequence[Group]
    groups: pa.Table  # a column for each of the `columns`, and a row for each group, in order. With none, no rows
    labels: tuple[str, ...]
    is_exclusive: bool  # whether each row has exactly one label
    rows: Ints  # (groups,)
    share: Floats  # (groups, labels)
    shares: Shares | None = None  # the same, with their errors, if there are check rows
    no_checks: NoChecks | None = None
    check_rows: int = 0
    unplaced: int = 0  # of the check rows, whose group is not known

    def table(self) -> pa.Table:
        """A row for each label in each group."""
        owners, labels = np.divmod(np.arange(self.share.size), len(self.labels))
        bounds = (self.shares.low, self.shares.high) if self.shares else (np.full(self.share.shape, np.nan),) * 2
        figures = [pa.array(values.ravel().round(6), from_pandas=True) for values in (self.share, *bounds)]
        results = [pa.array(self.labels, pa.string()).take(labels), pa.array(self.rows[owners]), *figures]
        columns = [column.take(owners) for column in self.groups.columns]
        return pa.table([*columns, *results], names=[*self.groups.column_names, *COUNTS])


def countable(model: object, verb: str) -> AnyClassifier:
    if not isinstance(model, AnyClassifier):
        raise InputError(f"A model of {verb} gives no probabilities of classes to count. Use a run of classify.")
    return model


def count(
    model: AnyClassifier, tables: Shards[pa.Table], rows: int, columns: Mapping[str, Group], given: GivenChecks | None
) -> Counted:
    """The `tables` have so many `rows` in all, with the model's inputs and the `columns` of the groups."""
    if not rows:
        raise InputError("There are no rows to count.")
    if given:
        _refuse_unless_drawn_from(given, model, tables, rows)

    def is_like_corpus() -> bool:
        return not (model.corpus and model.corpus.difference(glimpse_of(tables, rows, model.inputs)))

    tallier = tallier_for(model, columns, given)
    return estimate(tallier, tables.sum("count", tallier.of_table), columns, given, is_like_corpus)


def tallier_for(model: AnyClassifier, columns: Mapping[str, Group], given: GivenChecks | None = None) -> Tallier:
    """The model's own check rows mend its probabilities even for other data, if there are no better ones."""
    sets = [checks for checks in (given and given.checks, model.checks) if checks and checks.drawn.any()]
    recalibration = Recalibration()
    if sets:
        first, drawn = sets[0], sets[0].drawn
        recalibration = Recalibration.of(first.truth[drawn], first.probabilities[drawn], first.weights[drawn])
    keys = np.unique(np.concatenate([np.zeros(0, np.int64), *(checks.keys for checks in sets)]))
    return Tallier(model, tuple(columns), keys, recalibration, given.further if given else np.zeros(0))


def estimate(
    tallier: Tallier,
    tally: GroupTally,
    columns: Mapping[str, Group],
    given: GivenChecks | None = None,
    is_like_corpus: Callable[[], bool] = lambda: True,
) -> Counted:
    """`is_like_corpus` is asked only if the model's check rows were not in its corpus, and so cannot be looked for."""
    model, own = tallier.model, tallier.model.checks
    groups, cell_groups, given_groups = _groups(tally.cells, columns, given)
    size, is_exclusive = int(cell_groups.max()) + 1, isinstance(model, ClassifierModel)
    whole = tally.counts.merged(cell_groups, size)
    rows, labels = whole.rows.round().astype(np.int64), given.checks.labels if given else model.labels
    share = whole.means / whole.means.sum(axis=1, keepdims=True) if is_exclusive else whole.means
    counted = Counted(list(columns.values()), groups, labels, is_exclusive, rows, share)

    parts = []
    if given:
        given.refuse_unless_among(np.asarray(tally.cells[KEY].drop_null()))
        parts.append(LabelledRows.of(given.checks, given.learned, given_groups, given.copies, tallier.recalibration))
    no_checks = NoChecks.NONE_DRAWN
    if own and own.drawn.any():
        found = np.isin(own.keys, tally.cells[KEY].drop_null())
        if own.speak_for(int(rows.sum()), found) and (own.in_corpus[own.drawn].any() or is_like_corpus()):
            parts.append(LabelledRows.of_model(own, tallier).without(given.checks.keys if given else own.keys[:0]))
        no_checks = NoChecks.OTHER_DATA
    if not parts:
        return replace(counted, no_checks=no_checks)

    labelled = LabelledRows.joined(parts)
    cells, claims = labelled.placed(tally, cell_groups)
    is_first = np.isin(np.arange(len(cells)), np.unique(labelled.keys, return_index=True)[1])
    drawn = labelled.drawn & (is_first | (cells >= 0))  # A repeat for which the data has no copy was given twice.
    places = np.where(cells >= 0, cell_groups[cells], labelled.groups)

    # A row that has a label counts as what it is, and only the others are estimated.
    taken, sums = claims.sum(axis=1), claims.tocsr() @ labelled.truth.astype(float)
    rest = tally.counts.merged(cell_groups, size, np.maximum(1 - taken / tally.counts.rows, 0))
    known = GroupSums(taken, sums, sums).merged(cell_groups, size)
    sample = Sample(labelled.truth[drawn], labelled.probabilities[drawn], labelled.weights[drawn], places[drawn])
    shares = estimate_shares(rest, sample, is_exclusive, known, labelled.leverage(places, tally.found, size))
    unplaced = int(np.sum(sample.groups < 0)) if size > 1 else 0
    return replace(counted, share=shares.share, shares=shares, check_rows=int(drawn.sum()), unplaced=unplaced)


def _groups(cells: pa.Table, columns: Mapping[str, Group], given: GivenChecks | None) -> tuple[pa.Table, Ints, Ints]:
    """The groups in order, each cell's place among them, and each given check row's, or -1."""
    given_rows = len(given.table) if given else 0
    if not columns:
        return pa.table({}), np.zeros(len(cells), np.int64), np.zeros(given_rows, np.int64)
    values, has_groups = {}, given is not None
    for role, column in columns.items():
        ours = cells[role].combine_chunks()
        theirs = _in_type(given.table[role].combine_chunks(), ours.type) if given else ours[:0]
        has_groups &= theirs.null_count < len(theirs)
        values[_name(column, list(columns.values()))] = column.settled(pa.concat_arrays([ours, theirs]))
    distinct, places = distinct_rows(pa.table(values))
    order = natural_order(distinct)
    order = order[np.isin(order, places[: len(cells)])]
    ranks = np.full(len(distinct), -1)
    ranks[order] = np.arange(len(order))
    of_cells, of_given = np.split(ranks[places], [len(cells)])
    return distinct.take(order), of_cells, of_given if has_groups else np.full(given_rows, -1)


def _in_type(values: pa.Array, kind: pa.DataType) -> pa.Array:
    """A file of check rows may have as text what the corpus has as numbers. If not, its column is of no use."""
    try:
        return values.cast(kind)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return pa.nulls(len(values), kind)


def _name(column: Group, columns: Sequence[Group]) -> str:
    is_repeated = sum(other.names == column.names for other in columns) > 1
    unit = f"_{column.unit}" if is_repeated and isinstance(column, Period) else ""
    return input_name(column.names[0] + unit, COUNTS)


def _refuse_unless_drawn_from(given: GivenChecks, model: AnyClassifier, tables: Shards[pa.Table], rows: int) -> None:
    given.refuse_other_size(rows)
    checks = given.checks
    if model.corpus and np.ptp(checks.weights[checks.drawn]) < checks.weights.mean() / 2:  # Their chances were alike.
        data = CorpusProfile.of(model.corpus.profiler, glimpse_of(tables, rows, model.inputs))
        if data.difference(given.table.filter(checks.drawn)):
            raise InputError(
                f"The rows of {given.origin} are unlike those to be counted, so they are no random sample of them. "
                "`softcount suggest DATA --random` draws one."
            )
