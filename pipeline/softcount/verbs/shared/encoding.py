"""From the files that a job names to matrices: the corpus on the workers, and the rows with labels here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.arrays import Floats
from softcount.corpus.columns.column import Columns
from softcount.corpus.corpus import Corpus
from softcount.engine.shards import Shards
from softcount.errors import InputError
from softcount.features.encoder import Encoder
from softcount.features.featuriser import Featuriser, FittedFeatures
from softcount.features.text.corpus_passages import without_unrelated_passages
from softcount.jobs.options import LabelOptions
from softcount.jobs.workspace import Workspace
from softcount.labels.groups import scored_groups
from softcount.labels.labelled import Labels, class_ids, read_labels
from softcount.models.classification.linear import Linear
from softcount.models.classification.row_scorers import ViewScorer
from softcount.models.rows import Examples, Rows, View
from softcount.models.sequences import Sequences
from softcount.trained.classifier import ClassifierModel, EarlierRunScores
from softcount.trained.saved import load_model
from softcount.verbs.shared.feature_choice import input_columns
from softcount.verbs.shared.featurising import featuriser, outline
from softcount.verbs.shared.labelling import answer_columns, label_rules

VOCABULARY_CELLS = 40_000_000
"""Terms times classes. A model is a table of that size, and a method holds several."""
EARLIER_RUN = "start"
"""The name of the features that hold an earlier run's scores."""


@dataclass(frozen=True)
class Shard:
    unlabelled: Rows
    others: Rows  # labelled, or with nothing to go on: predicted, but not learned from
    repeats: Rows | None = None  # unlabelled too, but set aside since another row stands for them

    @property
    def parts(self) -> list[Rows]:
        """Between them they have each row."""
        return [self.unlabelled, *(rows for rows in (self.others, self.repeats) if rows)]

    def in_order(self, table: pa.Table) -> pa.Table:
        """A table that has the rows of the `parts` end to end, in the order of the input."""
        if len(self.parts) == 1:
            return table
        return table.take(np.argsort(np.concatenate([rows.numbers for rows in self.parts]), kind="stable"))

    def with_repeats(self) -> Rows:
        """All the unlabelled rows, in order."""
        if not self.repeats:
            return self.unlabelled
        rows = Rows.joined([self.unlabelled, self.repeats])
        return rows.take(np.argsort(rows.numbers))


@dataclass(frozen=True)
class EncodedCorpus:
    """It knows no labels, so one serves any number of fits."""

    corpus: Corpus
    inputs: Columns
    encoder: Encoder
    view: View  # the features that the job names
    shards: Shards[Shard]
    glimpse: pa.Table  # a small random sample of the inputs
    word_ids: Shards[Sequences] | None  # each row's words in order, until pairs have been made of them

    @staticmethod
    def of(features: Featuriser, inputs: Columns, view: View, others: Sequence[str] = ()) -> "EncodedCorpus":
        """`others` are features to make besides the view's."""
        corpus, (encoder, rows) = features.corpus, features.encode([*view.names, *others])
        own_labels = corpus.read("label") if "label" in corpus.columns else corpus.read()
        shards = rows.zip(own_labels).map(_parted).cache("encode")
        return EncodedCorpus(corpus, inputs, encoder, view, shards, features.glimpse(inputs), features.word_ids)

    @property
    def unlabelled(self) -> Shards[Rows]:
        return self.shards.map(_unlabelled)

    def with_labels(self, labels: Labels, targets: Floats | None = None) -> "Encoded":
        """Only the labelled rows are encoded. Their `targets` are by default their one class each, with its weight."""
        rows = self.encoder.encode(labels.labelled)
        if targets is None:
            ids = class_ids(labels.labelled, labels.classes)
            targets = Examples.of(rows, ids, len(labels.classes), labels.weights).targets
        labelled = Examples(rows, targets, labels.is_seed, scored_groups(labels.labelled, rows, self.inputs))
        unlabelled = {part.name: getattr(self, part.name) for part in fields(EncodedCorpus)}
        return Encoded(**unlabelled, labels=labels, labelled=labelled)


