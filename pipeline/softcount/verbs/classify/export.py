"""Confident pseudo-labels, as labelled rows for training another model."""

import numpy as np
import pyarrow as pa

from softcount.corpus.columns.column import ROW, Columns, as_in_files
from softcount.corpus.corpus import KEPT, beside
from softcount.jobs.sources import carried
from softcount.methods.classification.pseudo_labels import PseudoLabels
from softcount.methods.classification.wrappers.wrapper import WrapperOutcome
from softcount.methods.rounds import Outcome
from softcount.models.classification.row_scorers import RowScorer
from softcount.store.parts import write_parts
from softcount.store.place import Place
from softcount.trained.classifier import Predictor
from softcount.verbs.classify.spec import Spec
from softcount.verbs.shared.encoding import Encoded, Shard


def export(job: Spec, data: Encoded, predictor: Predictor, outcome: Outcome[RowScorer], folder: Place) -> None:
    """Write the rows whose confidence reaches --export.

    If a wrapper trained on a row under its final label, `round` and `source` say when, and which learner. For any
    other row they are the last round and the method.
    """
    taken, sources = (
        (outcome.pseudo_labels, outcome.sources) if isinstance(outcome, WrapperOutcome) else (PseudoLabels.none(), ())
    )
    labels = data.shards.map(
        _confident, predictor, job.export or 0, taken, (*sources, job.method), len(outcome.history)
    )
    rows = data.corpus.read(*carried(job), *data.inputs)
    write_parts("export", rows.zip(labels).map(_with_inputs, data.inputs), folder)


def _confident(
    shard: Shard, predictor: Predictor, threshold: float, taken: PseudoLabels, sources: tuple[str, ...], last_round: int
) -> pa.Table:
    rows = shard.with_repeats()
    decided = predictor.decide(rows)
    sure = (decided.confidence >= threshold) & decided.has_class
    numbers, labels, classes = rows.numbers[sure], decided.predicted[sure], len(predictor.classes)
    rounds, source = np.full(len(numbers), last_round), np.full(len(numbers), len(sources) - 1)
    _, ours, theirs = np.intersect1d(numbers * classes + labels, taken.numbers * classes + taken.labels, False, True)
    rounds[ours], source[ours] = taken.rounds[theirs], taken.sources[theirs]
    return pa.table(
        {
            ROW: numbers,
            "label": pa.array(predictor.classes).take(labels),
            "confidence": decided.confidence[sure],
            "round": rounds,
            "source": pa.array(sources).take(source),
        }
    )


def _with_inputs(shard: tuple[pa.Table, pa.Table], inputs: Columns) -> pa.Table:
    rows, labels = shard
    rows = rows.take(np.searchsorted(rows[ROW], labels[ROW]))
    kept = {role.removeprefix(KEPT): rows[role] for role in rows.column_names if role.startswith(KEPT)}
    return beside(kept | as_in_files(rows, inputs), labels.drop_columns(ROW))
