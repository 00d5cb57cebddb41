"""From a job's options to what is read: files and carried columns."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from softcount.corpus.columns.column import Column, Columns, Identifier, Text, text_of
from softcount.corpus.corpus import KEPT, input_name
from softcount.corpus.files import File, suffix_of
from softcount.corpus.formats import READERS, SUFFIXES
from softcount.corpus.listing import list_files
from softcount.errors import InputError, nearest
from softcount.jobs.options import CarryingJob, Job, ReadingOptions, TokenOptions
from softcount.jobs.values import paths
from softcount.option import PerFile
from softcount.store.place import Place


def files(
    patterns: Sequence[str], job: ReadingOptions | None = None, tell: Callable[[str], object] = lambda note: None
) -> list[File]:
    """`tell` is given a note if the folders, globs or archives also hold files that are not read."""
    if not patterns:
        raise InputError("No DATA is named. Put the corpus straight after the verb, before any option.")
    listing = list_files(patterns, partial(_described, job=job or ReadingOptions()))
    if listing.note:
        tell(listing.note)
    return listing.files


def _described(file: File, job: ReadingOptions) -> File:
    encoding, header, sheet = (_stated(value, file) for value in (job.encoding, job.header, job.sheet))
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Usual ones are utf-8, cp1252 and utf-16.") from None
    header_names = tuple(header.split(",")) if header else ()
    return replace(file, format=_format(file, job), encoding=encoding, header=header_names, sheet=sheet)


def _format(file: File, job: ReadingOptions) -> str | None:
    """The file's format. A --format for a folder, or for all of several inputs, does not override a known suffix."""
    stated = _stated(job.format, file)
    if isinstance(job.format, dict):
        for_this_file = _stated(job.format, replace(file, inner="")) is not None
    else:
        inputs = paths(job, "data").values()
        for_this_file = not file.inner and sum(map(len, inputs)) == 1
    if not stated or (file.format not in ("text", None) and not for_this_file):
        return file.format
    name = stated.lower().lstrip(".")
    if name in READERS:
        return name
    if f".{name}" not in SUFFIXES:
        raise InputError(f"--format cannot be {stated!r}.{nearest(name, list(READERS))}")
    return "lines" if SUFFIXES[f".{name}"] == "text" else SUFFIXES[f".{name}"]


def _stated(value: PerFile, file: File) -> str | None:
    """The value that a per-file option has for this file, if any.

    In FILE=VALUE, FILE is a glob or the end of a path. It is matched against the file, and then against the folders
    or the archive through which the file was named.
    """
    if not isinstance(value, dict):
        return value
    own = PurePath(file.place.location, file.member)
    folders = own.parents[: max(file.inner.count("/"), file.member.count("/") + 1 if file.member else 0)]
    for path in (own, *folders):
        for name, stated in value.items():
            if name in (path.name, file.place.url) or (PurePath(name).parts and path.match(name)):
                return stated
    return None


def output_folder(job: Job) -> Place:
    if not (out := getattr(job, "out", None)):
        raise InputError("Name the folder to write with --out.")
    folder = Place.at(out)
    if SUFFIXES.get(suffix_of(folder.name)) in ("csv", "tsv", "json", "workbook") and not folder.exists():
        raise InputError(
            f"--out must name a folder, and {out} is named like a file. "
            "For one file of predictions, use `softcount predict RUN DATA --out FILE`."
        )
    for given in paths(job, "data", "file", "run").values():
        for path in given:
            if folder.holds(Place.at(path)):
                raise InputError(f"The input {path} lies within --out, where it could be lost. Name another folder.")
    return folder


def carried(job: CarryingJob) -> Columns:
    """The columns that go from the input to the output untouched."""
    named = job.id_column != "id"
    kept = {
        KEPT + input_name(name, ["id"]): Column((name,), "--keep-columns")
        for name in job.keep_columns
        if named or name != "id"
    }
    return {KEPT + "id": Identifier((job.id_column,), "--id-column", required=named)} | kept


def text_column(job: TokenOptions) -> Text:
    return Text(("text", "tokens"), "--text-column") if job.text_column == "text" else text_of(job.text_column)
