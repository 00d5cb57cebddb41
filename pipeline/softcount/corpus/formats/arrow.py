"""Arrow's own files, in which Hugging Face's `save_to_disk` keeps a data set."""

from collections.abc import Iterator

import pyarrow as pa

from softcount.corpus.columns import Columns
from softcount.corpus.files import File


def read_arrow(file: File, columns: Columns) -> Iterator[pa.Table]:
    with file.open() as stream, pa.ipc.open_stream(stream) as batches:
        yield batches.schema.empty_table()
        for batch in batches:
            yield pa.Table.from_batches([batch])
