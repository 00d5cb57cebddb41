"""Finding a whole number that one file spells in several ways, such as 250 and 250.0.

Between files that is only a matter of the programs that saved them. Within one, they may be different codes.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import Columns, Origin, is_text
from softcount.corpus.columns.labels import EVERY_NUMBER, WHOLE_NUMBER, Label, without_zeros
from softcount.corpus.patterns import matches

ORIGIN = "label's file"  # a role
FILE_NAME: Columns = {ORIGIN: Origin((), "", False)}

Spellings = set[tuple[str, str]]
"""Pairs of a file's name and a label in it that is a whole number."""


@dataclass(frozen=True)
class Twins:
    file: str
    number: str
    spellings: tuple[str, ...]


def as_written(columns: Columns) -> Columns:
    """The columns, with labels that are neither merged nor renamed, and with the name of each row's file."""
    label = columns["label"]
    assert isinstance(label, Label)
    return {**columns, "label": replace(label, distinct=(EVERY_NUMBER,), renamed=()), **FILE_NAME}


def spellings_in(table: pa.Table) -> Spellings:
    """`table` was read `as_written`."""
    labels, files = table["label"].combine_chunks(), table[ORIGIN].combine_chunks()
    if pa.types.is_nested(labels.type):
        labels, files = pc.list_flatten(labels), files.take(pc.list_parent_indices(labels))
    if not (len(labels) and is_text(labels.type)):
        return set()
    coded = pc.dictionary_encode(labels.fill_null(""))
    codes, count = np.asarray(coded.indices), len(coded.dictionary)
    is_number = matches(coded.dictionary, WHOLE_NUMBER)[codes]
    pairs = np.unique((np.asarray(files.indices, np.int64) * count + codes)[is_number])
    names, numbers = files.dictionary.take(pairs // count), coded.dictionary.take(pairs % count)
    return set(zip(names.to_pylist(), numbers.to_pylist(), strict=True))


def twins_among(spellings: Spellings, source: str) -> list[Twins]:
    """Labels that are the names of folders have a file each, so there the whole `source` counts as one."""
    in_folders = any(f"/{label}/" in file or f"={label}/" in file for file, label in spellings)
    pairs = sorted({(source if in_folders else file, label) for file, label in spellings})
    numbers = without_zeros(pa.array([label for _, label in pairs], pa.string())).to_pylist()
    found = defaultdict(list)
    for (file, label), number in zip(pairs, numbers, strict=True):
        found[file, number].append(label)
    return [Twins(file, number, tuple(labels)) for (file, number), labels in found.items() if len(labels) > 1]
