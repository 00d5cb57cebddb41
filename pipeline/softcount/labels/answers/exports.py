"""What the tools' exports leave to be inferred: who gave an answer, and in which order."""

from pathlib import PurePath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import ROW, with_column
from softcount.corpus.columns.labels import spelling
from softcount.corpus.columns.provenance import DOCCANO, ID, SERIAL, SOURCE
from softcount.corpus.columns.spellings import ORIGIN
from softcount.labels.answers.matching import codes, firsts, joint


def as_answers(table: pa.Table) -> pa.Table:
    """The rows as they were read, blank ones too, with ids and sources as text, and in the order they were given."""
    for role in (ID, SOURCE):
        table = with_column(table, role, _as_text(table[role].combine_chunks()))
    sources = pc.coalesce(table[SOURCE].combine_chunks(), _names_of_files(table))
    if sources.null_count < len(sources):  # Ann and ann are one source, under the first spelling.
        sources = sources.take(firsts(codes(pc.utf8_lower(pc.utf8_normalize(sources, "NFKC")))))
    return _oldest_first(with_column(table, SOURCE, sources))


def _as_text(values: pa.Array) -> pa.Array:
    is_plain = pa.types.is_integer(values.type) or values.null_count == len(values)
    return values.cast(pa.large_string()) if is_plain else spelling(values)


def _names_of_files(table: pa.Table) -> pa.Array:
    """doccano exports a zip archive, with a file for each annotator that has their name. Null for any other file.

    Outside an archive, a file with only some of an earlier one's rows holds corrections to it.
    """
    files = table[ORIGIN].combine_chunks()
    file, paths = np.asarray(files.indices), files.dictionary.to_pylist()
    archived = np.array([".zip/" in path.lower() for path in paths], bool)
    is_candidate = (np.asarray(table[DOCCANO], bool) | archived[file]) & np.asarray(table[ID].is_valid())
    file_of, ids = file[is_candidate], codes(table[ID].filter(is_candidate).combine_chunks())
    if len(np.unique(ids)) == len(np.unique(joint(ids, file_of))):  # No two files share a row.
        return pa.nulls(len(table), pa.large_string())
    names: list[str | None] = [None] * len(paths)
    listed: list[set[int]] = []
    for number in np.unique(file_of):
        own = set(ids[file_of == number].tolist())
        if archived[number] or not any(own < earlier for earlier in listed):
            names[number] = PurePath(paths[number]).stem
            listed.append(own)
    are_several = len(set(names) - {None}) > 1
    return pa.array(names if are_several else [None] * len(paths), pa.large_string()).take(file)


def _oldest_first(table: pa.Table) -> pa.Table:
    """Label Studio's CSV and JSON-MIN list a task's annotations from the newest, but number them from the oldest."""
    if table[SERIAL].null_count == len(table):
        return table
    serials = pc.utf8_lpad(pc.fill_null(spelling(table[SERIAL].combine_chunks()), ""), 20, "0")
    tasks = joint(codes(table[ID].combine_chunks()), np.asarray(table[ORIGIN].combine_chunks().indices))
    starts = (np.diff(tasks, prepend=-1) != 0) | np.asarray(table[ID].is_null())
    order = np.lexsort((np.asarray(pc.rank(serials)), np.cumsum(starts)))
    return with_column(table.take(order), ROW, table[ROW])
