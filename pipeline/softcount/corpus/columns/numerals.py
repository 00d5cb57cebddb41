"""Numbers as people write them: 1,234.5 or 1.234,5, perhaps with a currency or a per cent sign."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools
from softcount.corpus.patterns import matches

UNKNOWN = ("", "?", "na", "n/a", "#n/a", "nan", "null")
NO_NUMBER = (*UNKNOWN, "-", "–", "none")
EITHER_MARK = "could have a decimal mark or a thousands separator. Give --decimal-mark point or --decimal-mark comma."
GRAMMAR = r"^[+-]?((\d+|[1-9]\d{0,2}(GROUP\d{3})+)(MARK\d*)?|MARK\d+)(e[+-]?\d+)?$"


@dataclass(frozen=True)
class Numerals:
    cells: pa.Array  # without currency signs and spaces; null where the value is missing
    percent: Bools
    with_point: Bools  # whether each cell is a number if the decimal mark is a point
    with_comma: Bools

    @staticmethod
    def of(written: pa.Array) -> "Numerals":
        cells = pc.utf8_lower(pc.utf8_trim_whitespace(pc.utf8_normalize(written, "NFKC")))
        cells = pc.if_else(pc.is_in(cells, pa.array(NO_NUMBER, cells.type)), None, cells)
        percent = matches(cells, "%$")
        cells = pc.replace_substring_regex(pc.replace_substring(cells, "−", "-"), r"\pZ*(\p{Sc}|%$)\pZ*", "")
        cells = pc.replace_substring_regex(cells, r"[\pZ'’](\d{3})", r"\1")
        cells = pc.replace_substring_regex(cells, r"^\((.+)\)$|^([\d.,]+)-$", r"-\1\2")  # accountants' negatives
        with_point = GRAMMAR.replace("MARK", "[.]").replace("GROUP", ",")
        with_comma = GRAMMAR.replace("MARK", ",").replace("GROUP", "[.]")
        return Numerals(cells, percent, matches(cells, with_point), matches(cells, with_comma))

    @property
    def unreadable(self) -> Bools:
        return np.asarray(np.asarray(self.cells.is_valid()) & ~self.with_point & ~self.with_comma)

    @property
    def mark(self) -> str | None:
        """The decimal mark, if the cells show it."""
        point, comma = (self.with_point & ~self.with_comma).any(), (self.with_comma & ~self.with_point).any()
        if point == comma:
            return None
        return "point" if point else "comma"

    @property
    def ambiguous(self) -> Bools:
        """Cells such as 1,234. If every cell is like 1.234, the column is the same either way, once scaled."""
        either = self.with_point & self.with_comma
        marked = matches(self.cells, "[.,]")
        return either & (marked if (either & ~marked).any() else matches(self.cells, ","))

    def values(self, mark: str) -> pa.Array:
        """Floats, if none is `unreadable`. `mark` settles the cells that could be read both ways."""
        comma = self.with_comma if mark == "comma" else ~self.with_point
        swapped = pc.replace_substring(pc.replace_substring(self.cells, ".", ""), ",", ".")
        plain = pc.if_else(comma, swapped, pc.replace_substring(self.cells, ",", ""))
        return pc.divide(plain.cast(pa.float64()), np.where(self.percent, 100.0, 1.0))
