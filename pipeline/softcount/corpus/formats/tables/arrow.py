"""Arrow's own files: streams, as Hugging Face's `save_to_disk` writes them, and Feather."""

from collections.abc import Iterator

import pyarrow as pa

from softcount.corpus.columns.column import Columns
from softcount.corpus.files import File
from softcount.corpus.formats.tables.frames import with_range_index

FEATHER = b"ARROW1"  # how such a file starts


def read_arrow(file: File, columns: Columns) -> Iterator[pa.Table]:
    with file.open() as stream:
        is_feather = stream.read(len(FEATHER)) == FEATHER
    yield from _read_feather(file) if is_feather else _read_stream(file)


def _read_feather(file: File) -> Iterator[pa.Table]:
    with file.open_seekable() as stream, pa.ipc.open_file(stream) as feather:
        rows, row = feather.count_rows(), 0
        yield with_range_index(feather.schema.empty_table(), row, rows)
        for number in range(feather.num_record_batches):
            table = pa.Table.from_batches([feather.get_batch(number)])
            yield with_range_index(table, row, rows)
            row += table.num_rows


def _read_stream(file: File) -> Iterator[pa.Table]:
    with file.open() as stream, pa.ipc.open_stream(stream) as batches:
        yield batches.schema.empty_table()
        for batch in batches:
            yield pa.Table.from_batches([batch])
