"""Which features a job names, and which columns they are made from."""

from collections.abc import Sequence

from softcount.corpus.columns.column import Column, Columns, Text
from softcount.corpus.columns.measurements import Vector
from softcount.corpus.corpus import KEPT
from softcount.corpus.inspection import other_names, table_columns, vector_column
from softcount.errors import InputError, nearest
from softcount.features.kinds import COLUMN, KINDS, RUN, TABLE, VECTOR
from softcount.jobs.options import FeatureOptions
from softcount.jobs.sources import carried, text_column
from softcount.jobs.workspace import Workspace
from softcount.option import refuse_unused, users_of
from softcount.store.place import Place
from softcount.verbs.shared.featurising import earlier_model


def feature_names(job: FeatureOptions, usual: str = "words", views: Sequence[str] = ()) -> tuple[str, ...]:
    """The names of the features to make, or `usual` if the job names none. A view of unknown kind names a column."""
    measured = [kind for kind, given in ((VECTOR, job.vector_column), (TABLE, job.feature_columns)) if given]
    kinds = KINDS.keys() - {VECTOR, TABLE} | {*measured}
    names = [view if view.partition(":")[0] in kinds else f"{COLUMN}:{view}" for view in views]
    for name in job.features:
        kind, _, argument = name.partition(":")
        if kind not in kinds and Place.at(name).exists():
            raise InputError(f"Name a saved run as in --features run:{name}.")
        if kind not in kinds and "/" in kind:
            raise InputError(f"Name a pretrained encoder as in --features embedding:{name}.")
        if kind not in kinds:
            raise InputError(f"--features cannot be {name!r}.{nearest(name, sorted(kinds))}")
        if KINDS[kind].argument and not argument:
            wanted = f"{kind}:{KINDS[kind].argument}"
            raise InputError(f"Name these features as {wanted}, say --features {kind}:{KINDS[kind].example}.")
    if names and (unseen := [kind for kind in measured if kind not in names]):
        raise InputError(f"Neither view sees the {unseen[0]}. Name it as one, as in --views words {unseen[0]}.")
    return tuple(dict.fromkeys(names or [*job.features, *measured] or [usual]))


def refuse_unused_options(job: FeatureOptions, names: Sequence[str]) -> None:
    """Refuse any option that none of these features use. `names` must include those that the method adds."""
    users = users_of({name: kind.options for name, kind in KINDS.items()})
    refuse_unused(job, users, "features", [name.partition(":")[0] for name in names])


def input_columns(job: FeatureOptions, names: Sequence[str], workspace: Workspace, answers: Columns) -> Columns:
    """The columns that these features are made from. The label column, in `answers`, is refused as one of them."""
    columns: dict[str, Column] = {}
    for name in sorted(names, key=lambda name: name == TABLE):  # the table is last: '*' takes the unused columns
        kind, _, argument = name.partition(":")
        if kind == VECTOR:
            columns[VECTOR] = vector_column(workspace.data, Vector((str(job.vector_column),), "--vector-column"))
        elif kind == RUN:
            inputs = earlier_model(argument).inputs
            columns |= {role: text_column(job) if role == "text" else column for role, column in inputs.items()}
        elif kind == TABLE:
            columns |= _table_columns(job, workspace, answers, columns)
        elif kind == COLUMN:
            columns[name] = Text((argument,), "--views")
        else:
            columns["text"] = text_column(job)
    for column in columns.values():
        _refuse_labels([part.names[0] for part in column.parts()], column.option, answers)
    return columns


def _refuse_labels(names: Sequence[str], option: str, answers: Columns) -> None:
    if answers["label"].find(names):
        raise InputError(f"{option} names the labels, which are what is to be predicted. Leave them out.")


def _table_columns(job: FeatureOptions, workspace: Workspace, answers: Columns, read: Columns) -> Columns:
    names = [name for name in job.feature_columns if name != "*"]
    _refuse_labels(names, "--feature-columns", answers)
    if "*" in job.feature_columns:
        named = {name: Column((name,), "--feature-columns") for name in names}
        names += other_names(workspace.data, {"id": carried(job)[KEPT + "id"], **answers, **read, **named})
    if not names:
        raise InputError(f"{workspace.origin('data')} has no columns besides the id and the label.")
    for name in job.categorical_columns:
        if not Column((name,), "").find(names):
            raise InputError(f"--categorical-columns names {name!r}, which is no feature column.{nearest(name, names)}")
    columns = table_columns(workspace.data, names, job.categorical_columns, job.decimal_mark)
    return {f"{TABLE}:{name}": column for name, column in columns.items()}
