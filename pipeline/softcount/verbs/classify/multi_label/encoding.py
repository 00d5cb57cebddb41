"""Reading and encoding a multi-label job's rows.

The result is an `Encoded`, so that pairs of words and repeats are dealt with as for single labels. In it, each table's
`label` is a list, and the `targets` of the labelled rows are 1 for every label that a row has.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from softcount.corpus.columns.label_sets import LabelSet
from softcount.features.kinds import EMBEDDING, kind_of
from softcount.features.text.corpus_passages import without_unrelated_passages
from softcount.jobs.workspace import Workspace
from softcount.labels.sets import read_label_sets
from softcount.methods.classification.baseline import WORDS
from softcount.models.rows import View
from softcount.trained.multi_label import presence
from softcount.verbs.classify.spec import Spec
from softcount.verbs.classify.word_pairs import with_corpus_pairs
from softcount.verbs.shared.encoding import Encoded, EncodedCorpus
from softcount.verbs.shared.feature_choice import feature_names, input_columns, refuse_unused_options
from softcount.verbs.shared.featurising import featuriser, outline
from softcount.verbs.shared.labelling import answer_columns, label_column, label_rules
from softcount.verbs.shared.repeats import with_repeats_set_aside


def label_set_column(job: Spec) -> LabelSet:
    names = ("label", "labels") if job.label_column == "label" else (job.label_column,)
    return LabelSet(**vars(replace(label_column(job), names=names)), separator=job.label_separator)


def encode(job: Spec, workspace: Workspace, known: Sequence[str] = ()) -> Encoded:
    """`known` are labels that there will be even if no row has them."""
    names, uses_corpus = feature_names(job), job.method_entry.adds_features
    if uses_corpus and any(kind_of(name).words_beside for name in names):
        names = tuple(dict.fromkeys([WORDS, *names]))
    refuse_unused_options(job, [*names, EMBEDDING] if job.teacher_is_encoder else names)
    answers, within = {**answer_columns(job), "label": label_set_column(job)}, "labelled" not in workspace.sources
    inputs = input_columns(job, names, workspace, answers)
    rules = replace(label_rules(job, workspace), label=label_set_column(job))
    corpus = workspace.corpus(rules.within(inputs) if within else inputs)
    labels = read_label_sets(rules, workspace, corpus, inputs, known)

    workspace.foresee(outline(job, corpus, names, len(labels.classes), labels.labelled))
    features, present = featuriser(job, corpus, workspace, labels), presence(labels.labelled, labels.classes)
    # A row stands once for each of its labels, and having none is one more class.
    rows, classes = np.nonzero(np.column_stack([present, ~present.any(axis=1)]))
    features.analyser = without_unrelated_passages(
        features.analyser, corpus, job.seed, labels.labelled.take(rows), classes
    )
    features.keeps_word_order = True
    encoded = EncodedCorpus.of(features, inputs, View(names))
    encoded = with_repeats_set_aside(encoded, job.seed)
    encoded = with_corpus_pairs(encoded, labels.labelled, len(labels.classes), job.seed, learn=uses_corpus)
    data = encoded.with_labels(labels, present.astype(np.float32))
    data.check_learnable()
    return data
