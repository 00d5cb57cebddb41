"""Plain text, a row to a line."""

from collections.abc import Iterator, Sequence
from operator import methodcaller

import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import BadRow, Columns, name_of, strings
from softcount.corpus.files import File
from softcount.errors import InputError

BATCH_CHARACTERS = 8 << 20


def read_lines(file: File, columns: Columns) -> Iterator[pa.Table]:
    """A blank line keeps its row, so that row numbers follow line numbers."""
    for _, lines in line_batches(file):
        yield pa.table({name_of(columns, "text"): lines})


def line_batches(file: File) -> Iterator[tuple[int, pa.Array]]:
    """Runs of lines without their endings, each with the number of its first line, from 1."""
    first = 1
    with file.open_text() as stream:
        while lines := stream.readlines(BATCH_CHARACTERS):
            yield first, pc.utf8_rtrim(checked(lines, file, "line", first), "\r\n")
            first += len(lines)


def checked(cells: Sequence[str], file: File, unit: str, first: int) -> pa.Array:
    """Strings from `File.open_text` as an array, or an error that names the first with invalid bytes."""
    try:
        return strings(pa.array(map(methodcaller("encode", errors="surrogateescape"), cells), pa.large_binary()))
    except BadRow as error:
        raise InputError(f"{file}, {unit} {first + error.row}: {misencoded(file)}") from None


def misencoded(file: File) -> str:
    return (
        f"the text is not valid {file.encoding or 'UTF-8'}. Save the file as UTF-8, or name its encoding, as in "
        f"--encoding {file.name}=cp1252 (usual on Windows) or {file.name}=utf-16."
    )
