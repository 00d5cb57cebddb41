"""Dates in their usual forms, cut into periods, and other values by which rows are grouped."""

from datetime import UTC, date, datetime

import pyarrow as pa
import pytest

from softcount.corpus.columns.column import select
from softcount.corpus.columns.groups import distinct_rows, group_columns, natural_order
from softcount.errors import InputError

LATE = datetime(2025, 3, 31, 23, 30, tzinfo=UTC)


def groups(values, by="when:day", order=None):
    [(role, column)] = group_columns([by], order).items()
    converted = select(pa.table({"when": values}), {role: column}, "rows.csv", 0, 0)[role]
    return column.settled(converted.combine_chunks()).to_pylist()


@pytest.mark.parametrize(
    "value",
    [
        *("2025-03-31", " 2025-03-31T23:30:00.5-08:00", "2025-3-31 9:30", "2025/03/31", "20250331", "2025年3月31日"),
        *("31/03/2025", "3/31/25 11:30 PM", "31.03.2025 23:30 CEST", "31-Mar-25", "March 31st, 2025 at 9:30am"),
        *("Mon, 31 Mar 2025 23:30:00 +0200", "Mon Mar 31 23:30:00 +0000 2025", "Mon Mar 31 2025 23:30 GMT+0100 (BST)"),
        *(20250331, 45747, 45747.9, "45747", LATE.timestamp(), int(LATE.timestamp()) * 1000, str(LATE.timestamp())),
        *(date(2025, 3, 31), LATE, LATE.replace(tzinfo=None)),
    ],
)
def test_a_date_is_read_in_any_usual_form(value):
    assert groups([value, None]) == ["2025-03-31", None]


def test_a_moment_counts_in_its_own_time_zone():
    assert groups(pa.array([LATE], pa.timestamp("ns", "Asia/Tokyo")), "when:month") == ["2025-04"]


@pytest.mark.parametrize(
    ("unit", "periods"),
    [
        ("week", ["2024-12-30", "2024-12-30", "1969-09-29"]),
        ("month", ["2024-12", "2025-01", "1969-10"]),
        ("Quarter", ["2024-Q4", "2025-Q1", "1969-Q4"]),
        ("year", ["2024", "2025", "1969"]),
    ],
)
def test_dates_are_cut_into_periods(unit, periods):
    assert groups(["2024-12-30", "2025-01-05", "1969-10-01", "", "N/A"], f"when:{unit}") == [*periods, None, None]


def test_the_order_of_day_and_month_is_never_guessed():
    assert groups(["3/4/2025", "13/4/2025"]) == ["2025-04-03", "2025-04-13"]
    assert groups(["3/4/2025", "3/14/2025"]) == ["2025-03-04", "2025-03-14"]
    assert groups(["3/4/2025"], order="mdy") == ["2025-03-04"]
    assert groups(["3/4/2025"], "when:year") == ["2025"]
    for values, order, message in (
        (["3/4/2025"], None, "--date-order dmy or mdy"),
        (["13/4/2025", "4/13/2025"], None, "day first, and some the month"),
        (["13/4/2025"], "mdy", "not in the order mdy"),
    ):
        with pytest.raises(InputError, match=message):
            groups(values, order=order)


@pytest.mark.parametrize("text", ["soon", "2025-02-30", "25-03-04", "Mar-25", "12", "10:30", "20250331233000"])
def test_what_is_no_date_is_refused_with_its_row(text):
    with pytest.raises(InputError, match=f"rows.csv, row 2, column 'when': '{text}' is not a date"):
        groups(["2025-03-31", text])


def test_other_values_are_tidied_and_numbers_sort_as_numbers():
    table, places = distinct_rows(pa.table({"when": groups(["10 ", "", "9", None, "10"], "when")}))
    assert places.tolist() == [0, 1, 2, 1, 0]
    assert table.take(natural_order(table))["when"].to_pylist() == ["9", "10", None]
    with pytest.raises(InputError, match="holds list"):
        groups([["a"]], "when")
