"""What a file of labels may have in place of a column: a 0 or 1 for each label, or an id in place of the text."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import INDEX, ROW, BadRow, Column, Columns, MissingColumn
from softcount.corpus.columns.label_sets import LabelSet
from softcount.corpus.columns.labels import Label, spelling
from softcount.corpus.columns.provenance import DENIED, ID, SOURCE, GivenId
from softcount.models.sequences import offsets_of

YES, NO = ("1", "true", "yes", "y", "x"), ("0", "false", "no", "n")
INDICATORS_HINT = "For a column of 0 and 1 for each label, name them all, with commas between."
NOT_INPUTS = (ROW, "label", "weight")


class Mark(Column):
    """True, false, or null for an empty cell."""

    def convert(self, values: pa.Array) -> pa.Array:
        cells = spelling(values, lowercase=True)
        yes, no = (pc.is_in(cells, pa.array(words, cells.type)) for words in (YES, NO))
        if (odd := pc.index(pc.and_not(cells.is_valid(), pc.or_(yes, no)), True).as_py()) >= 0:
            raise BadRow(odd, f"{cells[odd].as_py()[:40]!r} is neither 0 nor 1.")
        return pc.if_else(cells.is_valid(), yes, None)


@dataclass(frozen=True)
class Indicators(Column):
    """A column for each label. An empty cell is no answer, unless the file marks only the labels that apply."""

    label: Label = field(kw_only=True)
    denied: bool = False  # whether to read the labels that do not apply

    def parts(self, header: Sequence[str] = ()) -> tuple[Column, ...]:
        return tuple(Mark((name,), self.option) for name in self.names)

    def joined(self, parts: Sequence[pa.Array]) -> pa.Array:
        yes = np.column_stack([pc.fill_null(part, False) for part in parts])
        no = np.column_stack([pc.invert(pc.fill_null(part, True)) for part in parts])
        listed, blank = (no, ~no.any()) if self.denied else (yes, False)
        names = pa.array(self.names, pa.large_string()).take(np.nonzero(listed)[1])
        unanswered = pa.array(~(yes | no).any(axis=1) | blank)
        lists = pa.LargeListArray.from_arrays(offsets_of(listed.sum(axis=1)), names, mask=unanswered)
        return self.label.convert(lists)


def with_stand_in(columns: Columns, missing: MissingColumn) -> Columns | None:
    """The columns by which a file may still be read, or None."""
    header, column = missing.header, columns[missing.role]
    parts = [part for one in columns.values() for part in one.parts(header)]
    others = [name for name in header if not (INDEX.fullmatch(name) or any(part.find([name]) for part in parts))]
    if isinstance(column, Label):
        return _with_indicators(columns, missing.role, column, others)
    identifier = columns.get(ID)
    if missing.role in NOT_INPUTS or not (isinstance(identifier, GivenId) and identifier.finds_rows):
        return None
    # Any other column may be the text under another name, and then the ids need not be the corpus's.
    if not identifier.find(header) or (others and not columns[SOURCE].find(header)):
        return None
    absent = [role for role, one in columns.items() if one.required and role not in NOT_INPUTS and not one.find(header)]
    return {**columns, **{role: Column((), "", required=False) for role in absent}}


def _with_indicators(columns: Columns, role: str, label: Label, others: list[str]) -> Columns | None:
    """Those that the label's name lists with commas between or, if it has the usual name, all the other columns."""
    named = tuple(name.strip() for name in label.names[0].split(","))
    names = named if len(named) > 1 else tuple(others) if named == ("label",) else ()
    if len(names) < 2 or role != "label":
        return None
    found = {role: Indicators(names, label.option, label=label)}
    if isinstance(denied := columns.get(DENIED), LabelSet) and isinstance(label, LabelSet):
        found[DENIED] = replace(found[role], label=denied, denied=True)
    return {**columns, **found}
