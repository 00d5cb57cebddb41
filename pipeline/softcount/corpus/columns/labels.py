"""The column of labels, as people and annotation tools write it."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools
from softcount.corpus.columns.choices import chosen_labels, holds_objects
from softcount.corpus.columns.column import BadRow, Column, companion, is_text, only_where, plain, strings

# How a list or tuple of one label, or of none, is saved in CSV.
ONE_IN_A_LIST = r"""^[\[(]\s*(?:'([^']*)'|"([^"]*)"|(-?\d+\.?\d*)|nan|None|null)?(?:\s*\]|,\))$"""
WHOLE_NUMBER = r"^(-?[0-9]+)(?:\.0+|,00?)?$"
EVERY_NUMBER = "*"
ANNOTATION = "annotation_id"  # In Label Studio's CSV and JSON-MIN, only a row that somebody has answered has one.


@dataclass(frozen=True)
class Label(Column):
    """A string, or null for an unlabelled row. 1, "1", 1.0, " 1 " and [1] are one label, unless 1 is `distinct`."""

    lowercase: bool = False
    missing: tuple[str, ...] = ()  # labels that mean no label
    renamed: tuple[tuple[str, str], ...] = ()  # pairs of a spelling and the label that it stands for
    distinct: tuple[str, ...] = ()  # whole numbers whose spellings, such as 250 and 250.0, are different labels
    yes_or_no: bool = False  # whether the answers accept or reject one label X, so that the classes are X and `not X`
    companions = ("answer", ANNOTATION)

    def cells(self, raw: pa.Table, name: str) -> pa.Array:
        """Null where the file itself says that there is no label: -1 in a `ClassLabel`, or a rejected row."""
        values = plain(raw[name])
        if pa.types.is_signed_integer(values.type) and _is_class_label(raw.schema, name):
            values = pc.if_else(pc.less(values, 0), None, values)
        return without_rejected(chosen_labels(values) if holds_objects(values) else values, raw, name)

    def convert(self, values: pa.Array) -> pa.Array:
        labels = self.spelt(_only_items(values) if pa.types.is_nested(values.type) else values)
        if pc.any(pc.is_in(pc.utf8_slice_codeunits(labels, 0, 1), pa.array(["[", "("], labels.type))).as_py():
            labels = self.spelt(pc.replace_substring_regex(labels, ONE_IN_A_LIST, r"\1\2\3"))
        if self.missing:
            missing = spelling(pa.array(self.missing), self.lowercase)
            labels = pc.if_else(pc.is_in(without_zeros(labels), missing), None, labels)
        if self.renamed:
            old, new = (self.spelt(pa.array(side)) for side in zip(*self.renamed, strict=True))
            places = pc.index_in(labels, old)
            labels = pc.if_else(places.is_valid(), new.take(places), labels)
        return labels

    def spelt(self, values: pa.Array) -> pa.Array:
        names = _tidied(values, self.lowercase)
        if EVERY_NUMBER in self.distinct:
            return names
        merged = without_zeros(names)
        if not self.distinct:
            return merged
        return pc.if_else(pc.is_in(merged, pa.array(self.distinct, merged.type)), names, merged)


def without_rejected(values: pa.Array, raw: pa.Table, name: str) -> pa.Array:
    """Null for the rows that Prodigy's `answer` column rejects or ignores. A rejected label is a wrong one."""
    if (answers := verdicts(raw, name)) is None:
        return values
    rejected = pc.is_in(answers, pa.array(["reject", "ignore"], answers.type))
    return only_where(~np.asarray(rejected), values)


def verdicts(raw: pa.Table, name: str) -> pa.Array | None:
    """The `answer` column beside the column `name`, if there is one."""
    if (own := companion(raw.column_names, "answer")) in (None, name):
        return None
    answers = plain(raw[own])
    return pc.utf8_lower(pc.utf8_trim_whitespace(answers)) if is_text(answers.type) else None


def annotated(raw: pa.Table) -> Bools | None:
    """Which rows of a flat export of Label Studio have an annotation, though it may be empty. None for other files."""
    if not (own := companion(raw.column_names, ANNOTATION)):
        return None
    return np.asarray(spelling(plain(raw[own])).is_valid())


def spelling(values: pa.Array, lowercase: bool = False) -> pa.Array:
    """Names of classes, tags or categories in one form: no outer spaces, no .0 after a whole number, null for none."""
    return without_zeros(_tidied(values, lowercase))


def without_zeros(names: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(names, WHOLE_NUMBER, r"\1")


def _tidied(values: pa.Array, lowercase: bool) -> pa.Array:
    if pa.types.is_floating(values.type):
        values = _in_full(pc.if_else(pc.is_nan(values), None, values))
    names = pc.utf8_normalize(pc.utf8_trim_whitespace(pc.utf8_trim(strings(values), " \u200b\ufeff")), "NFC")
    return pc.if_else(pc.equal(names, ""), None, pc.utf8_lower(names) if lowercase else names)


def _only_items(lists: pa.Array) -> pa.Array:
    lengths = pc.fill_null(pc.list_value_length(lists), 0).to_numpy()
    if (lengths > 1).any():
        row = int(np.argmax(lengths > 1))
        raise BadRow(
            row,
            f"there are several labels, {str(lists[row].as_py())[:80]}, and a row can have only one. "
            "If all of them apply, give --multi-label to classify. If they are the answers of several annotators, give "
            "each a row of its own, and name its annotator in a `source` column.",
        )
    return pc.list_flatten(lists).take(pa.array(np.cumsum(lengths) - 1, mask=lengths == 0))


def _is_class_label(schema: pa.Schema, name: str) -> bool:
    """Whether Hugging Face's metadata says that the column numbers its classes from 0, with -1 for none."""
    return hugging_face_feature(schema, name).get("_type") == "ClassLabel"


def hugging_face_feature(schema: pa.Schema, name: str) -> dict[str, Any]:
    """What the metadata says of a column. Old versions describe a column of lists by a list of one feature."""
    features = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
    feature = features.get(name) or {}
    return {"feature": feature[0]} if isinstance(feature, list) else feature


def _in_full(floats: pa.Array) -> pa.Array:
    """Arrow would write a long whole number, such as a product's code, with an exponent."""
    wide = floats.cast(pa.float64())
    whole = pc.and_(pc.equal(wide, pc.floor(wide)), pc.less(pc.abs(wide), 2.0**63))
    return pc.if_else(whole, strings(pc.if_else(whole, wide, 0).cast(pa.int64(), safe=False)), strings(floats))
