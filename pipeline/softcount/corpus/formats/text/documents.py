"""A document to a file. Its path is its id, and the folder that it is in is its label."""

import re
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import groupby
from statistics import median

import pyarrow as pa

from softcount.corpus.columns.column import LONGEST_ROW, TOO_LONG, Columns, name_of
from softcount.corpus.files import File, open_archive
from softcount.corpus.formats.text.lines import misencoded
from softcount.errors import InputError

FOLDERS = "text in folders"
"""The format of text files in several subfolders, until it is settled whether a file or a line is a row."""

TEXT_SUFFIXES = (".txt", ".text", ".md", ".html", ".htm", ".eml", "")
USUAL_BYTES, LARGEST_BYTES = 64 << 10, 1 << 20  # larger files may as well be shards with a row to a line
SHARD_NAME = re.compile(r"(part|shard|chunk|wiki)[-_]?\d", re.IGNORECASE)
BATCH_FILES, BATCH_BYTES = 2000, 8 << 20


@dataclass(frozen=True, kw_only=True)
class DocumentBatch(File):
    """Several documents that are read as one file of rows, since a task for each would cost more than reading it."""

    documents: tuple[File, ...]

    def __str__(self) -> str:
        return f"the documents from {self.documents[0]} on"


def settled(files: list[File], sentences: bool) -> list[File]:
    """Text in folders is read as documents, or as lines by a verb whose rows are `sentences`."""
    unsettled = [file for file in files if file.format == FOLDERS]
    if unsettled and not sentences and (doubt := _doubt(unsettled, files)):
        folder = unsettled[0].inner.partition("/")[0]
        raise InputError(
            f"{folder} has text files in several folders, but {doubt}. Give --format {folder}=documents if each "
            f"file is a row, labelled by the folder that it is in, or --format {folder}=lines if each line is."
        )
    format = "text" if sentences else "documents"
    return [replace(file, format=format) if file.format == FOLDERS else file for file in files]


def batched(files: list[File]) -> list[File]:
    """The files, with each run of neighbouring documents made into batches."""
    result: list[File] = []
    for (format, _), run in groupby(files, lambda file: (file.format, file.member and file.place)):
        if format == "documents":
            result += _batches(list(run))
        else:
            result += run
    return result


def read_documents(batch: File, columns: Columns) -> Iterator[pa.Table]:
    assert isinstance(batch, DocumentBatch)
    texts = []
    with open_archive(batch.documents[0]) if batch.member else nullcontext() as archive:
        for file in batch.documents:
            try:
                with file.open_text(archive) as stream:
                    texts.append(stream.read(LONGEST_ROW + 1).encode())
            except UnicodeError:
                raise InputError(f"{file}: {misencoded(file)}") from None
            if len(texts[-1]) > LONGEST_ROW:
                raise InputError(f"{file} is {TOO_LONG}")
    paths = [file.inner or file.name for file in batch.documents]
    labels = [path.split("/")[-2].rpartition("=")[2] if path.count("/") > 1 else None for path in paths]
    yield pa.table(
        {
            "id": pa.array(paths, pa.large_string()),
            name_of(columns, "text"): pa.array(texts, pa.large_binary()).cast(pa.large_string()),
            name_of(columns, "label"): pa.array(labels, pa.large_string()),
        }
    )


def _doubt(files: Sequence[File], every_file: Sequence[File]) -> str | None:
    """Why these may not be a folder for each class with a document to a file."""
    roots = {file.inner.partition("/")[0] for file in files}
    if any(file.format != FOLDERS and file.inner.partition("/")[0] in roots for file in every_file):
        return "it has files of other formats too"
    if any(file.inner.count("/") != 2 for file in files):
        return "not all of them are one folder down"
    if len({file.inner.rpartition("/")[0] for file in files}) == len(files):
        return "only one in each"
    if median(file.size for file in files) > USUAL_BYTES or max(file.size for file in files) > LARGEST_BYTES:
        return "they are large"
    if all(SHARD_NAME.match(file.name) for file in files):
        return "they are named like the parts of one corpus"
    return None


def _batches(files: list[File]) -> Iterator[DocumentBatch]:
    start, size = 0, 0
    for stop, file in enumerate(files, 1):
        size += file.size
        if stop == len(files) or stop - start == BATCH_FILES or size >= BATCH_BYTES:
            first = files[start]
            yield DocumentBatch(
                first.place, size, first.version, first.member, format="documents", documents=tuple(files[start:stop])
            )
            start, size = stop, 0
