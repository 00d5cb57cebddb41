"""The finished model's decisions on labelled rows that it did not learn from, those of no class among them."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from softcount.arrays import Bools, Floats
from softcount.methods.classification.mix_estimate import MixEstimate
from softcount.methods.classification.validation.cross_validation import HeldOut, deal
from softcount.models.probability import answered, softmax
from softcount.tasks.labelling.classifier import Predictor, ScoredRows
from softcount.tasks.labelling.encoding import Encoded
from softcount.tasks.labelling.groups import identities, is_all_text
from softcount.tasks.labelling.labels import class_ids
from softcount.tasks.verbs.classify.decisions.outsiders import Outsiders
from softcount.tasks.verbs.classify.spec import Spec


@dataclass(frozen=True)
class HeldOutMarks:
    marks: ScoredRows
    weights: Floats  # (rows,) under which they are like the corpus
    source: str  # "dev" or "cross_validation", as in metrics.json
    has_outsiders: bool  # whether any of them has no class


def marks_on_dev(predictor: Predictor, data: Encoded, outsiders: Outsiders | None) -> HeldOutMarks:
    """Dev rows count as they come, except that a copy of a labelled row counts for nothing."""
    dev = data.labels.dev
    assert dev is not None
    posteriors, best = predictor.posteriors(data.encoder.only(predictor.scorer.names).encode(dev))
    decided = predictor.decisions(posteriors, best, outsiders.of_dev if outsiders else None)
    names = list(dict.fromkeys([*predictor.labels, *sorted(pc.unique(dev["label"]).to_pylist())]))
    marks = ScoredRows.of(decided, class_ids(dev, names), names)
    copies: Bools = np.zeros(len(dev), bool)
    if is_all_text(data.inputs):
        copies = np.asarray(pc.is_in(identities(dev, data.inputs), identities(data.labels.labelled, data.inputs)))
    return HeldOutMarks(marks, 1.0 - copies, "dev", bool((marks.truth >= len(predictor.classes)).any()))


def marks_by_folds(
    predictor: Predictor,
    data: Encoded,
    outsiders: Outsiders | None,
    held_out: HeldOut,
    sharpness: float,
    mix: MixEstimate | None,
    job: Spec,
) -> HeldOutMarks:
    """`sharpness` is the factor by which the model was calibrated after the `held_out` rows were scored."""
    truth, best, weights = held_out.labels, held_out.predicted, held_out.weights(mix.for_scoring if mix else None)
    posteriors = softmax(np.where(answered(held_out.scores)[:, None], sharpness * held_out.scores, 0))
    chances = None
    if outsiders:
        folds = deal(data.labelled, job.folds, job.seed)
        scored = np.flatnonzero((folds >= 0) & data.labelled.is_first)
        chances = outsiders.of_labelled[scored[np.argsort(folds[scored], kind="stable")][: len(truth)]]
    if outsiders and chances is not None and (table := data.labels.outsiders):
        # The classifier never learns from these, so they are all held out.
        theirs, their_best = predictor.posteriors(data.encoder.only(predictor.scorer.names).encode(table))
        each = weights.sum() * outsiders.share / (1 - outsiders.share) / len(table)
        truth, best = np.append(truth, np.full(len(table), len(predictor.classes))), np.append(best, their_best)
        posteriors, chances = np.vstack([posteriors, theirs]), np.append(chances, outsiders.of_labelled_outsiders)
        weights = np.append(weights, np.full(len(table), each))
    marks = ScoredRows.of(predictor.decisions(posteriors, best, chances), truth, list(predictor.labels))
    return HeldOutMarks(marks, weights, "cross_validation", bool(data.labels.outsiders))
