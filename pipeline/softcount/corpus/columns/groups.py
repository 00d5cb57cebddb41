"""The columns by which rows are grouped: their values as they are, or dates cut into periods."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Ints
from softcount.corpus.columns.column import Column, is_text, strings
from softcount.corpus.columns.dates import IMPOSSIBLE, MISSING, days_of
from softcount.errors import InputError

MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
UNITS = ("day", "week", *MONTHS_IN)
ORDERS = ("dmy", "mdy")
A_MONDAY = 4  # as a day since 1970


@dataclass(frozen=True)
class Group(Column):
    """Outer spaces do not count, and an empty cell is null."""

    def convert(self, values: pa.Array) -> pa.Array:
        if pa.types.is_nested(values.type):
            raise pa.ArrowInvalid("A row can be in only one group.")
        if pa.types.is_floating(values.type):
            return pc.if_else(pc.is_nan(values), None, values)
        if not is_text(values.type):
            return values
        names = pc.utf8_trim_whitespace(strings(values))
        return pc.if_else(pc.equal(names, ""), None, names)

    def settled(self, values: pa.Array) -> pa.Array:
        """The groups as they are written out, from the converted values of a whole corpus."""
        return values


@dataclass(frozen=True)
class Period(Group):
    """Only the whole corpus shows whether its 3/4/2025 is in March, so a converted value holds both readings."""

    unit: str = "day"
    order: str | None = None  # one of `ORDERS`, if the user has said

    def convert(self, values: pa.Array) -> pa.Array:
        days, places = days_of(values)
        if self.order:
            days = days[:, [ORDERS.index(self.order)] * 2]
        starts = np.where(days > MISSING, self._starts(days), days) - IMPOSSIBLE
        return pa.array(starts[:, 0] << 32 | starts[:, 1], mask=days[:, 0] == MISSING).take(places)

    def settled(self, values: pa.Array) -> pa.Array:
        packed, name = np.asarray(pc.fill_null(values.cast(pa.int64()), 0)), self.names[0]
        given = np.asarray(values.is_valid())
        readings = [starts for starts in np.divmod(packed, 1 << 32) if starts[given].all()]
        if not readings and self.order:
            raise InputError(f"Some dates in {name!r} are not in the order {self.order}. Check --date-order.")
        if not readings:
            raise InputError(f"Some dates in {name!r} have the day first, and some the month. Write them in one way.")
        if (readings[0] != readings[-1]).any():
            raise InputError(
                f"No date in {name!r} shows whether the day or the month comes first. Give --date-order dmy or mdy."
            )
        distinct, places = np.unique(np.where(given, readings[0] + IMPOSSIBLE, 0), return_inverse=True)
        return pa.array(list(map(self._name, distinct)), pa.string()).take(pa.array(places, mask=~given))

    def _starts(self, days: Ints) -> Ints:
        """The first day of each one's period."""
        if self.unit not in MONTHS_IN:
            return days - (days - A_MONDAY) % 7 if self.unit == "week" else days
        months = days.astype("M8[D]").astype("M8[M]").astype(np.int64)
        return np.asarray(months - months % MONTHS_IN[self.unit]).astype("M8[M]").astype("M8[D]").astype(np.int64)

    def _name(self, start: int) -> str:
        day = str(np.datetime64(int(start), "D"))
        if self.unit == "quarter":
            return f"{day[:-6]}-Q{int(day[-5:-3]) // 3 + 1}"
        return {"month": day[:-3], "year": day[:-6]}.get(self.unit, day)

    def start_of(self, name: str) -> int:
        """The first day of a period that is `settled`."""
        year, is_quarter, quarter = name.partition("-Q")
        return int(np.datetime64(f"{year}-{3 * int(quarter) - 2:02}" if is_quarter else name, "D").astype(np.int64))


def group_columns(by: Sequence[str], date_order: str | None = None) -> dict[str, Group]:
    """By role, from such as `source` and `date:month`."""
    if date_order not in (None, *ORDERS):
        raise InputError(f"The order of a date is dmy or mdy, and cannot be {date_order!r}.")
    columns: list[Group] = []
    for given in dict.fromkeys(by):
        name, colon, unit = given.rpartition(":")
        if colon and unit.lower() in UNITS:
            columns.append(Period((name,), "--by", unit=unit.lower(), order=date_order))
        else:
            columns.append(Group((given,), f"--by, or after its colon one of {', '.join(UNITS)}" if colon else "--by"))
    if date_order and not any(isinstance(column, Period) for column in columns):
        raise InputError("--date-order has no effect without a date to cut, as in --by date:month.")
    return {f"group of --by {number}": column for number, column in enumerate(columns, 1)}


def distinct_rows(table: pa.Table) -> tuple[pa.Table, Ints]:
    """The table without its repeated rows, and the place there of each of its own. Null is a value like any other."""
    places = np.zeros(len(table), np.int64)
    for column in table.columns:
        codes = pc.dictionary_encode(column.combine_chunks(), "encode")
        both = places * len(codes.dictionary) + np.asarray(pc.fill_null(codes.indices, 0))
        places = np.asarray(pc.dictionary_encode(both).indices, np.int64)
    examples = np.zeros(places.max(initial=-1) + 1, np.int64)
    examples[places] = np.arange(len(places))
    return table.take(examples), places


def natural_order(table: pa.Table) -> Ints:
    """Sort by each column in turn, with null last. Text that is all numbers sorts as numbers."""
    keys = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        is_numeric = is_text(column.type) and pc.all(pc.match_substring_regex(column, r"^-?\d+(\.\d+)?$")).as_py()
        keys[name] = column.cast(pa.float64()) if is_numeric else column
    return np.asarray(pc.sort_indices(pa.table(keys), [(name, "ascending") for name in keys]), np.int64)
