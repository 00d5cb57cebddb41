"""From a job's options to how its labels are read."""

from softcount.corpus.columns.column import Columns
from softcount.corpus.columns.labels import Label
from softcount.corpus.columns.measurements import Weight
from softcount.corpus.columns.provenance import provenance
from softcount.jobs.options import LabelOptions
from softcount.jobs.workspace import Workspace
from softcount.labels.chosen import CHOSEN_COLUMN
from softcount.labels.rules import LabelRules


def label_rules(job: LabelOptions, workspace: Workspace) -> LabelRules:
    return LabelRules(
        label=label_column(job),
        weight=_weight_column(job),
        provenance=provenance(job.id_column, job.source_column, finds_rows=True),
        carried=CHOSEN_COLUMN,
        kept=job.keep_labels,
        case_is_stated=bool(job.label_case),
        in_corpus="labelled" not in workspace.sources or bool(job.labelled and job.labelled == job.data),
        offers_class_names=hasattr(job, "class_names"),
    )


def answer_columns(job: LabelOptions, required: bool = True) -> Columns:
    return {"label": label_column(job, required), "weight": _weight_column(job)}


def label_column(job: LabelOptions, required: bool = True) -> Label:
    return Label(
        (job.label_column,),
        "--label-column",
        required,
        lowercase=job.label_case == "fold",
        missing=job.missing_labels,
        renamed=tuple((job.rename_labels or {}).items()),
    )


def _weight_column(job: LabelOptions) -> Weight:
    names = (job.weight_column,) if job.weight_column else ()
    return Weight(names, "--weight-column", bool(names), job.decimal_mark)
