"""Reading --class-names: the classes that there are, each with a text that says what it is about."""

import re
from dataclasses import replace

import pyarrow as pa

from softcount.corpus.columns.column import ROW, Columns, Text, spelt_out
from softcount.corpus.columns.labels import Label
from softcount.errors import InputError


def class_name_columns(label: Label) -> Columns:
    """`label` is the job's column of labels, whose renaming and case apply here too."""
    return {
        "label": replace(
            label, names=tuple(dict.fromkeys(["label", *label.names])), option="a header that says `label`"
        ),
        "description": Text(("description",), "--class-names", required=False),
    }


def class_texts(table: pa.Table, origin: str) -> pa.Table:
    """A `label` and a `text` for each row of the file. The text is the label's words, and then any description."""
    table = table.filter(table["label"].is_valid())
    if not len(table):
        raise InputError(f"{origin} names no class. Put one in each row of its `label` column.")
    texts = [
        ": ".join(part for part in (in_words(name), (description or "").strip()) if part)
        for name, description in zip(
            table["label"].to_pylist(), spelt_out(table["description"]).to_pylist(), strict=True
        )
    ]
    return pa.table({ROW: table[ROW], "label": table["label"], "text": pa.array(texts, pa.large_string())})


def in_words(label: str) -> str:
    """`card_arrival` and `cardArrival` as two words. A number or one Latin letter is a code, and gives no text."""
    if re.fullmatch(r"[\W\d_]*|[A-Za-z]", label):
        return ""
    return " ".join(re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", label).split())


def refuse_bare_codes(names: pa.Table, taught: set[str], origin: str) -> None:
    """A class must have labelled rows, seed words, or a name or description that says something."""
    described = {row["label"] for row in names.to_pylist() if row["text"]}
    if bare := sorted(set(names["label"].to_pylist()) - described - taught):
        raise InputError(
            f"In {origin}, the label {bare[0]!r} is only a code, and no labelled row has it. "
            "Say what the class is about in a `description` column."
        )
