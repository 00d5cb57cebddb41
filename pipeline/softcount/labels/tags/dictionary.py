"""Reads `--dictionary` as known names with their types."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import Columns, Text
from softcount.corpus.columns.labels import Label, spelling
from softcount.corpus.corpus import read_rows
from softcount.corpus.files import File
from softcount.corpus.formats import unreadable
from softcount.corpus.formats.text.lines import line_batches
from softcount.corpus.patterns import matches
from softcount.errors import InputError
from softcount.features.structured.cuts import Cuts
from softcount.features.structured.sentence_ends import sentence_starts
from softcount.features.structured.treebank import TreebankTokeniser
from softcount.features.text.tokeniser import Tokeniser
from softcount.features.text.vocabulary import positions
from softcount.features.words.names import Names

ADVICE = "a header that has `name` and `label`"
COLUMNS: Columns = {"name": Text(("name", "text"), ADVICE), "label": Label(("label", "type"), ADVICE)}
HEADER = r"(?i)^\s*(name|text)\s+(label|type)\s*$"
WITH_TAB = r"^\s*(?P<name>[^\t]*\S) *\t\s*(?P<label>[^\t]*\S)\s*$"
WITH_SPACES = r"^ *(?P<name>[^\t]*\S) +(?P<label>\S+)\s*$"


@dataclass(frozen=True)
class Entries:
    names: pa.Array
    labels: pa.Array

    def cuts(self, tokeniser: Tokeniser | TreebankTokeniser) -> Cuts:
        """Those that leave every name whole."""
        return Cuts(marks_sentences=len(sentence_starts(tokeniser.tokenise(self.names))) > 0)

    def indexed(self, tokeniser: Tokeniser | TreebankTokeniser, cuts: Cuts, types: tuple[str, ...]) -> Names:
        """The names, cut as the text will be. Their types begin with `types`, so that the numbers agree."""
        every = tuple(dict.fromkeys([*types, *pc.unique(self.labels).sort().to_pylist()]))
        labels = positions(self.labels, pa.array(every, pa.large_string()))
        return Names.of(cuts.names(tokeniser.tokenise(self.names)), labels, every)


def read_entries(files: list[File], origin: str) -> Entries:
    """A table has the columns `name` and `label`. A text file has a name, a tab and a type on each line."""
    parts = []
    for file in files:
        is_plain = file.format in ("text", "lines", "tsv", None) and not file.header
        parts += list(_lines(file)) if is_plain else [_table(file)]
    if not sum(len(part.names) for part in parts):
        raise InputError(f"{origin} lists no names. A line needs a name, a tab and a type.")
    return Entries(pa.concat_arrays([one.names for one in parts]), pa.concat_arrays([one.labels for one in parts]))


def _lines(file: File) -> Iterator[Entries]:
    """In a file with no tabs, the type is a line's last word."""
    with unreadable(file):
        batches = list(line_batches(file))
    pattern = WITH_TAB if any(matches(lines, r"\S *\t\s*\S").any() for _, lines in batches) else WITH_SPACES
    for first, lines in batches:
        cells = pc.extract_regex(lines, pattern)
        is_header = matches(lines, HEADER) & (first + np.arange(len(lines)) == 1)
        wanted = matches(lines, r"[^\s\pZ]") & ~is_header
        bad = wanted & ~(np.asarray(cells.is_valid()) & matches(cells.field(0), r"[^\s\pZ\pC]"))
        if bad.any():
            line = int(bad.argmax())
            raise InputError(
                f"{file}, line {first + line}: a line needs a name, a tab and a type. "
                f"It reads {lines[line].as_py()[:60]!r}."
            )
        names, labels = cells.filter(wanted).flatten()
        yield Entries(names, spelling(labels))


def _table(file: File) -> Entries:
    rows = read_rows([file], COLUMNS)
    names, labels = rows["name"].combine_chunks(), rows["label"].combine_chunks()
    if pa.types.is_nested(names.type):
        raise InputError(f"{file}: a name must be text, and not a list. Give each name a row of its own.")
    if (bad := ~matches(names, r"[^\s\pZ\pC]") | np.asarray(labels.is_null())).any():
        raise InputError(f"{file}, row {bad.argmax() + 1}: a row needs both a name and a label.")
    return Entries(names, labels)
