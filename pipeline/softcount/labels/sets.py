"""The labelled, dev and test rows of a multi-label job, in which each table's `label` is a list."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import Columns
from softcount.corpus.columns.label_sets import NO_LABELS
from softcount.corpus.columns.provenance import DENIED
from softcount.corpus.corpus import Corpus
from softcount.errors import InputError
from softcount.labels.files import read_label_files
from softcount.labels.labelled import (
    Labels,
    check_letter_case,
    dev_and_test,
    label_counts,
    learnable,
    option_with_labels,
)
from softcount.labels.rules import GivenRows, LabelRules
from softcount.labels.slips import is_placeholder, refuse_placeholders
from softcount.methods.classification.options import MOST_CLASSES


def read_label_sets(
    rules: LabelRules, files: GivenRows, corpus: Corpus, inputs: Columns, known: Sequence[str]
) -> Labels:
    """`known` are labels that there will be even if no row has them."""
    source = option_with_labels(files)
    scored = rules.scored(inputs)
    options = {"labelled": rules.learned(inputs), "checked": rules.checked(inputs), "dev": scored, "test": scored}
    read = read_label_files(files, corpus, options, rules, known)
    given, answers = read.labelled.rows, read.labelled.answers
    labelled, left_out = learnable(given, inputs)
    counts = label_counts(labelled)
    classes = tuple(sorted({*known, *counts})) if len(labelled) else ()
    is_yes_or_no = len(classes) == 1 and counts.get(classes[0], 0) < len(labelled)
    if not (is_yes_or_no or 2 <= len(classes) <= MOST_CLASSES):
        raise InputError(
            f"{files.origin(source)} has {len(classes):,} different labels, and --multi-label needs from 2 to "
            f"{MOST_CLASSES:,}, or one that some rows lack. Give labelled rows with --labelled, or check "
            "--label-column and --label-separator."
        )
    dev, test = dev_and_test(read, files)
    check_letter_case(rules, classes, [answers.table, dev, test])

    suspects = [] if "*" in rules.kept else [label for label in classes if label in counts and label not in rules.kept]
    unlabelled = corpus.rows - answers.given if rules.in_corpus else 0
    refuse_placeholders(label_counts(given), suspects, unlabelled)
    if rules.in_corpus and not {"*", NO_LABELS} & set(rules.kept):
        _refuse_empty_lists(given.filter(given[DENIED].is_null()), unlabelled)
    notes = [
        f"The label {label!r} is taken as one. If it means that a row is unlabelled, give --missing-labels."
        for label in suspects
        if is_placeholder(label)
    ]
    notes += [*read.notes, *left_out]
    return Labels(classes, labelled, dev, test, read.column, notes=tuple(notes), answers=answers, rules=rules)


def _refuse_empty_lists(given: pa.Table, unlabelled: int) -> None:
    """Refuse a corpus in which an empty list seems to stand for an unlabelled row."""
    empty = int(np.sum(pc.list_value_length(given["label"]).to_numpy() == 0))
    if 2 * empty > len(given) and 10 * unlabelled < empty:
        raise InputError(
            f"{empty:,} of the {len(given) + unlabelled:,} rows have an empty list of labels. Give --missing-labels "
            f"'{NO_LABELS}' if they are unlabelled, or --keep-labels '{NO_LABELS}' if no label applies to them."
        )
