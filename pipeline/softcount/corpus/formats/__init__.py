"""One reader for each format. A reader yields a file's rows as tables of bounded size, under the file's own names."""

import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from zipfile import BadZipFile

import pyarrow as pa

from softcount.corpus.columns.column import Columns, Text, require
from softcount.corpus.files import File
from softcount.corpus.formats.tables.arrow import read_arrow
from softcount.corpus.formats.tables.delimited import read_delimited
from softcount.corpus.formats.tables.grid import named
from softcount.corpus.formats.tables.json_records import read_json
from softcount.corpus.formats.tables.parquet import read_parquet
from softcount.corpus.formats.tables.spreadsheet import read_spreadsheet
from softcount.corpus.formats.tables.word_rows import as_sentences
from softcount.corpus.formats.text.brackets import read_brackets
from softcount.corpus.formats.text.conll import is_conll, read_conll
from softcount.corpus.formats.text.documents import batched, read_documents, settled
from softcount.corpus.formats.text.fasttext import PREFIX, is_fasttext, read_fasttext
from softcount.corpus.formats.text.lines import misencoded, opening_lines, read_lines
from softcount.corpus.formats.text.pairs import read_pairs, side_by_side
from softcount.errors import InputError

FormatReader = Callable[[File, Columns], Iterator[pa.Table]]

READERS: dict[str, FormatReader] = {  # by the name that --format takes
    "parquet": read_parquet,
    "csv": read_delimited,
    "tsv": read_delimited,
    "json": read_json,
    "lines": read_lines,
    "documents": read_documents,
    "fasttext": read_fasttext,
    "workbook": read_spreadsheet,
    "arrow": read_arrow,
    "conll": read_conll,
    "conllu": read_conll,
    "brackets": read_brackets,
    "pairs": read_pairs,
}
SUFFIXES = {
    ".parquet": "parquet",
    ".pq": "parquet",
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "json",
    ".ndjson": "json",
    ".json": "json",
    ".txt": "text",  # which `format_of` settles
    ".text": "text",
    ".xlsx": "workbook",
    ".xlsm": "workbook",
    ".xls": "workbook",
    ".ods": "workbook",
    ".arrow": "arrow",
    ".feather": "arrow",
    ".conllu": "conllu",
    ".conll": "conll",
    ".ptb": "brackets",
    ".mrg": "brackets",
}
TEXT_FORMATS = {"source": "pairs", "tree": "brackets"}
"""Where one of these roles is required, plain text is in its format, whatever the file's name ends in."""

GRIDS = ("csv", "tsv", "workbook")
OPENING_LINES = 200
NO_HEADER = "If it has no header row, name all of its columns with --header."
ADVICE = {  # for a file that lacks a column. Only a table can be given a --header
    "csv": NO_HEADER,
    "tsv": NO_HEADER,
    "workbook": NO_HEADER,
    "lines": "It was read as plain text, a row to a line. If it is not, say what it is with --format. "
    "If it is a table with no header row, name its columns with --header.",
}


def format_of(file: File, columns: Columns) -> str:
    """A key of `READERS`. Several formats are saved as .txt, .tsv or .csv, so their first lines must tell."""
    for role, format in TEXT_FORMATS.items():
        if role in columns and columns[role].required and file.format in ("text", None):
            return format
    if file.format is None:
        raise InputError(
            f"Cannot tell the format of {file} from its name. If it is an archive other than zip, unpack it. "
            f"Else give --format {file.name}=NAME, with one of {', '.join(READERS)}."
        )
    if file.format not in ("text", "csv", "tsv"):
        return file.format
    with unreadable(file):
        lines = opening_lines(file, OPENING_LINES)
    if file.format == "csv":
        return "fasttext" if re.match(rf'"?{PREFIX}[^\s,;|"]+ ', "".join(lines[:1])) else "csv"
    cells = "".join(lines[:1]).strip().split("\t")
    if len(cells) > 1 and named(cells, columns)[0]:  # spreadsheets save tab-separated text as .txt
        return "tsv"
    if _reads_sentences(columns) and is_conll(lines):
        return "conll"
    if is_fasttext(lines):
        return "fasttext"
    return "tsv" if file.header or file.format == "tsv" else "lines"


def grouped(files: list[File], columns: Columns) -> list[File]:
    """The files as they are read: documents in batches, and the sides of a parallel corpus as one file."""
    files = batched(settled(files, _reads_sentences(columns)))
    if "source" not in columns or not all(format_of(file, columns) == "pairs" for file in files):
        return files
    with unreadable(files[0]):
        return side_by_side(files)


def read_file(file: File, columns: Columns) -> Iterator[pa.Table]:
    """`file` is one of those that `grouped` gives."""
    format = format_of(file, columns)
    with unreadable(file):
        tables = READERS[format](file, columns)
        for number, table in enumerate(as_sentences(tables, columns) if format in GRIDS else tables):
            table = with_partition(table, file)
            if number == 0:
                require(table.column_names, columns, str(file), ADVICE.get(format, ""))
            yield table


def _reads_sentences(columns: Columns) -> bool:
    texts = [column for column in columns.values() if isinstance(column, Text)]
    return any(column.sentences for column in texts) or bool(TEXT_FORMATS.keys() & columns.keys())


def with_partition(table: pa.Table, file: File) -> pa.Table:
    for name, value in file.partition:
        if name not in table.column_names:
            table = table.append_column(name, pa.repeat(pa.scalar(value, pa.large_string()), table.num_rows))
    return table


@contextmanager
def unreadable(file: File) -> Iterator[None]:
    """Turn any failure to read or decode the file into an `InputError` that names it."""
    try:
        yield
    except UnicodeError:
        raise InputError(f"{file}: {misencoded(file)}") from None
    except (pa.ArrowInvalid, NotImplementedError, OSError, EOFError, zlib.error, lzma.LZMAError, BadZipFile) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"Cannot read {file}: {cause} If it is truncated or damaged, copy it afresh.") from error
    except ValueError as error:
        if isinstance(error, InputError) or not file.place.on_the_web:
            raise
        raise InputError(f"Cannot read {file}: {error} Download it, and name the copy.") from error