@dataclass(frozen=True)
class Encoded(EncodedCorpus):
    labels: Labels
    labelled: Examples

    def check_learnable(self) -> None:
        labelled, labels = self.labelled, self.labels
        unknowable = np.setdiff1d(labelled.labels, labelled.labels[labelled.rows.filled])
        if labels.names and labelled.is_seed.all() and len(unknowable):
            raise InputError(
                f"The corpus has none of the words of --class-names for {labels.classes[unknowable[0]]!r}. Describe "
                "the class in its words, or name an encoder with --features embedding:MODEL."
            )
        if len(labelled) and not labelled.rows.filled.any():
            raise InputError("No labelled row has anything to learn from: they are all empty. Check --text-column.")

    def counts(self, unlabelled: int) -> dict[str, Any]:
        """For metrics.json."""
        seeds = self.labels.seed_words
        labelled = len(self.labelled) - seeds
        own = self.corpus.read("label").sum("count", _with_label) if "label" in self.corpus.columns else 0
        empty = self.corpus.rows - unlabelled - own
        names = len(self.labels.names or ())
        rows = {"labelled": labelled, "seed_words": seeds - names, "unlabelled": unlabelled, "empty": empty}
        rows |= {"class_names": names} if names else {}
        return {"rows": rows, "classes": self.labels.classes}


def encode_rows(
    job: LabelOptions,
    workspace: Workspace,
    names: tuple[str, ...],
    earlier: ClassifierModel | None = None,
    unnamed: Sequence[str] = (),
    shown: Columns | None = None,
    derived: Mapping[str, Callable[[Featuriser], FittedFeatures]] | None = None,
    known: Sequence[str] = (),
    other: str | None = None,
    keep_word_order: bool = False,
    check: Callable[[Labels], None] = lambda labels: None,
) -> tuple[EncodedCorpus, Labels]:
    """The labels, and the corpus with the named features, those `derived` from them and an `earlier` model's scores.

    `unnamed` classes are to be found with no labels. The `shown` columns are read too, though nothing learns from them.
    The `known` classes are there even if no row has them. `other` is the label that means no class.
    `check` can refuse the labels before any time is spent on the corpus.
    """
    answers = answer_columns(job, required=False)
    view, inputs = View((*names, *(derived or {}))), input_columns(job, names, workspace, answers)
    if earlier:
        _check_agreement(earlier.inputs, inputs)
    read = {**(shown or {}), **(earlier.inputs if earlier else {}), **inputs}
    within = "labelled" not in workspace.sources and not unnamed
    rules = label_rules(job, workspace)
    corpus = workspace.corpus(rules.within(read) if within else read)
    known = earlier.predictor.classes if earlier else (*unnamed, *known)
    labels = read_labels(rules, workspace, corpus, read, known, other)
    if labels.other in known:
        raise InputError(f"The earlier run learned {labels.other!r} as a class. Train it again with --other.")
    check(labels)

    cap = min(job.max_vocabulary, VOCABULARY_CELLS // len(labels.classes))
    workspace.foresee(outline(replace(job, max_vocabulary=cap), corpus, names, len(labels.classes), labels.labelled))
    features = featuriser(job, corpus, workspace, labels)
    features.term_settings = replace(features.term_settings, cap=cap)
    features.keeps_word_order = keep_word_order
    ids = class_ids(labels.labelled, labels.classes)
    features.analyser = without_unrelated_passages(features.analyser, corpus, job.seed, labels.labelled, ids)
    if earlier:
        step = EarlierRunScores(earlier, labels.classes)
        features.fitted[EARLIER_RUN] = features.applied(step, *earlier.inputs, cache="apply")
    for name, learn in (derived or {}).items():
        features.fitted[name] = learn(features)
    return EncodedCorpus.of(features, inputs, view, [EARLIER_RUN] if earlier else []), labels


def earlier_run(run: str, usage: str) -> ClassifierModel:
    if not isinstance(model := load_model(run).model, ClassifierModel):
        raise InputError(f"{usage} a run of classify with one label to a row, which {run} is not.")
    return model


def earlier_scorer(classes: int) -> ViewScorer:
    """The earlier run's scores, unchanged."""
    return ViewScorer(View((EARLIER_RUN,)), Linear(np.eye(classes), np.zeros(classes)))


def _check_agreement(earlier: Columns, inputs: Columns) -> None:
    """A column is read once, for both models."""
    for role in sorted(earlier.keys() & inputs.keys()):
        theirs, ours = ((type(one), getattr(one, "width", 0)) for one in (earlier[role], inputs[role]))
        if theirs != ours and role != "text":  # a text may come from one column or from several
            raise InputError(
                f"The earlier run took the column {inputs[role].names[0]!r} for another kind of values, or for vectors "
                "of another length. Give it the same data, and the same --categorical-columns."
            )


def _parted(shard: tuple[Rows, pa.Table]) -> Shard:
    rows, table = shard
    wanted = rows.filled & np.asarray(table["label"].is_null()) if "label" in table.column_names else rows.filled
    return Shard(rows.take(wanted), rows.take(np.flatnonzero(~wanted)))


def _with_label(table: pa.Table) -> int:
    return int(len(table) - table["label"].null_count)


def _unlabelled(shard: Shard) -> Rows:
    return shard.unlabelled
