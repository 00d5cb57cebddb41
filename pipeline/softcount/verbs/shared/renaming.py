"""Applying a saved model to files whose columns have other names than those that it was trained on."""

from dataclasses import replace

from softcount.corpus.columns.column import Column, Columns, JoinedText, text_of
from softcount.errors import InputError, nearest
from softcount.jobs.options import ApplyingJob, TokenOptions
from softcount.option import OneOrMore
from softcount.verbs.table import VERBS


def renamed(columns: Columns, job: ApplyingJob, verb: str) -> Columns:
    """The columns of a model of this verb, under the names that the job gives them."""
    names: dict[str, OneOrMore] = dict(job.columns or {})
    for role in ("text", "label"):
        given = getattr(job, f"{role}_column", None)
        if given and names.setdefault(role, given) != given:
            raise InputError(f"--{role}-column and --columns {role}=NAME name different columns. Give only one.")
    if unknown := names.keys() - columns.keys():
        role = min(unknown)
        raise InputError(f"The model reads no {role!r} column here.{nearest(role, list(columns))}")
    if isinstance(job.text_column, tuple) and not issubclass(VERBS[verb], TokenOptions):
        raise InputError(f"A model of {verb} reads one column, so give one --text-column.")
    return {role: _renamed(column, role, names.get(role)) for role, column in columns.items()}


def _renamed(column: Column, role: str, name: OneOrMore | None) -> Column:
    option = "--text-column" if role == "text" else f"--columns {role}=NAME"
    if name is None:
        return replace(column, option=option)
    if isinstance(name, tuple) or isinstance(column, JoinedText):
        return text_of(name, option)
    return replace(column, names=(name,), option=option)
