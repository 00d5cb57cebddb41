"""fastText's lines, in which a word that starts with `__label__` is a label and the rest is the text."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import Columns, name_of
from softcount.corpus.files import File
from softcount.corpus.formats.text.lines import line_batches
from softcount.errors import InputError
from softcount.models.sequences import offsets_of

PREFIX = "__label__"
QUOTED = f'"{PREFIX}'
SPACE = "\t-\r\x1c- \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"  # Arrow's \s is ASCII alone.
LABEL = rf"(^|[{SPACE}]){PREFIX}[^{SPACE}]+"
COMMENTS = r"(?s) __comment__.*"  # doccano's, after the text


def is_fasttext(lines: Sequence[str]) -> bool:
    filled = [line for line in lines if line.strip()]
    labelled = [line for line in filled if re.search(LABEL, line)]
    return any(line.startswith((PREFIX, QUOTED)) for line in filled) or 2 * len(labelled) > len(filled)


def read_fasttext(file: File, columns: Columns) -> Iterator[pa.Table]:
    """A row's labels are a list, as a line may have several. A line with none is unlabelled."""
    for lines in _unquoted(file):
        lines = pc.replace_substring_regex(lines, COMMENTS, "")
        words = pc.utf8_split_whitespace(lines)
        is_label = pc.starts_with(words.values, PREFIX)
        offsets = offsets_of(is_label.to_numpy(zero_copy_only=False))[words.offsets.to_numpy()]
        labels = pc.utf8_slice_codeunits(words.values.filter(is_label), len(PREFIX))
        unlabelled = pa.array(offsets[1:] == offsets[:-1])
        yield pa.table(
            {
                name_of(columns, "text"): pc.utf8_trim_whitespace(pc.replace_substring_regex(lines, LABEL, "")),
                name_of(columns, "label"): pa.LargeListArray.from_arrays(offsets, labels, mask=unlabelled),
            }
        )


def _unquoted(file: File) -> Iterator[pa.Array]:
    """doccano saves the lines as a CSV file of one column, and so quotes any that has a comma, a quote or a break."""
    batches = (lines for _, lines in line_batches(file))
    for lines in batches:
        if not pc.any(pc.starts_with(lines, QUOTED)).as_py():
            yield lines
            continue
        rest = (line.rstrip(" ") + "\n" for batch in chain([lines], batches) for line in batch.to_pylist())
        records = csv.reader(rest, delimiter="\x1f", strict=True)
        try:
            while rows := list(islice(records, len(lines))):
                yield pa.array(map("".join, rows), pa.large_string())
        except csv.Error as error:
            raise InputError(f"{file}: a line is in quotes, but a quote is not closed ({error}).") from None
