"""Faults in the labelled and test rows that would make a result look better, or worse, than it is."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Matrix
from softcount.corpus.columns.column import ROW, Columns
from softcount.corpus.columns.measurements import Category
from softcount.errors import some_of
from softcount.features.text.repeats import groups_of_repeats
from softcount.labels.groups import identities
from softcount.labels.labelled import Labels, label_counts
from softcount.metrics.words import sample_bias

NAMED_COLUMNS, NAMED_WORDS = 32, 8  # in a note
TELLING_SHARE = 0.02  # of the test rows. Fewer near copies hardly move the score, and most real sets have some
CLEAR_BIAS = 1.1  # times the largest divergence of any random sample
BIAS_ROWS = 500  # the most labelled rows that are compared with the corpus, which bounds the time


@dataclass(frozen=True)
class Finding:
    metrics: dict[str, Any] = field(default_factory=dict)
    note: str = ""
    serious: bool = False  # whether it belongs with the answer itself
    detail: str = ""  # for the report alone


def categories(inputs: Columns) -> Finding:
    """List the categorical columns, so that dates, or numbers with units, are not taken for categories unnoticed."""
    names = [column.names[0] for column in inputs.values() if isinstance(column, Category)]
    note = f"Taken as categories: {some_of(list(map(repr, names)), NAMED_COLUMNS)}."
    return Finding({"categorical_columns": names}, note) if names else Finding()


def leaked(labels: Labels, inputs: Columns, right: Bools | None = None) -> Finding:
    """Find the test rows that repeat a labelled or dev row. `right` says which ones the model gets right."""
    test = identities(labels.test, inputs)
    learned = pa.concat_arrays(
        [identities(table, inputs) for table in (labels.labelled, labels.outsiders, labels.dev) if table is not None]
    )
    copied = np.asarray(pc.and_(pc.is_in(test, learned), pc.not_equal(test, "")))
    groups = groups_of_repeats(pa.concat_arrays([learned, test]))
    seen = copied | np.isin(groups[len(learned) :], groups[: len(learned)])
    if not seen.any():
        return Finding({"test_rows_also_labelled": 0})
    rest = None
    if seen.all():
        effect = "so the score says nothing of new rows"
    elif right is None:
        effect = "which flatters the score"
    else:
        rest = float(right[~seen].mean())
        effect = f"and accuracy on the others is {rest:.1%}"
    if copied[seen].all():
        among = f"{'is' if seen.sum() == 1 else 'are'} among the labelled rows too"
    elif seen.sum() == 1:
        among = "is a near copy of a labelled row"
    else:
        among = "are copies or near copies of labelled rows"
    note = f"{seen.sum():,} of the test rows {among}, {effect}."
    metrics = {"test_rows_also_labelled": int(seen.sum()), "accuracy_on_other_rows": rest}
    return Finding(metrics, note, serious=bool(copied.any() or seen.mean() >= TELLING_SHARE))


def conflicts(labels: Labels, inputs: Columns) -> Finding:
    """Find the texts that two labelled rows give different labels."""
    table = labels.labelled.filter(~labels.is_seed)
    texts = identities(table, inputs)
    _, first, group = np.unique(pc.dictionary_encode(texts).indices, return_index=True, return_inverse=True)
    differing = pc.and_(pc.not_equal(table["label"], table["label"].take(first[group])), pc.not_equal(texts, ""))
    rivals = np.flatnonzero(differing)
    disputed, first_rivals = np.unique(group[rivals], return_index=True)
    numbers = table[ROW].to_numpy() + 1
    pairs = list(map("{} and {}".format, numbers[first[disputed]], numbers[rivals[first_rivals]]))
    note = f"The same text has different labels in labelled rows {some_of(pairs)}."
    return Finding({"texts_with_conflicting_labels": len(disputed)}, note if pairs else "")


def unseen_labels(labels: Labels, test: pa.Table) -> Finding:
    counts = label_counts(test)
    unseen = sorted(counts.keys() - {*labels.classes, labels.other})
    note = (
        f"{sum(map(counts.__getitem__, unseen)):,} test rows count as wrong because no labelled row has their label: "
        f"{some_of(list(map(repr, unseen)))}."
    )
    return Finding({"unseen_test_labels": unseen}, note if unseen else "", serious=True)


def bias(labelled: Matrix, unlabelled: Matrix, terms: pa.Array, seed: int) -> Finding:
    """Find whether the labelled rows' words differ from the corpus's by more than those of random rows do."""
    size = min(BIAS_ROWS, unlabelled.shape[0] // 2)
    labelled = labelled[np.random.default_rng(seed).permutation(labelled.shape[0])[:size]]
    if not labelled.nnz:
        return Finding()
    found = sample_bias(labelled, unlabelled, seed)
    words, clear = terms.take(found.terms[:NAMED_WORDS]).to_pylist(), found.divergence > CLEAR_BIAS * found.random.max()
    metrics = {"kl": found.divergence, "random_kl": float(found.random.mean()), "clear": bool(clear), "words": words}
    detail = (
        f"The KL divergence of the labelled rows' words from the corpus's is {found.divergence:.2f} bits, against "
        f"{found.random.mean():.2f} for as many random rows."
    )
    note = f"The labelled rows' words differ from the corpus's. Most in excess: {', '.join(words)}."
    return Finding({"sample_bias": metrics}, note if clear and words else "", detail=detail)
