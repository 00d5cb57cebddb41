"""What a model makes of the rows that might be labelled next, whether it gives a row one label or several."""

from dataclasses import dataclass

import msgspec
import numpy as np
import pyarrow as pa

from softcount.arrays import Bools, Floats
from softcount.models.rows import Rows
from softcount.trained.classifier import Predictor
from softcount.trained.multi_label import AnyClassifier, LabelSetPredictor, MultiLabelModel


@dataclass(frozen=True)
class Opinions:
    suggested: pa.Array  # as the cell of a label is to be filled in
    probabilities: Floats  # (rows, labels)
    posteriors: Floats  # the same; but with several labels, (rows, 2) for the one decision that is least sure
    confidence: Floats
    answered: Bools  # which rows have anything to go on


def of(model: AnyClassifier, rows: Rows) -> Opinions:
    if isinstance(model, MultiLabelModel):
        return _of_label_sets(model.predictor, rows)
    return _of_classes(model.predictor, rows)


def _of_classes(predictor: Predictor, rows: Rows) -> Opinions:
    decided = predictor.decide(rows)
    suggested = pa.array(predictor.labels).take(decided.probabilities.argmax(axis=1))
    # Where no class is an answer too, a row that surely has none is not an uncertain one.
    confidence = decided.confidence if predictor.other is None else decided.probabilities.max(axis=1)
    return Opinions(suggested, decided.probabilities, decided.probabilities, confidence, decided.predicted >= 0)


def _of_label_sets(predictor: LabelSetPredictor, rows: Rows) -> Opinions:
    """A suggestion is a list in JSON, which is read back whatever the separator is, and can say that none applies."""
    probabilities, given, filled = predictor.decide(rows)
    least_sure = np.where(given, probabilities, 1 - probabilities).min(axis=1).astype(np.float64)
    lists = predictor.predict(rows)["prediction"].to_pylist()
    suggested = pa.array(map(msgspec.json.encode, lists), pa.string())
    return Opinions(suggested, probabilities, np.column_stack([least_sure, 1 - least_sure]), least_sure, filled)
