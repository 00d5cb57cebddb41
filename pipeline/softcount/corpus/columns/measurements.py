"""Columns that are not text: numbers, categories and vectors. In each, null is a missing value."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools
from softcount.corpus.columns.column import BadRow, Column, strings
from softcount.corpus.columns.labels import spelling
from softcount.corpus.columns.numerals import EITHER_MARK, UNKNOWN, Numerals
from softcount.corpus.patterns import matches
from softcount.models.sequences import offsets_of

LARGEST_NUMBER = 1e100  # sums of squares must stay finite
LARGEST_WEIGHT = 1e12  # and those of weights in single precision
LARGEST_COORDINATE = float(np.finfo(np.float32).max)
DECIMAL = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


@dataclass(frozen=True)
class Number(Column):
    mark: str = "point"  # the decimal mark, where a file's own cells leave it in doubt
    numeric = True

    def convert(self, values: pa.Array) -> pa.Array:
        if is_numeric(values.type):
            numbers = values.cast(pa.float64(), safe=False)
        else:
            numerals = Numerals.of(strings(values))
            advice = "Correct or empty the cell, or name the column in --categorical-columns."
            _refuse(numerals.unreadable, values, f"is not a number. {advice}")
            numbers = numerals.values(numerals.mark or self.mark)
        plain = numbers.to_numpy(zero_copy_only=False)
        _refuse(np.abs(plain) > LARGEST_NUMBER, values, "is infinite or too large. Correct or empty the cell.")
        return pa.array(plain, from_pandas=False, mask=np.isnan(plain))


@dataclass(frozen=True)
class Weight(Column):
    """A number from 0 up. An empty cell counts as 1."""

    mark: str | None = None  # the decimal mark, if the user has stated it
    numeric = True

    def convert(self, values: pa.Array) -> pa.Array:
        cells = strings(values)
        numerals, problem = Numerals.of(cells), "cannot be a weight, which must be a number from 0 to 1e12."
        worded = np.asarray(numerals.cells.is_null()) & ~matches(cells.fill_null(""), r"(?i)^\s*(nan)?$")
        _refuse(numerals.unreadable | worded, values, problem)  # a dash may well mean 0
        if not (mark := "point" if is_numeric(values.type) else numerals.mark or self.mark):
            _refuse(matches(numerals.cells, ",") & numerals.with_point & numerals.with_comma, values, EITHER_MARK)
        weights = pc.fill_null(numerals.values(mark or "point"), 1.0)
        _refuse((np.asarray(weights) < 0) | (np.asarray(weights) > LARGEST_WEIGHT), values, problem)
        return weights


@dataclass(frozen=True)
class Category(Column):
    """Spelt as labels are, and in one letter case."""

    lowercase: bool = True

    def convert(self, values: pa.Array) -> pa.Array:
        names = spelling(values, self.lowercase)
        return pc.if_else(pc.is_in(names, pa.array(UNKNOWN, names.type)), None, names)


@dataclass(frozen=True)
class Vector(Column):
    """A list of numbers, or in a text file those numbers written out, as in [0.5, -1] or 0.5 -1."""

    width: int = 0  # 0 until it is known

    def convert(self, values: pa.Array) -> pa.Array:
        if is_numeric(values.type):
            raise pa.ArrowInvalid("single numbers")
        lists = values if pa.types.is_nested(values.type) else _split(strings(values))
        given, lengths = np.asarray(lists.is_valid()), pc.fill_null(pc.list_value_length(lists), 0).to_numpy()
        if self.width and len(ragged := np.flatnonzero(given & (lengths != self.width))):
            raise BadRow(
                int(ragged[0]),
                f"the vector has {lengths[ragged[0]]} numbers, not {self.width}. Make all vectors in the same way.",
            )
        offsets, written = offsets_of(lengths), pc.list_flatten(lists)
        numbers = written
        if not is_numeric(written.type):
            numbers = pc.if_else(pc.match_substring_regex(strings(written), DECIMAL), strings(written), None)
        plain = numbers.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        if len(bad := np.flatnonzero(~(np.abs(plain) <= LARGEST_COORDINATE))):
            raise BadRow(
                int(np.searchsorted(offsets, bad[0], "right")) - 1,
                f"the vector holds {_shown(written, bad[0])}, which is not a finite number. Correct or drop the row.",
            )
        return pa.LargeListArray.from_arrays(offsets, plain.astype(np.float32), mask=pa.array(~given))


def is_numeric(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def _split(cells: pa.Array) -> pa.Array:
    """Commas part the numbers, unless spaces or semicolons do: then they are decimal commas."""
    cells = pc.utf8_trim(cells, " \t\r\n[](){}")
    cells = pc.if_else(pc.equal(cells, ""), None, cells)
    spaced = pc.match_substring_regex(cells, r"\d[\s;]+[-+\d]")
    return pc.split_pattern_regex(pc.if_else(spaced, pc.replace_substring(cells, ",", "."), cells), r"\s*[,;\s]\s*")


def _refuse(bad: Bools, values: pa.Array, problem: str) -> None:
    if bad.any():
        raise BadRow(int(bad.argmax()), f"{_shown(values, bad.argmax())} {problem}")


def _shown(values: pa.Array, place: np.intp) -> str:
    return repr(str(values[place].as_py())[:40]) if values[place].is_valid else "a gap"
