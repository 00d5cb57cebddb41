"""A job's baseline, and its dev and test rows as the baseline reads them."""

from dataclasses import dataclass, replace
from functools import partial

from softcount.errors import InputError
from softcount.jobs.workspace import Workspace
from softcount.labels.groups import scored_groups
from softcount.labels.labelled import class_ids
from softcount.methods.classification.baseline import baseline
from softcount.methods.classification.problem import Supervised, ViewLearner
from softcount.models.classification.row_scorers import RowScorer
from softcount.models.rows import Examples, Rows
from softcount.verbs.classify.word_pairs import with_labelled_pairs
from softcount.verbs.shared.encoding import Encoded


@dataclass(frozen=True)
class LabelsAlone:
    """Only `auto` and `supervised` make pairs of words for the corpus, but the baseline has them in every job."""

    start: ViewLearner  # the baseline on the features that the corpus has
    learner: ViewLearner  # the baseline itself
    labelled: Examples  # These rows have the features of both.
    dev: Examples | None
    test: Rows | None
    fitted: RowScorer | None  # only if there are dev or test rows for it to score

    @staticmethod
    def of(data: Encoded, workspace: Workspace) -> "LabelsAlone":
        paired, labels = with_labelled_pairs(data), data.labels
        learner = start = baseline(data.view, data.encoder, data.labelled, labels.classes)
        if paired is not data:
            learner = baseline(paired.view, paired.encoder, paired.labelled, labels.classes, spelt_like=start)
        dev, test, fitted = _dev(paired), labels.test and paired.encoder.encode(labels.test), None
        if len(data.labelled) and (dev or test):
            fitted = workspace.stage("baseline", partial(Supervised(learner).fit, paired.labelled))
        return LabelsAlone(start, learner, paired.labelled, dev, test, fitted)


def _dev(data: Encoded) -> Examples | None:
    if not data.labels.dev:
        return None
    truth = class_ids(data.labels.dev, data.labels.classes)
    if not (known := truth >= 0).any():
        raise InputError("None of the labels in --dev is among the labelled rows' classes. Check their spelling.")
    table = data.labels.dev.filter(known)
    dev = Examples.of(data.encoder.encode(table), truth[known], data.labelled.classes)
    return replace(dev, groups=scored_groups(table, dev.rows, data.inputs))
