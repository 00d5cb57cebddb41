"""The finished model's decisions on labelled rows that it did not learn from, those of no class among them."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from softcount.arrays import Bools, Floats
from softcount.evaluation.calibration import Calibration
from softcount.labels.groups import identities, is_all_text, scored_groups
from softcount.labels.labelled import class_ids
from softcount.methods.classification.class_mix import MixEstimate
from softcount.methods.classification.cross_validation import HeldOut, scored_rows
from softcount.models.probability import answered
from softcount.trained.classifier import Predictor, ScoredRows
from softcount.verbs.classify.decisions.outsiders import Outsiders
from softcount.verbs.classify.spec import Spec
from softcount.verbs.shared.encoding import Encoded


@dataclass(frozen=True)
class HeldOutMarks:
    marks: ScoredRows
    weights: Floats  # (rows,) under which they are like the corpus
    source: str  # "dev", "check_rows" or "cross_validation", as in metrics.json
    has_outsiders: bool  # whether any of them has no class


def marks_on_dev(predictor: Predictor, data: Encoded, outsiders: Outsiders | None) -> HeldOutMarks:
    """Dev rows count as they come, except that a copy of a labelled row counts for nothing."""
    dev = data.labels.dev
    assert dev is not None
    rows = data.encoder.only(predictor.scorer.names).encode(dev)
    posteriors, best = predictor.posteriors(rows)
    decided = predictor.decisions(posteriors, best, outsiders.of_dev if outsiders else None)
    names = list(dict.fromkeys([*predictor.labels, *sorted(pc.unique(dev["label"]).to_pylist())]))
    marks = ScoredRows.of(decided, class_ids(dev, names), names, scored_groups(dev, rows, data.inputs))
    copies: Bools = np.zeros(len(dev), bool)
    if is_all_text(data.inputs):
        copies = np.asarray(pc.is_in(identities(dev, data.inputs), identities(data.labels.labelled, data.inputs)))
    return HeldOutMarks(marks, 1.0 - copies, "dev", bool((marks.truth >= len(predictor.classes)).any()))


def marks_by_folds(
    predictor: Predictor,
    data: Encoded,
    outsiders: Outsiders | None,
    held_out: HeldOut,
    calibration: Calibration,
    mix: MixEstimate | None,
    job: Spec,
) -> HeldOutMarks:
    """The model got its `calibration` after the `held_out` rows were scored.

    A row that is held out stands for its repeats too, and so has the weight of them all.
    """
    scored = scored_rows(data.labelled, job.folds, job.seed)
    evidence = data.labelled.sample_weights[scored]
    held_out, scored = held_out.weighed(evidence), scored[evidence > 0]
    truth, best, weights = held_out.labels, held_out.predicted, held_out.weights(mix.for_scoring if mix else None)
    posteriors = calibration.probabilities(np.where(answered(held_out.scores)[:, None], held_out.scores, 0))
    weights, groups = weights * data.labelled.copies[scored], data.labelled.group_numbers[scored]
    chances = outsiders.of_labelled[scored] if outsiders else None
    if outsiders and chances is not None and (table := data.labels.outsiders):
        # The classifier never learns from these, so they are all held out.
        rows = data.encoder.only(predictor.scorer.names).encode(table)
        theirs, their_best = predictor.posteriors(rows)
        their_groups = scored_groups(table, rows, data.inputs)
        groups = np.append(groups, groups.max() + 1 + (np.arange(len(table)) if their_groups is None else their_groups))
        each = weights.sum() * outsiders.share / (1 - outsiders.share) / len(table)
        truth, best = np.append(truth, np.full(len(table), len(predictor.classes))), np.append(best, their_best)
        posteriors, chances = np.vstack([posteriors, theirs]), np.append(chances, outsiders.of_labelled_outsiders)
        weights = np.append(weights, np.full(len(table), each))
    marks = ScoredRows.of(predictor.decisions(posteriors, best, chances), truth, list(predictor.labels), groups)
    return HeldOutMarks(marks, weights, "cross_validation", bool(data.labels.outsiders))
