"""`suggest` for a classifier: typical rows of which it is unsure, or the likeliest rows of one class."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from softcount.arrays import Floats, Ints
from softcount.corpus.formats.tables.escaping import SUGGESTION
from softcount.errors import InputError, nearest
from softcount.evaluation.audit import audit
from softcount.features.kinds import TUNED
from softcount.jobs.options import LabelOptions
from softcount.labels.chosen import Chosen, Reason
from softcount.labels.groups import scored_groups
from softcount.labels.labelled import class_ids
from softcount.labels.picking import Aim, pick
from softcount.methods.classification.active import least_sure, likeliest, points_of, worth_labelling
from softcount.methods.classification.baseline import baseline
from softcount.models.rows import Examples, Rows, View
from softcount.report.summary import Summary, Table
from softcount.trained import opinions
from softcount.trained.classifier import ClassifierModel
from softcount.trained.multi_label import AnyClassifier, MultiLabelModel
from softcount.trained.opinions import Opinions
from softcount.verbs.shared.doubts import doubts_table
from softcount.verbs.shared.labelling import answer_columns
from softcount.verbs.suggest.pool import Supply
from softcount.verbs.suggest.reopening import Reopened
from softcount.verbs.suggest.sheet import blank_answers, sheet
from softcount.verbs.suggest.spec import Spec
from softcount.verbs.suggest.summary import LIST_NOTE, written

LEAST_DOUBT = 0.01  # the chance of being wrong, below which a label is not worth a second look


def suggest_rows(job: Spec, model: AnyClassifier, run: Reopened) -> Summary:
    training = run.trained.job
    assert isinstance(training, LabelOptions)
    sought = None if job.find is None else _class_number(job.find, model)
    supply = Supply.of(run, model.inputs, {**answer_columns(training), **model.answers}, job.seed)
    table, rows = supply.encoded_pool(model.encoder)
    # A multi-label run has its doubtful labels in its report.
    doubts = _doubtful_labels(supply.labelled, rows, model, job.seed) if isinstance(model, ClassifierModel) else []

    extra = table[:0]
    if sought is not None and supply.eligibility.share < 1:
        extra = supply.best_beyond_pool(partial(_probabilities_of, sought, model), job.count)
        table, rows = pa.concat_tables([table, extra]), Rows.joined([rows, model.encoder.encode(extra)])
    found = opinions.of(model, rows)
    if sought is None:
        aim = Aim(Reason.UNSURE, partial(_unsure, job, model, supply.labelled, rows, found))
    else:
        chances = np.where(found.answered, found.probabilities[:, sought], 0)
        aim = Aim(Reason.LIKELY, partial(likeliest, chances), chances)
    picks = pick(supply.offer(table, len(extra)), job.count, job.seed, aim)

    unanswered = ~found.answered[picks.rows]
    guesses = {
        SUGGESTION: found.suggested.take(pa.array(picks.rows, mask=unanswered)),
        "suggested_confidence": pa.array(found.confidence[picks.rows].round(2), mask=unanswered),
    }
    columns = blank_answers(training, len(picks.rows)) | guesses
    filled = sheet(table, picks, columns, training.id_column, model.inputs)
    summary = written(job, run, supply, picks, filled, f"Fill in `{training.label_column}`")
    notes = [LIST_NOTE] if isinstance(model, MultiLabelModel) and len(filled) else []
    return replace(summary, notes=[*summary.notes, *notes], tables=doubts)


def _class_number(name: str, model: AnyClassifier) -> int:
    labels = model.predictor.labels if isinstance(model, ClassifierModel) else model.predictor.classes
    if name not in labels:
        raise InputError(
            f"The run has no class {name!r} to find.{nearest(name, list(labels))} For a new class, first label a few "
            "of its rows, or describe it in --class-names."
        )
    return labels.index(name)


def _probabilities_of(sought: int, model: AnyClassifier, table: pa.Table) -> Floats:
    return model.probabilities(table)[:, sought]


def _unsure(
    job: Spec, model: AnyClassifier, labelled: pa.Table, rows: Rows, found: Opinions, among: Ints, count: int
) -> Ints:
    among = among[found.answered[among]]
    if job.uncertain:
        among = among[least_sure(found.confidence[among], count)]
    # If picks kept away from the check rows, those would have fewer labelled neighbours than other rows, and score low.
    covering = model.encoder.encode(labelled.filter(~Chosen.in_table(labelled).is_check))
    points, known = points_of(rows, covering, _feature_names(model), job.seed)
    return worth_labelling(points, found.posteriors, known, job.seed, among, count)


def _feature_names(model: AnyClassifier) -> tuple[str, ...]:
    """Without a tuned encoder's scores, which agree with every label that it has seen, right or wrong."""
    return tuple(name for name in model.predictor.scorer.names if name != TUNED)


def _doubtful_labels(table: pa.Table, pool: Rows, model: ClassifierModel, seed: int) -> list[Table]:
    """List the labelled rows whose label the other rows contradict most, as one table or none."""
    classes = model.predictor.classes
    table = table.filter(class_ids(table, classes) >= 0)
    if not len(table):
        return []
    rows = model.encoder.encode(table)
    labelled = Examples.of(rows, class_ids(table, classes), len(classes))
    labelled = replace(labelled, groups=scored_groups(table, rows, model.inputs))
    learner = baseline(View(_feature_names(model)), model.encoder, labelled, classes)
    found = audit(labelled, learner, model.predictor.scorer, pool, seed)
    return doubts_table(found, found.contradicted[found.chances[found.contradicted] >= LEAST_DOUBT], table, model)
