"""Faults in the labelled and test rows that would make a result look better, or worse, than it is."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Matrix
from softcount.corpus.columns.column import ROW, Columns
from softcount.corpus.columns.measurements import Category
from softcount.metrics.words import sample_bias
from softcount.tasks.labelling.labels import Labels

NAMED = 8  # rows, labels or words in a note
CLEAR_BIAS = 1.1  # times the most that chance gave


@dataclass(frozen=True)
class Finding:
    metrics: dict[str, Any] = field(default_factory=dict)
    note: str = ""
    serious: bool = False  # whether it belongs with the answer itself


def identities(table: pa.Table, inputs: Columns) -> pa.Array:
    """All that a model reads of each row, as one string, without regard to case and outer spaces."""
    space, texts = pa.scalar(" ", pa.large_string()), []
    for column in (table[role].combine_chunks() for role in inputs):
        nested = pa.types.is_nested(column.type)
        text = pc.binary_join(column.cast(pa.large_list(space.type)), space) if nested else column.cast(space.type)
        texts.append(pc.fill_null(text, ""))
    return pc.utf8_lower(pc.utf8_trim_whitespace(pc.binary_join_element_wise(*texts, space)))


def categories(inputs: Columns) -> Finding:
    """So that a column of dates, or of numbers with units, is not taken for categories unnoticed."""
    names = [column.names[0] for column in inputs.values() if isinstance(column, Category)]
    note = f"Taken as categories: {_listed(list(map(repr, names[: 4 * NAMED])), len(names))}."
    return Finding({"categorical_columns": names}, note) if names else Finding()


def leaked(labels: Labels, inputs: Columns, right: Bools) -> Finding:
    """`right` says which test rows the model gets right."""
    test = identities(labels.test, inputs)
    learned = pa.concat_arrays(
        [identities(table, inputs) for table in (labels.labelled, labels.dev) if table is not None]
    )
    seen = np.asarray(pc.and_(pc.is_in(test, learned), pc.not_equal(test, "")))
    if not seen.any():
        return Finding({"test_rows_also_labelled": 0})
    rest = None if seen.all() else float(right[~seen].mean())
    effect = "so the score says nothing of new rows" if rest is None else f"and accuracy on the others is {rest:.1%}"
    note = f"{seen.sum():,} of the test rows are among the labelled rows too, {effect}."
    return Finding({"test_rows_also_labelled": int(seen.sum()), "accuracy_on_other_rows": rest}, note, serious=True)


def conflicts(labels: Labels, inputs: Columns) -> Finding:
    table = labels.labelled.filter(~labels.is_seed)
    texts = identities(table, inputs)
    _, first, group = np.unique(pc.dictionary_encode(texts).indices, return_index=True, return_inverse=True)
    differing = pc.and_(pc.not_equal(table["label"], table["label"].take(first[group])), pc.not_equal(texts, ""))
    disputed = np.unique(group[np.asarray(differing)])
    shown = [" and ".join(map(str, table[ROW].to_numpy()[group == one][:3] + 1)) for one in disputed[:NAMED]]
    note = f"The same text has different labels in labelled rows {_listed(shown, len(disputed), '; ')}."
    return Finding({"texts_with_conflicting_labels": len(disputed)}, note if shown else "")


def unseen_labels(labels: Labels, test: pa.Table) -> Finding:
    counts = {one["values"]: one["counts"] for one in pc.value_counts(test["label"]).to_pylist()}
    unseen = sorted(counts.keys() - set(labels.classes))
    note = (
        f"{sum(map(counts.__getitem__, unseen)):,} test rows count as wrong because no labelled row has their label: "
        f"{_listed(list(map(repr, unseen[:NAMED])), len(unseen))}."
    )
    return Finding({"unseen_test_labels": unseen}, note if unseen else "", serious=True)


def bias(labelled: Matrix, unlabelled: Matrix, terms: pa.Array, seed: int) -> Finding:
    labelled = labelled[
        np.random.default_rng(seed).permutation(labelled.shape[0])[: min(500, unlabelled.shape[0] // 2)]
    ]
    if not labelled.nnz:
        return Finding()
    found = sample_bias(labelled, unlabelled, seed)
    words, clear = terms.take(found.terms[:NAMED]).to_pylist(), found.divergence > CLEAR_BIAS * found.random.max()
    metrics = {"kl": found.divergence, "random_kl": float(found.random.mean()), "clear": bool(clear), "words": words}
    note = (
        f"The labelled rows' words {'differ from' if clear else 'are like'} the corpus's: KL divergence "
        f"{found.divergence:.2f} bits, against {found.random.mean():.2f} for as many random rows."
    )
    return Finding(
        {"sample_bias": metrics}, note + (f" Most in excess: {', '.join(words)}." if clear and words else "")
    )


def _listed(shown: Sequence[str], total: int, separator: str = ", ") -> str:
    return separator.join(shown) + (f", and {total - len(shown):,} more" if total > len(shown) else "")
