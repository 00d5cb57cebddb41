"""The result of `count` in words, tables and plots."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from softcount.arrays import Ints
from softcount.corpus.columns.groups import Period, distinct_rows
from softcount.errors import some_of
from softcount.evaluation.counting.changes import REST, Change, real_changes
from softcount.report.figures import Estimate, Figure, Intervals, Series
from softcount.report.summary import BRIEF_ROWS, Summary, Table
from softcount.trained.counting.count import Counted, NoChecks
from softcount.trained.counting.given_checks import GivenChecks
from softcount.trained.multi_label import AnyClassifier

MOST_PLOTS, MOST_BARS = 24, 40  # on a page, and in a plot. The commonest classes and the largest groups come first
MOST_LINES, BRIEF_CHANGES = 1000, 8
FEW_CHECKS = 100
NO_VALUE = "(none)"
WHY_NO_BOUNDS = {
    NoChecks.NONE_DRAWN: "the model has no check rows",
    NoChecks.OTHER_DATA: "the model's check rows speak only for the whole corpus that they were drawn from",
}


def caveats(counted: Counted, model: AnyClassifier, given: GivenChecks | None, advice: str) -> list[str]:
    """What a reader must know before using the figures. `advice` says how to get check rows for this data."""
    if counted.no_checks:
        return [
            f"The bounds are empty, because {WHY_NO_BOUNDS[counted.no_checks]}. Without check rows, shares can be out "
            f"by several points, and differences between groups tend to be understated. {advice}"
        ]
    notes = []
    if counted.unplaced > counted.check_rows / 10:
        notes.append(
            f"{counted.unplaced:,} of the check rows are in no known group, which widens the intervals. Give them as "
            "--checked, in a file that has the columns of the groups."
        )
    if given and given.blank:
        notes.append(
            f"{given.blank:,} rows of {given.origin} have no label. If those were the hard ones, the shares are biased."
        )
    if given and len(given.further):
        names = some_of(list(map(repr, counted.labels[len(model.labels) :])))
        notes.append(f"The model does not know {names}, so only the check rows count that. Is it spelt as meant?")
    if given and model.labelled_keys is None:
        notes.append(
            "This model is too old to know which rows it learned from. If the check rows were among them, the "
            "intervals are false."
        )
    return notes


def count_summary(counted: Counted, notes: Sequence[str]) -> Summary:
    groups, names = len(counted.rows), _names(counted)
    answer = f"Counted {counted.rows.sum():,} rows" + (f" in {_so_many(groups, 'group')}" if counted.columns else "")
    if counted.shares:
        answer += f", with 95% intervals from {_so_many(counted.check_rows, 'check row')}."
    else:
        answer += ", with no intervals."
    tables: list[Table] = []
    if counted.shares and groups > 1:
        changes, tests = real_changes(counted.shares, counted.rows, _comparisons(counted), _telling_labels(counted))
        answer += " " + _verdict(changes, counted, names)
        tables += _changes_tables(changes, tests, counted, names)
    plots = _series(counted) if _time(counted) is not None else _intervals(counted, names)
    if len(plots) > MOST_PLOTS:
        notes = [
            *notes,
            f"The page has {MOST_PLOTS} of {len(plots):,} plots: the largest groups and commonest classes.",
        ]
    return Summary(answer, notes, [*tables, _lines(counted, names)], plots[:MOST_PLOTS])


def _so_many(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def _names(counted: Counted, without: int | None = None) -> list[str]:
    columns = [column.to_pylist() for at, column in enumerate(counted.groups.columns) if at != without]
    names = [", ".join(NO_VALUE if cell is None else str(cell) for cell in row) for row in zip(*columns, strict=True)]
    return names or [""] * len(counted.rows)


def _commonest_labels(counted: Counted) -> Ints:
    return np.argsort(-(counted.rows @ counted.share), kind="stable")


def _telling_labels(counted: Counted) -> Ints:
    """Of two classes that sum to 1, the rarer says all."""
    labels = _commonest_labels(counted)
    return labels[1:] if counted.is_exclusive and len(labels) == 2 else labels


def _time(counted: Counted) -> int | None:
    """Which column, if any, is the horizontal axis."""
    periods = [at for at, column in enumerate(counted.columns) if isinstance(column, Period)]
    return periods[-1] if periods and len(counted.groups.column(periods[-1]).unique().drop_null()) > 1 else None


def _runs(counted: Counted, time: int) -> list[Ints]:
    """The dated groups that differ only in their period, in its order. The largest runs come first."""
    dated = np.flatnonzero(counted.groups.column(time).is_valid())
    others = counted.groups.remove_column(time)
    run_of = distinct_rows(others)[1][dated] if others.num_columns else np.zeros(len(dated), int)
    runs = np.split(dated[np.argsort(run_of, kind="stable")], np.flatnonzero(np.diff(np.sort(run_of))) + 1)
    return sorted(runs, key=lambda run: -counted.rows[run].sum())


def _comparisons(counted: Counted) -> Ints:
    """Each group with the rest, each period with the one before, and the last period with the first."""
    groups = len(counted.rows)
    pairs = [(REST, group) for group in range(groups)] if groups > 2 else [(0, 1)]
    if (time := _time(counted)) is not None:
        for run in _runs(counted, time):
            pairs += [*pairwise(run), (run[0], run[-1])] if len(run) > 1 else []
    return np.unique(pairs, axis=0)


def _verdict(changes: Sequence[Change], counted: Counted, names: Sequence[str]) -> str:
    if not changes:
        few = " More check rows may show some." if counted.check_rows < FEW_CHECKS * len(counted.rows) else ""
        return f"No difference between the groups is too large for chance.{few}"
    first = changes[0]
    other = "the rest" if first.before == REST else names[first.before]
    return (
        f"{_so_many(len(changes), 'difference')} {'is' if len(changes) == 1 else 'are'} too large for chance. The "
        f"clearest: {counted.labels[first.label]} is {first.shares[1]:.1%} in {names[first.after]}, against "
        f"{first.shares[0]:.1%} in {other}."
    )


def _changes_tables(changes: Sequence[Change], tests: int, counted: Counted, names: Sequence[str]) -> list[Table]:
    rows = [
        [
            counted.labels[change.label],
            names[change.after],
            f"{change.shares[1]:.1%}",
            "the rest" if change.before == REST else names[change.before],
            f"{change.shares[0]:.1%}",
            f"{100 * (change.shares[1] - change.shares[0]):+.1f}",
        ]
        for change in changes[:MOST_LINES]
    ]
    caption = (
        f"The clearest come first. They allow for the {_so_many(tests, 'comparison')} made, so the chance that any "
        "of them is false is about 5%. One that is not listed may still be real."
    )
    header, title = ["label", "in", "share", "against", "share", "points"], "Differences that exceed chance"
    table = Table(title, header, rows, brief=len(rows) <= BRIEF_ROWS, caption=caption, open_rows=BRIEF_CHANGES)
    return [table] if rows else []


def _estimate(counted: Counted, name: str, group: int, label: int) -> Estimate:
    share, errors = float(counted.share[group, label]), counted.shares
    bounds = (errors.low[group, label], errors.high[group, label]) if errors else (share, share)
    return Estimate(name, share, bounds)


def _intervals(counted: Counted, names: Sequence[str]) -> list[Figure]:
    caption = "Bars are 95% intervals." if counted.shares else "There are no intervals."
    labels = _commonest_labels(counted)
    if len(names) == 1:
        estimates = [_estimate(counted, counted.labels[label], 0, label) for label in labels[:MOST_BARS]]
        return [Intervals("The share of each class", estimates, caption)]
    shown = np.sort(np.argsort(-counted.rows, kind="stable")[:MOST_BARS])
    caption += f" Only the {MOST_BARS} largest groups are shown." if len(names) > MOST_BARS else ""
    return [
        Intervals(counted.labels[label], [_estimate(counted, names[group], group, label) for group in shown], caption)
        for label in labels
    ]


def _series(counted: Counted) -> list[Figure]:
    time = _time(counted)
    assert time is not None
    column, periods, others = counted.columns[time], counted.groups.column(time).to_pylist(), _names(counted, time)
    assert isinstance(column, Period)
    labels, runs = _commonest_labels(counted), _runs(counted, time)
    caption = "The band is the 95% interval." if counted.shares else "There are no intervals."
    return [
        Series(
            ": ".join(filter(None, [others[run[0]], counted.labels[label]])),
            [column.start_of(periods[group]) for group in run],
            [_estimate(counted, periods[group], group, label) for group in run],
            caption,
        )
        for run in runs
        for label in labels
    ]


def _lines(counted: Counted, names: Sequence[str]) -> Table:
    size, rows = counted.share.size, []
    for group, label in zip(*np.divmod(np.arange(min(size, MOST_LINES)), len(counted.labels)), strict=True):
        one = _estimate(counted, names[group], group, label)
        bounds = ["{:.1%} to {:.1%}".format(*one.interval)] if counted.shares else []
        named = [one.name] if counted.columns else []
        rows.append([*named, counted.labels[label], f"{counted.rows[group]:,}", f"{one.value:.1%}", *bounds])
    header = [", ".join(counted.groups.column_names)] if counted.columns else []
    header += ["label", "rows", "share", *(["95% interval"] if counted.shares else [])]
    caption = f"These are the first {MOST_LINES:,} of the file's {size:,} lines." if size > MOST_LINES else ""
    return Table("The shares", header, rows, brief=size <= BRIEF_ROWS, caption=caption, open_rows=BRIEF_ROWS)
