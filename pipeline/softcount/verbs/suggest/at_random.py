"""`suggest --random`: check rows alone, with no guess that could sway whoever labels them."""

from dataclasses import replace

from softcount.jobs.options import LabelOptions
from softcount.labels.picking import pick
from softcount.report.summary import Summary
from softcount.trained.model import Model
from softcount.trained.multi_label import MultiLabelModel
from softcount.verbs.shared.feature_choice import feature_names, input_columns
from softcount.verbs.shared.labelling import answer_columns
from softcount.verbs.suggest.pool import Supply
from softcount.verbs.suggest.reopening import Reopened
from softcount.verbs.suggest.sheet import blank_answers, sheet
from softcount.verbs.suggest.spec import Spec
from softcount.verbs.suggest.summary import LIST_NOTE, written
from softcount.verbs.tag.spec import Spec as TagSpec


def suggest_at_random(job: Spec, model: Model | None, run: Reopened) -> Summary:
    training = run.training
    assert not isinstance(training, TagSpec)
    if model:
        inputs, answers = model.inputs, model.answers
    else:
        assert isinstance(training, LabelOptions)
        answers = answer_columns(training, required=False)
        inputs = input_columns(training, feature_names(training), run.picking, answers)
    supply = Supply.of(run, inputs, answers, job.seed)
    picks = pick(supply.offer(table := supply.pool()), job.count, job.seed)
    filled = sheet(table, picks, blank_answers(training, len(picks.rows)), training.id_column, inputs)
    summary = written(job, run, supply, picks, filled, f"Fill in `{training.label_column}`")
    notes = [LIST_NOTE] if isinstance(model, MultiLabelModel) else []
    if len(filled):
        notes.append("To count the classes with these rows, give the file to count as --checked.")
    return replace(summary, notes=[*summary.notes, *notes])
