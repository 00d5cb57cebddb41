"""From a job's options to what is read: files and carried columns."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from softcount.corpus.columns import Column, Columns, Identifier, Text
from softcount.corpus.corpus import KEPT, input_name
from softcount.corpus.files import File, find_files
from softcount.corpus.formats import READERS
from softcount.errors import InputError
from softcount.store.place import Place
from softcount.tasks.jobs import paths
from softcount.tasks.options import PerFile, Reading, Tokenising, Writing


def files(patterns: Sequence[str], job: Reading | None = None) -> list[File]:
    if not patterns:
        raise InputError("No DATA is named. Put the corpus straight after the verb, before any option.")
    return [_described(file, job) if job else file for file in find_files(patterns, READERS)]


def _described(file: File, job: Reading) -> File:
    encoding, header, sheet = (_stated(value, file) for value in (job.encoding, job.header, job.sheet))
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Usual ones are utf-8, cp1252 and utf-16.") from None
    return replace(file, encoding=encoding, header=tuple(header.split(",")) if header else (), sheet=sheet)


def _stated(value: PerFile, file: File) -> str | None:
    """FILE is the end of a file's path, or a glob that matches it."""
    if not isinstance(value, dict):
        return value
    path = PurePath(file.place.url)
    return next((one for name, one in value.items() if name and (name == path.name or path.match(name))), None)


def output_folder(job: Writing) -> Place:
    if not job.out:
        raise InputError("Name the folder to write with --out.")
    folder = Place.at(job.out)
    for given in paths(job, "data", "file", "run").values():
        for path in given:
            if folder.holds(Place.at(path)):
                raise InputError(f"The input {path} lies within --out, where it could be lost. Name another folder.")
    return folder


def carried(job: Writing) -> Columns:
    """The columns that go from the input to the output untouched."""
    named = job.id_column != "id"
    kept = {
        KEPT + input_name(name, ["id"]): Column((name,), "--keep-columns")
        for name in job.keep_columns
        if named or name != "id"
    }
    return {KEPT + "id": Identifier((job.id_column,), "--id-column", required=named)} | kept


def text_column(job: Tokenising) -> Text:
    return Text(("text", "tokens") if job.text_column == "text" else (job.text_column,), "--text-column")
