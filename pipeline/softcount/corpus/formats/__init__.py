"""One reader for each format. A reader yields a file's rows as tables of bounded size, under the file's own names."""

import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from zipfile import BadZipFile

import pyarrow as pa

from softcount.corpus.columns import Columns, require
from softcount.corpus.files import File
from softcount.corpus.formats.arrow import read_arrow
from softcount.corpus.formats.brackets import read_brackets
from softcount.corpus.formats.conll import read_conll
from softcount.corpus.formats.delimited import read_delimited, read_text
from softcount.corpus.formats.json_lines import read_json_lines
from softcount.corpus.formats.lines import misencoded
from softcount.corpus.formats.pairs import read_pairs, side_by_side
from softcount.corpus.formats.parquet import read_parquet
from softcount.corpus.formats.spreadsheet import read_spreadsheet
from softcount.errors import InputError

Reader = Callable[[File, Columns], Iterator[pa.Table]]

READERS: dict[str, Reader] = {
    ".parquet": read_parquet,
    ".pq": read_parquet,
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".tab": read_delimited,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".json": read_json_lines,
    ".txt": read_text,
    ".text": read_text,
    ".xlsx": read_spreadsheet,
    ".xls": read_spreadsheet,
    ".ods": read_spreadsheet,
    ".arrow": read_arrow,
    ".conllu": read_conll,
    ".conll": read_conll,
    ".ptb": read_brackets,
    ".mrg": read_brackets,
}
TEXT_READERS: dict[str, Reader] = {"source": read_pairs, "tree": read_brackets}
"""Where one of these roles is required, plain text is in its format, whatever the file's name ends in."""


def reader_of(file: File, columns: Columns) -> Reader:
    for role, reader in TEXT_READERS.items():
        if role in columns and columns[role].required and READERS.get(file.suffix, read_text) is read_text:
            return reader
    if file.suffix not in READERS:
        raise InputError(f"Cannot tell the format of {file}. Its name should end in one of {', '.join(READERS)}.")
    return READERS[file.suffix]


def grouped(files: list[File], columns: Columns) -> list[File]:
    """With any files that are read side by side made into one."""
    if not all(reader_of(file, columns) is read_pairs for file in files):
        return files
    with unreadable(files[0]):
        return side_by_side(files)


def read_file(file: File, columns: Columns) -> Iterator[pa.Table]:
    with unreadable(file):
        for number, table in enumerate(reader_of(file, columns)(file, columns)):
            table = with_partition(table, file)
            if number == 0:
                require(table.column_names, columns, str(file))
            yield table


def with_partition(table: pa.Table, file: File) -> pa.Table:
    for name, value in file.partition:
        if name not in table.column_names:
            table = table.append_column(name, pa.repeat(pa.scalar(value, pa.large_string()), table.num_rows))
    return table


@contextmanager
def unreadable(file: File) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise InputError(f"{file}: {misencoded(file)}") from None
    except (pa.ArrowInvalid, OSError, EOFError, zlib.error, lzma.LZMAError, BadZipFile) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"Cannot read {file}: {cause} If it is truncated or damaged, copy it afresh.") from error
