"""Rows that were asked about only some of the labels. What nobody was asked is missing data, and not a no."""

from dataclasses import replace

import numpy as np

from softcount.methods.classification.auto.links import with_rest
from softcount.methods.classification.cross_validation import Split
from softcount.models.classification.linear import Logistic
from softcount.models.probability import softmax
from softcount.models.rows import Examples, View

UNASKED = -1.0  # in place of a label's 0 or 1, in the targets of rows that are held out
COST = 100.0  # of the models that fill the gaps. With less, all their answers are near the mean, and dilute real ones


def completed(labelled: Examples, view: View) -> Examples:
    """The rows with each missing answer replaced by its probability, from the rows that were asked about that label."""
    if labelled.as_given is None:
        return labelled
    weights, matrix = labelled.as_given.sum(axis=1, keepdims=True), view.of(labelled.rows)
    present = labelled.as_given[:, :-1] / weights
    for label in np.flatnonzero((present < 0).any(axis=0)):
        asked, column = present[:, label] >= 0, present[:, label]
        if len(np.unique(column[asked] > 0)) < 2:  # With one kind of answer, nothing says which rows are like it.
            column[~asked] = np.sum(column[asked]) / len(column)
            continue
        targets = weights[asked] * np.column_stack([1 - column[asked], column[asked]])
        column[~asked] = softmax(Logistic(COST).fit(matrix[asked], targets).scores(matrix[~asked]))[:, 1]
    return replace(labelled, targets=weights.astype(np.float32) * with_rest(present))


def completed_split(split: Split, view: View) -> Split:
    """Each fold fills its own gaps, or else a held-out answer would reach it through them."""
    return Split(completed(split.training, view), split.held_out.unaided())
