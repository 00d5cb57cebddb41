"""From the files that a job names to matrices: the corpus on the workers, and the rows with labels here."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from softcount.corpus.columns import Columns
from softcount.corpus.corpus import Corpus
from softcount.engine.shards import Shards
from softcount.errors import InputError
from softcount.features.encoder import Encoder
from softcount.models.rows import Examples, Rows, View
from softcount.tasks.classify.features import Featuriser, feature_names, input_columns
from softcount.tasks.classify.labels import Labels, answer_columns, class_ids, read_labels
from softcount.tasks.classify.methods import EARLIER_RUN
from softcount.tasks.classify.model import ClassifierModel, Decider, Opinion
from softcount.tasks.classify.spec import STARTS, Spec
from softcount.tasks.saved import load_model
from softcount.tasks.workspace import Workspace


@dataclass(frozen=True)
class Shard:
    unlabelled: Rows
    others: Rows  # labelled, or with nothing to go on: predicted, but not learned from

    def predict(self, decider: Decider) -> pa.Table:
        """In the order of the input."""
        if not len(self.others):
            return decider.predict(self.unlabelled)
        order = np.argsort(np.concatenate([self.unlabelled.numbers, self.others.numbers]))
        return pa.concat_tables(map(decider.predict, (self.unlabelled, self.others))).take(order)


@dataclass(frozen=True)
class Encoded:
    corpus: Corpus
    inputs: Columns
    labels: Labels
    encoder: Encoder
    view: View  # the features that the job names
    shards: Shards[Shard]
    labelled: Examples

    @property
    def unlabelled(self) -> Shards[Rows]:
        return self.shards.map(_unlabelled)


def encode(job: Spec, workspace: Workspace) -> Encoded:
    earlier, view, inputs = _earlier_run(job), View(feature_names(job)), input_columns(job)
    read = {**earlier.inputs, **inputs} if earlier else inputs
    within = "labelled" not in workspace.sources and not job.classes
    corpus = workspace.corpus({**read, **(answer_columns(job, required=False) if within else {})})
    known = earlier.decider.classes if earlier else [f"class-{number + 1}" for number in range(job.classes or 0)]
    labels = read_labels(job, workspace, corpus, read, known)

    features = Featuriser(job, workspace, corpus, labels.labelled)
    if earlier:
        opinion = Opinion(earlier, labels.classes)
        features.learnt[EARLIER_RUN] = opinion, corpus.read(*earlier.inputs).map(opinion.encode, {})
    encoder, rows = features.encode([*view.names, *features.learnt])
    shards = rows.zip(corpus.read(*["label"] * within)).map(_parted).cache("encode")

    ids = class_ids(labels.labelled, labels.classes)
    labelled = Examples.of(encoder.encode(labels.labelled), ids, len(labels.classes), labels.weights)
    if len(labelled) and not labelled.rows.filled.any():
        raise InputError("No labelled row has anything to learn from: they are all empty. Check --text-column.")
    return Encoded(corpus, inputs, labels, encoder, view, shards, labelled)


def _earlier_run(job: Spec) -> ClassifierModel | None:
    if job.start in STARTS:
        return None
    if not isinstance(model := load_model(job.start).model, ClassifierModel):
        raise InputError(f"--start takes {', '.join(STARTS)} or a run of classify, which {job.start} is not.")
    return model


def _parted(shard: tuple[Rows, pa.Table]) -> Shard:
    rows, table = shard
    wanted = rows.filled & np.asarray(table["label"].is_null()) if "label" in table.column_names else rows.filled
    return Shard(rows.take(wanted), rows.take(np.flatnonzero(~wanted)))


def _unlabelled(shard: Shard) -> Rows:
    return shard.unlabelled
