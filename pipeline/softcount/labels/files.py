"""Reading the labelled, dev and test rows, and settling whether labels such as 250 and 250.0 are one class."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from shlex import join
from typing import NoReturn

import pyarrow as pa

from softcount.corpus.columns.column import Columns, select
from softcount.corpus.columns.labels import WHOLE_NUMBER, Label
from softcount.corpus.columns.spellings import ORIGIN, Twins, as_written, spellings_in, twins_among
from softcount.corpus.corpus import Corpus
from softcount.errors import InputError
from softcount.labels.rules import GivenRows

NAMED_NUMBERS = 10  # in a message


@dataclass(frozen=True)
class LabelFiles:
    column: Label  # how these labels were read, and how the model is to read any others
    tables: dict[str, pa.Table]  # by the option that names the rows. Of `data`, only those with a label


def read_label_files(
    files: GivenRows, corpus: Corpus, options: Mapping[str, Columns], known: Sequence[str], kept: Sequence[str]
) -> LabelFiles:
    """`options` has the columns to read for each option, `labelled` first.

    `known` are classes of an earlier run, and `kept` the labels that the user has said are classes.
    """
    column, written = options["labelled"]["label"], {}
    assert isinstance(column, Label)
    if "label" in corpus.columns:
        rows = corpus.with_columns(as_written(corpus.columns)).read(*options["labelled"], ORIGIN)
        written["data"] = pa.concat_tables(
            rows.gather("labelled", lambda table: table.filter(table["label"].is_valid()))
        )
    for option, columns in options.items():
        if (table := files.rows(option, as_written(columns))) is not None:
            written[option] = table
    twins = [one for option, table in written.items() for one in twins_among(spellings_in(table), files.origin(option))]
    apart, unsettled = _kept_apart(twins, dict(column.renamed), kept)
    if unsettled:
        _refuse(unsettled)
    distinct = apart | {_number(name) for name in known if _number(name) != name}
    column = replace(column, distinct=tuple(sorted(distinct)))
    return LabelFiles(column, {name: _read_by(column, table, files.origin(name)) for name, table in written.items()})


def read_answers(
    read: Callable[[Columns], pa.Table], columns: Columns, origin: str, kept: Sequence[str] = ()
) -> pa.Table:
    """Rows whose labels only serve to score a model, which has settled how labels are read."""
    column = columns.get("label")
    if not isinstance(column, Label):
        return read(columns)
    written = read(as_written(columns))
    twins = twins_among(spellings_in(written), origin)
    apart, unsettled = _kept_apart(twins, dict(column.renamed), [*kept, *column.distinct])
    if unsettled:
        raise InputError(f"{_described(unsettled[0])} Spell each class in one way, and give other classes other names.")
    return _read_by(replace(column, distinct=(*column.distinct, *apart)), written, origin)


def _kept_apart(twins: Sequence[Twins], renamed: dict[str, str], kept: Sequence[str]) -> tuple[set[str], list[Twins]]:
    """The numbers whose spellings are different classes, and the twins of which the user has yet to say."""
    kept_numbers = set(map(_number, kept))
    apart, unsettled = set(), []
    for one in twins:
        if len({renamed.get(label, label) for label in one.spellings}) == 1:
            continue
        if kept_numbers & {"*", one.number} or renamed.keys() >= set(one.spellings):
            apart.add(one.number)
        else:
            unsettled.append(one)
    return apart, unsettled


def _described(twins: Twins) -> str:
    return f"{twins.file} has the labels {' and '.join(map(repr, twins.spellings))}, which spell the same number."


def _refuse(twins: Sequence[Twins]) -> NoReturn:
    labels = list(dict.fromkeys(label for one in twins[:NAMED_NUMBERS] for label in one.spellings))
    keep = _flag("--keep-labels", labels if len(twins) <= NAMED_NUMBERS else ["*"])
    merge = _flag("--rename-labels", [f"{label}={_number(label)}" for label in labels if label != _number(label)])
    raise InputError(
        f"{_described(twins[0])} Give {keep} if they are different classes, "
        f"or {merge}{' and so on' * (len(twins) > NAMED_NUMBERS)} if each number is one class."
    )


def _flag(option: str, values: Sequence[str]) -> str:
    """As it is typed. A value such as -1.0=-1 would be taken for an option if it stood alone."""
    if any(value.startswith("-") for value in values):
        return join(f"{option}={value}" for value in values)
    return join([option, *values])


def _number(label: str) -> str:
    return re.sub(WHOLE_NUMBER, r"\1", label)


def _read_by(column: Label, written: pa.Table, origin: str) -> pa.Table:
    labels = select(written.select(["label"]), {"label": replace(column, names=("label",))}, origin, 0, 0)["label"]
    return written.set_column(written.column_names.index("label"), "label", labels).drop_columns(ORIGIN)
