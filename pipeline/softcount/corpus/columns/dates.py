"""Dates in the forms in which files hold them, as days since 1970.

A moment counts on the date that it had in its own time zone, which for text is the date that is written. Unix times
have no zone, and count in UTC.
"""

import re
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Floats, Ints
from softcount.corpus.columns.column import BadRow, strings

MISSING, IMPOSSIBLE = -(10**6), -(10**6) - 1  # in place of a day. Both are before the year 1
NO_DATE = {"", "-", "na", "n/a", "#n/a", "nan", "nat", "none", "null", "unknown", "0000-00-00"}
MONTHS = "january february march april may june july august september october november december"
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
MONTH_NUMBERS = {name[:size]: number for number, name in enumerate(MONTHS.split(), 1) for size in (3, 4, 9)}
IDLE_WORDS = {name[:size] for name in WEEKDAYS.split() for size in (3, 4, 5, 9)} | {"st", "nd", "rd", "th", "of", "at"}
TIME = (
    r"(?i)T?\d{1,2}:\d\d(:\d\d([.,]\d+)?)?( ?[ap]\.?m\.?)?"
    r"( ?(z|utc|[a-z]{1,3}t)\b)?( ?[+-]\d\d(:?\d\d)?)?( ?[(\[].*[)\]])?"  # its zone, such as GMT+0100 (Paris)
)
UNIX_SECONDS = (3e8, 4.2e9)  # from 1979 to 2103. A wider span would take other long numbers for times
EPOCH, EXCEL_EPOCH = date(1970, 1, 1).toordinal(), date(1899, 12, 30).toordinal()


def days_of(values: pa.Array) -> tuple[Ints, Ints]:
    """The (distinct dates, 2) readings, and each row's place among them.

    The first reading is the day if such as 3/4/2025 has the day first, and the second is if it has the month first.
    An empty cell is `MISSING`. A reading that gives no date is `IMPOSSIBLE`, which both never are.
    """
    if pa.types.is_timestamp(values.type):
        values = pc.floor_temporal(pc.local_timestamp(values), unit="day")
    if pa.types.is_timestamp(values.type) or pa.types.is_date(values.type):
        days = pc.dictionary_encode(pc.fill_null(values.cast(pa.date32(), safe=False).cast(pa.int32()), MISSING))
        return np.column_stack([days.dictionary] * 2).astype(np.int64), np.asarray(days.indices)
    is_number = pa.types.is_integer(values.type) or pa.types.is_floating(values.type)
    texts = pc.fill_null(pc.utf8_trim_whitespace(strings(_whole(values) if is_number else values)), "")
    distinct = _without_times(texts)
    readings = np.array(list(map(_readings, distinct.dictionary.to_pylist())), np.int64).reshape(-1, 2)
    places = np.asarray(distinct.indices)
    if len(bad := np.flatnonzero((readings.max(axis=1) == IMPOSSIBLE)[places])):
        shown = texts[int(bad[0])].as_py()[:40]
        raise BadRow(int(bad[0]), f"{shown!r} is not a date. Write it like 2025-03-31, or leave the cell empty.")
    return readings, places


def _whole(numbers: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_finite(numbers), numbers, None).cast(pa.int64(), safe=False)


def _without_times(texts: pa.Array) -> pa.DictionaryArray:
    """So that there are few distinct texts to read."""
    openings = pc.dictionary_encode(pc.utf8_slice_codeunits(texts, 0, 10))
    if pc.all(pc.match_substring_regex(openings.dictionary, r"^(\d{4}-\d\d-\d\d)?$")).as_py():
        return openings  # This is the usual form, and a pattern is slow to match on every row.
    is_long_number = pc.and_(pc.greater(pc.binary_length(texts), 8), pc.match_substring_regex(texts, r"^\d{9,}\.?\d*$"))
    days = _unix_days(np.asarray(pc.if_else(is_long_number, texts, "nan").cast(pa.float64())))
    as_dates = pa.array(np.nan_to_num(days).astype(np.int32), mask=np.isnan(days)).cast(pa.date32()).cast(texts.type)
    return pc.dictionary_encode(pc.coalesce(as_dates, pc.replace_substring_regex(texts, TIME, " ")))


def _unix_days(numbers: Floats) -> Floats:
    """From seconds, or from thousandths, millionths or billionths of one. NaN for any other number."""
    seconds = numbers / 1000 ** np.floor(np.log10(np.maximum(numbers / UNIX_SECONDS[0], 1)) / 3)
    return np.where((UNIX_SECONDS[0] <= seconds) & (seconds < UNIX_SECONDS[1]), seconds // 86_400, np.nan)


def _readings(text: str) -> tuple[int, int]:
    if text.isspace():  # It was a time alone.
        return IMPOSSIBLE, IMPOSSIBLE
    if (text := text.strip().lower()) in NO_DATE:
        return MISSING, MISSING
    if re.fullmatch(r"[2-7]\d{4}(\.\d+)?", text):  # a spreadsheet's serial number, from 1954 to 2119
        return (EXCEL_EPOCH + int(text[:5]) - EPOCH,) * 2
    if re.fullmatch(r"(19|20)\d\d(\d\d){1,2}", text):
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    numbers, words = re.findall(r"\d+", text), [word for word in re.findall("[a-z]+", text) if word not in IDLE_WORDS]
    if len(words) == 1 and words[0] in MONTH_NUMBERS:
        return (_with_month(MONTH_NUMBERS[words[0]], numbers),) * 2
    if words or not 1 <= len(numbers) <= 3:
        return IMPOSSIBLE, IMPOSSIBLE
    if len(numbers[0]) == 4:
        return (_day(*numbers),) * 2
    if len(numbers[-1]) == 4 and len(numbers) == 2:
        return (_day(numbers[1], numbers[0]),) * 2
    if len(numbers) < 3 or (len(numbers[2]) < 4 and "-" in text):  # 25-03-04 may as well start with its year.
        return IMPOSSIBLE, IMPOSSIBLE
    first, second, year = numbers
    return _day(year, second, first), _day(year, first, second)


def _with_month(month: int, numbers: list[str]) -> int:
    if len(numbers) == 2:
        year, day = numbers if len(numbers[0]) == 4 else numbers[::-1]
        return _day(year, month, day)
    return _day(numbers[0], month) if [len(number) for number in numbers] == [4] else IMPOSSIBLE


def _day(year: str, month: str | int = 1, day: str | int = 1) -> int:
    century = {4: 0, 2: 1900 if year >= "69" else 2000}.get(len(year))  # as in POSIX
    try:
        return IMPOSSIBLE if century is None else date(century + int(year), int(month), int(day)).toordinal() - EPOCH
    except (ValueError, OverflowError):
        return IMPOSSIBLE
