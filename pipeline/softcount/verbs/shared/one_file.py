"""Results as one file. They are written as Parquet parts as usual, and the client streams those into it in order."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pkgutil import resolve_name

import pyarrow as pa
import pyarrow.parquet as pq

from softcount.corpus.columns.column import ROW
from softcount.corpus.corpus import KEPT, Corpus
from softcount.corpus.files import File, suffix_of
from softcount.corpus.formats import SUFFIXES
from softcount.corpus.formats.tables.escaping import escape_notes
from softcount.engine.watcher import Watcher
from softcount.errors import InputError
from softcount.store.edits import replacing
from softcount.store.outputs import PART
from softcount.store.place import Place
from softcount.store.runs.claim import Claim, claim
from softcount.trained.saved import model_url

WRITERS = {  # "module:function" of (tables, schema, stream), under softcount.corpus.writing
    ".csv": "plain:write_csv",
    ".jsonl": "plain:write_json_lines",
    ".parquet": "plain:write_parquet",
    ".xlsx": "workbook:write_workbook",
}
BATCH_CELLS = 1 << 19  # what the client holds at once. Fewer would make a Parquet file's row groups small


def named_file(path: str | None, conllu: bool) -> Place | None:
    """The one file that --out names, or None if it names a folder."""
    if not path:
        return None
    out = Place.at(path)
    suffix, is_folder = suffix_of(out.name), out.exists() and not out.is_file()
    if is_folder and suffix in WRITERS and suffix != ".parquet":  # Parquet data sets are often folders of that name
        raise InputError(f"{path} is a folder. Remove it, or name another file.")
    if is_folder or suffix not in SUFFIXES or (conllu and suffix not in WRITERS):
        return None
    if conllu:
        raise InputError(f"--conllu writes predictions.conllu in a folder, so --out cannot be {path}.")
    if not out.name.lower().endswith(tuple(WRITERS)):
        raise InputError(f"--out cannot be {path}. Name a {', '.join(WRITERS)} file, or a folder for Parquet parts.")
    return out


@contextmanager
def open_file(
    path: str, run: str, inputs: Sequence[File], overwrite: bool, watcher: Watcher, notes: list[str], title: str
) -> Iterator[Claim]:
    """Claim a hidden folder beside the file. The block writes parts there; if it succeeds, they are joined.

    `notes` is then told of any cells that had to change, and of an edited file that was in the way. `title`
    names the sheet of a workbook.
    """
    out = Place.at(path)
    if out.exists() and _is_input(out, run, inputs):
        raise InputError(f"{path} is among the input, where it would be lost. Name another file, outside DATA.")
    _refuse_to_replace(path, overwrite)
    aside = out.parent / f".{out.name}.softcount"
    with claim(aside, watcher) as claimed:
        yield claimed
        parts = [claimed.scratch / name for name in claimed.scratch.names() if PART.fullmatch(name)]
        with parts[0].open() as stream:
            schema = pq.read_schema(stream)
        write = resolve_name(f"softcount.corpus.writing.{WRITERS[suffix_of(out.name)]}")
        write = partial(write, title=title) if suffix_of(out.name) == ".xlsx" else write
        with replacing(out, notes) as stream:
            changed = write(_batches(parts, claimed.watcher), schema, stream)
            _refuse_to_replace(path, overwrite)  # It may have appeared since the job began.
    notes += escape_notes(changed or 0, out.name)
    aside.remove_empty_folders()  # which a killed attempt had left


def notes_on_place(out: Place, data: Sequence[str]) -> list[str]:
    return [
        f"{out} lies within {folder}, so a later job will read it as part of that corpus. Move it out."
        for folder in data
        if Place.at(folder).holds(out)
    ]


def check_fit(out: Place, corpus: Corpus, carried: Sequence[str]) -> None:
    """Refuse a corpus that a workbook cannot hold, before any time is spent on predicting it."""
    if suffix_of(out.name) == ".xlsx":
        from softcount.corpus.writing.workbook import check_size  # Other formats need not import XlsxWriter.

        check_size(corpus.rows, len(carried))
        corpus.read(*carried).gather("measure", _check_cells)


def _check_cells(rows: pa.Table) -> None:
    from softcount.corpus.writing.workbook import check_cells

    if rows.num_rows:
        names = [name.removeprefix(KEPT) for name in rows.column_names]
        check_cells(rows.rename_columns(names), rows[ROW][0].as_py())


def _is_input(out: Place, run: str, inputs: Sequence[File]) -> bool:
    model = Place.at(model_url(run))
    is_array = model.parent == out.parent and out.name.startswith("model.")
    places = [model, *(file.place for file in inputs)]
    if is_array or out in places:
        return True
    return out.local and any(place.local and os.path.samefile(place.path, out.path) for place in places)


def _refuse_to_replace(path: str, overwrite: bool) -> None:
    if Place.at(path).exists() and not overwrite:
        raise InputError(f"{path} exists. Name another file, or give --overwrite.")


def _batches(parts: Sequence[Place], watcher: Watcher) -> Iterator[pa.Table]:
    for done, part in enumerate(parts, 1):
        with part.open() as stream:
            file = pq.ParquetFile(stream)
            for batch in file.iter_batches(max(BATCH_CELLS // len(file.schema_arrow), 1)):
                yield pa.table(batch)
        watcher.tasks("join", done, len(parts))
