"""Reading and encoding a multi-label job's rows.

The result is an `Encoded`, so that pairs of words and repeats are dealt with as for single labels. In it, each table's
`label` is a list, and the `targets` of the labelled rows are 1 for every label that a row has.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import Columns
from softcount.corpus.columns.label_sets import NO_LABELS, LabelSet
from softcount.corpus.corpus import Corpus
from softcount.errors import InputError
from softcount.features.kinds import EMBEDDING, kind_of
from softcount.jobs.workspace import Workspace
from softcount.labels.files import read_label_files
from softcount.labels.labelled import (
    Labels,
    dev_and_test,
    label_counts,
    with_labels,
)
from softcount.labels.slips import is_placeholder, refuse_case_twins, refuse_placeholders
from softcount.methods.classification.baseline import WORDS
from softcount.methods.classification.options import MOST_CLASSES
from softcount.models.rows import View
from softcount.trained.multi_label import labels_in, presence
from softcount.verbs.classify.spec import Spec
from softcount.verbs.classify.word_pairs import with_corpus_pairs
from softcount.verbs.shared.encoding import Encoded, EncodedCorpus
from softcount.verbs.shared.feature_choice import feature_names, input_columns, refuse_unused_options
from softcount.verbs.shared.featurising import featuriser, outline
from softcount.verbs.shared.labelling import answer_columns, label_column, label_rules
from softcount.verbs.shared.repeats import with_repeats_set_aside


def label_set_columns(job: Spec, required: bool = True) -> Columns:
    names = ("label", "labels") if job.label_column == "label" else (job.label_column,)
    single = replace(label_column(job, required), names=names)
    column = LabelSet(**vars(single), separator=job.label_separator)
    return {**answer_columns(job, required), "label": column}


def encode(job: Spec, workspace: Workspace, known: Sequence[str] = ()) -> Encoded:
    """`known` are labels that there will be even if no row has them."""
    names, uses_corpus = feature_names(job), job.method_entry.adds_features
    if uses_corpus and any(kind_of(name).words_beside for name in names):
        names = tuple(dict.fromkeys([WORDS, *names]))
    refuse_unused_options(job, [*names, EMBEDDING] if job.teacher_is_encoder else names)
    answers, within = label_set_columns(job, required=False), "labelled" not in workspace.sources
    inputs = input_columns(job, names, workspace, answers)
    corpus = workspace.corpus({**inputs, **(answers if within else {})})
    labels = _read_labels(job, workspace, corpus, inputs, known)

    workspace.foresee(outline(job, corpus, names, len(labels.classes), labels.labelled))
    encoded = EncodedCorpus.of(featuriser(job, corpus, workspace, labels), inputs, View(names))
    encoded = with_repeats_set_aside(encoded, job.seed)
    encoded = with_corpus_pairs(encoded, labels.labelled, len(labels.classes), job.seed, learn=uses_corpus)
    encoded = replace(encoded, shards=encoded.shards.cache("pair"))
    data = encoded.with_labels(labels, presence(labels.labelled, labels.classes).astype(np.float32))
    data.check_learnable()
    return data


def _read_labels(job: Spec, workspace: Workspace, corpus: Corpus, inputs: Columns, known: Sequence[str]) -> Labels:
    columns, within = {**inputs, **label_set_columns(job)}, "label" in corpus.columns
    source, scored = "data" if within else "labelled", {**inputs, "label": columns["label"]}
    options = {"labelled": columns, "dev": scored, "test": scored}
    files = read_label_files(workspace, corpus, options, known, job.keep_labels)
    read, origin = files.tables[source], workspace.origin(source)
    given = with_labels(read)
    labelled = given.filter(pc.greater(given["weight"], 0))
    classes = tuple(sorted({*known, *labels_in(labelled)})) if len(labelled) else ()
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise InputError(
            f"{origin} has {len(classes):,} different labels, and --multi-label needs from 2 to {MOST_CLASSES:,}. "
            "Give labelled rows with --labelled, or check --label-column and --label-separator."
        )
    dev, test = dev_and_test(files, workspace)
    if not job.label_case:
        refuse_case_twins([*classes, *(label for table in (dev, test) if table for label in labels_in(table))])

    suspects = [] if "*" in job.keep_labels else [label for label in classes if label not in job.keep_labels]
    if label_rules(job, workspace).in_corpus:
        _refuse_unlabelled(job, given, suspects, unlabelled=corpus.rows - len(given))
    else:
        refuse_placeholders(label_counts(given), suspects, unlabelled=0)
    notes = [
        f"The label {label!r} is taken as one. If it means that a row is unlabelled, give --missing-labels."
        for label in suspects
        if is_placeholder(label)
    ]
    if blank := len(read) - len(given):
        notes.append(
            f"Left out {blank:,} of the rows in {origin} as unlabelled. If no label applies to one, write {NO_LABELS}."
        )
    return Labels(classes, labelled, dev, test, files.column, weightless=len(given) - len(labelled), notes=tuple(notes))


def _refuse_unlabelled(job: Spec, given: pa.Table, suspects: list[str], unlabelled: int) -> None:
    """Refuse a corpus in which an empty list, or a label such as -1, seems to stand for an unlabelled row."""
    refuse_placeholders(label_counts(given), suspects, unlabelled)
    empty = int(np.sum(pc.list_value_length(given["label"]).to_numpy() == 0))
    if 2 * empty > len(given) and 10 * unlabelled < empty and not {"*", NO_LABELS} & set(job.keep_labels):
        raise InputError(
            f"{empty:,} of the {len(given) + unlabelled:,} rows have an empty list of labels. Give --missing-labels "
            f"'{NO_LABELS}' if they are unlabelled, or --keep-labels '{NO_LABELS}' if no label applies to them."
        )
