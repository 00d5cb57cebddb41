"""Which features a job names, and which columns they are made from."""

from collections.abc import Sequence

from softcount.corpus.columns import Column, Columns, Text
from softcount.corpus.corpus import KEPT
from softcount.corpus.inspection import other_names, table_columns, vector_column
from softcount.corpus.measurements import Vector
from softcount.errors import InputError, nearest
from softcount.store.place import Place
from softcount.tasks.features import COLUMN, EMBEDDING, KINDS, RUN, TABLE, VECTOR, earlier_model
from softcount.tasks.options import Featuring, refuse_unused
from softcount.tasks.sources import carried, text_column
from softcount.tasks.workspace import Workspace

OF_WORDS = ("words", "lsa", COLUMN)
USED_BY = {  # options that only some kinds of features have a use for
    "dimensions": ("lsa",),
    "ngrams": OF_WORDS,
    **dict.fromkeys(("tokeniser", "lowercase", "stop_words"), (*OF_WORDS, "characters")),
    **dict.fromkeys(
        ("weighting", "normalise", "max_vocabulary", "min_rows", "max_share"), (*OF_WORDS, "characters", RUN)
    ),
}


def feature_names(job: Featuring, usual: str = "words", views: Sequence[str] = ()) -> tuple[str, ...]:
    """What the model sees: the `usual` features, if none are named. A view of no known kind is a column."""
    measured = [kind for kind, given in ((VECTOR, job.vector_column), (TABLE, job.feature_columns)) if given]
    kinds = KINDS.keys() - {VECTOR, TABLE} | {*measured}
    names = [view if view.partition(":")[0] in kinds else f"{COLUMN}:{view}" for view in views]
    for name in job.features:
        kind, _, argument = name.partition(":")
        if name == RUN or (kind not in kinds and Place.at(name).exists()):
            raise InputError(f"Name a saved run as in --features run:{'RUN' if name == RUN else name}.")
        if kind not in kinds:
            raise InputError(f"--features cannot be {name!r}.{nearest(name, sorted(kinds))}")
        if kind == EMBEDDING and not argument:
            raise InputError("Name the embedding model, as in --features embedding:Xenova/all-MiniLM-L6-v2.")
    if names and (unseen := [kind for kind in measured if kind not in names]):
        raise InputError(f"Neither view sees the {unseen[0]}. Name it as one, as in --views words {unseen[0]}.")
    return tuple(dict.fromkeys(names or [*job.features, *measured] or [usual]))


def refuse_unused_options(job: Featuring, names: Sequence[str]) -> None:
    """`names` are all of the features that will be made, with any that the method adds."""
    refuse_unused(job, USED_BY, "features", [name.partition(":")[0] for name in names])


def input_columns(job: Featuring, names: Sequence[str], workspace: Workspace, answers: Columns) -> Columns:
    """The columns that these features are made from. Those of the `answers` can never be among them."""
    columns: dict[str, Column] = {}
    for name in sorted(names, key=lambda name: name == TABLE):  # last, since it may take all that are left
        kind, _, argument = name.partition(":")
        if kind == VECTOR:
            columns[VECTOR] = vector_column(workspace.data, Vector((str(job.vector_column),), "--vector-column"))
        elif kind == RUN:
            inputs = earlier_model(argument).inputs
            columns |= {role: text_column(job) if role == "text" else column for role, column in inputs.items()}
        elif kind == TABLE:
            columns |= _table_columns(job, workspace, answers, columns)
        else:
            columns |= {name: Text((argument,), "--views")} if kind == COLUMN else {"text": text_column(job)}
    for column in columns.values():
        _refuse_labels(column.names[:1], column.option, answers)
    return columns


def _refuse_labels(names: Sequence[str], option: str, answers: Columns) -> None:
    if answers["label"].find(names):
        raise InputError(f"{option} names the labels, which are what is to be predicted. Leave them out.")


def _table_columns(job: Featuring, workspace: Workspace, answers: Columns, read: Columns) -> Columns:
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
