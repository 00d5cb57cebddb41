"""The file that a person fills in."""

import csv
import io

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.escaping import escaped
from softcount.errors import InputError


def as_csv(rows: pa.Table) -> bytes:
    """With the byte-order mark that Excel needs to read UTF-8."""
    if any(pa.types.is_nested(column.type) for column in rows.columns):
        raise InputError("Lists of tokens or numbers do not fit in CSV. Name a .jsonl file with --out.")
    columns = [escaped(column) if _is_text(column.type) else column for column in rows.columns]
    writer = csv.writer(stream := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(pc.cast(escaped(pa.array(rows.column_names)), pa.string()).to_pylist())
    writer.writerows(zip(*(column.to_pylist() for column in columns), strict=True))
    return stream.getvalue().encode("utf-8-sig")


def as_json_lines(rows: pa.Table) -> bytes:
    return msgspec.json.Encoder().encode_lines(rows.to_pylist())


def _is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


WRITERS = {"csv": as_csv, "jsonl": as_json_lines}
