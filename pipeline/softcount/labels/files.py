"""Reading the labelled, dev and test rows, combining their answers, and settling whether 250 and 250.0 differ."""

import re
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from shlex import join
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import ROW, Columns, select, with_column
from softcount.corpus.columns.label_sets import NO_LABELS, LabelSet
from softcount.corpus.columns.labels import WHOLE_NUMBER, Label, spelling
from softcount.corpus.columns.provenance import (
    DENIED,
    DOCCANO,
    ID,
    SOURCE,
    SOURCE_NAMES,
    Denied,
    apart_from,
    provenance,
)
from softcount.corpus.columns.schemas import common_schema, conformed
from softcount.corpus.columns.spellings import FILE_NAME, ORIGIN, Twins, as_written, spellings_in, twins_among
from softcount.corpus.corpus import KEPT, Corpus
from softcount.errors import InputError
from softcount.labels.answers.classes import asks_one_label, combined_classes
from softcount.labels.answers.label_sets import combined_sets
from softcount.labels.answers.lookup import with_inputs
from softcount.labels.answers.matching import Subjects, same_rows
from softcount.labels.answers.table import Combined
from softcount.labels.chosen import read_to_judge
from softcount.labels.rules import GivenRows, LabelRules
from softcount.labels.tags.columns import Tags
from softcount.labels.tags.majority import tags_to_score

NAMED_NUMBERS = 10  # in a message


@dataclass(frozen=True)
class LabelFiles:
    column: Label  # how these labels were read, and how the model is to read any others
    labelled: Combined  # a row for each row that is learned from, and the answers that were given about it
    tables: dict[str, pa.Table]  # of the other options, such as `dev`
    notes: tuple[str, ...]


def read_label_files(
    files: GivenRows, corpus: Corpus, options: Mapping[str, Columns], rules: LabelRules, known: Sequence[str]
) -> LabelFiles:
    """`options` has the columns to read for each option, `labelled` first. `known` are classes of an earlier run.

    The corpus's own labels, and then those of every option that has a weight, are one table of answers to learn from.
    """
    column, tables = _read_alike(files, corpus, options, rules.kept, known)
    shown = inputs_among(options["labelled"], rules.carried)
    inputs, notes = {role: one for role, one in shown.items() if one.required and not role.startswith(KEPT)}, []
    for name in [name for name in tables if ID in tables[name].column_names]:
        tables[name], unknown = with_inputs(tables[name], list(inputs), corpus, files.origin(name))
        if unknown:
            notes.append(f"Left out {unknown:,} of the rows in {files.origin(name)}: no row of DATA has their ids.")
    learned = {name: tables.pop(name) for name in list(tables) if "weight" in tables[name].column_names}
    if not learned:
        learned = {"labelled": _no_answers(corpus, options["labelled"], shown)}
    corpus_rows = corpus.rows if "data" in learned else 0
    table = end_to_end(list(learned.values()), corpus_rows)
    if not isinstance(column, LabelSet):
        column = replace(column, yes_or_no=asks_one_label(table))
    combined = _combined(table, inputs, column, list(rules.carried), corpus_rows)
    _check_source_column(table, options["labelled"])
    blank = len(table) - combined.answers.given + combined.rows["label"].null_count
    origins = ", ".join(files.origin(name) for name, rows in learned.items() if len(rows))
    notes += combined.answers.notes() + _blank_notes(blank, column, origins)
    if blank and (standing := _blanks_of_labelled_rows(table, inputs)):
        notes.append(
            f"An empty cell takes no label away, so {standing:,} of those keep the label that they have elsewhere. "
            "To be rid of a label, delete it where it was given."
        )
    tables = {name: _to_score(one, inputs, column) if ID in one.column_names else one for name, one in tables.items()}
    return LabelFiles(column, combined, tables, tuple(notes))


def _read_alike(
    files: GivenRows, corpus: Corpus, options: Mapping[str, Columns], kept: Sequence[str], known: Sequence[str]
) -> tuple[Label, dict[str, pa.Table]]:
    """Each option's rows, with all their labels spelt in one way. Of `data`, only those with an answer."""
    column, written = options["labelled"]["label"], {}
    assert isinstance(column, Label)
    if "label" in corpus.columns:
        rows = corpus.with_columns(as_written(corpus.columns)).read(*options["labelled"], ORIGIN)
        written["data"] = pa.concat_tables(rows.gather("labelled", _answered))
    for option, columns in options.items():
        if option in files.sources and "weight" not in columns:
            written[option] = read_to_judge(partial(files.rows, option), as_written(columns), files.origin(option))
        elif (table := files.rows(option, as_written(columns))) is not None:
            written[option] = table
    twins = [one for option, table in written.items() for one in twins_among(spellings_in(table), files.origin(option))]
    apart, unsettled = _kept_apart(twins, dict(column.renamed), kept)
    if unsettled:
        _refuse(unsettled)
    distinct = apart | {_number(name) for name in known if _number(name) != name}
    column = replace(column, distinct=tuple(sorted(distinct)))
    return column, {name: _read_by(column, table, files.origin(name)) for name, table in written.items()}


def _no_answers(corpus: Corpus, columns: Columns, inputs: Columns) -> pa.Table:
    """Seed words will join this table, so its inputs have the corpus's types."""
    table = select(pa.table({}), {**columns, **FILE_NAME}, "", 0, 0)
    return pa.schema(
        [(corpus.schema if role in inputs else table.schema).field(role) for role in table.column_names]
    ).empty_table()


def end_to_end(tables: Sequence[pa.Table], first_rows: int = 0) -> pa.Table:
    """One table, with its rows numbered throughout. If the first is part of a corpus, that has `first_rows`."""
    if len(tables) == 1:
        return tables[0]
    schema, parts, start = common_schema((table.schema for table in tables), [ID]), [], 0
    for table in tables:
        numbered = with_column(table, ROW, pc.add(table[ROW], start))
        parts.append(conformed(numbered, schema, "The labelled rows"))
        start = max(first_rows, start + (pc.max(table[ROW]).as_py() or 0) + 1)
    return pa.concat_tables(parts)


def _check_source_column(table: pa.Table, columns: Columns) -> None:
    """A misspelt name would turn every annotator's answer into a correction of the one before."""
    names = columns[SOURCE].names
    if len(table) and not set(names) <= set(SOURCE_NAMES) and table[SOURCE].null_count == len(table):
        raise InputError(f"No labelled row has anything in a column {names[0]!r}. Check --source-column.")


def inputs_among(columns: Columns, carried: Container[str] = ()) -> Columns:
    """The columns that say what a row is, and not what was said of it."""
    said = ("label", "weight", DENIED, *provenance())
    return {role: column for role, column in columns.items() if role not in said and role not in carried}


def read_answers(
    read: Callable[[Columns], pa.Table],
    columns: Columns,
    origin: str,
    kept: Sequence[str] = (),
    carried: Sequence[str] = (),
) -> pa.Table:
    """Rows whose labels only serve to score a model, which has settled how labels are read.

    The `carried` columns are neither labels nor a model's inputs.
    """
    if isinstance(columns.get("tags"), Tags) and "heads" not in columns:  # Votes would not make a tree.
        return tags_to_score(read({**columns, **apart_from(provenance(), columns), **FILE_NAME}))
    column = columns.get("label")
    if not isinstance(column, Label):
        return read(columns)
    written = read(as_written({**columns, DENIED: Denied.beside(column), **apart_from(provenance(), columns)}))
    twins = twins_among(spellings_in(written), origin)
    apart, unsettled = _kept_apart(twins, dict(column.renamed), [*kept, *column.distinct])
    if unsettled:
        raise InputError(f"{_described(unsettled[0])} Spell each class in one way, and give other classes other names.")
    column = replace(column, distinct=(*column.distinct, *apart))
    return _to_score(_read_by(column, written, origin), inputs_among(columns, carried), column, carried)


def _answered(table: pa.Table) -> pa.Table:
    return table.filter(pc.or_(table["label"].is_valid(), table[DENIED].is_valid()))


def _combined(
    table: pa.Table, inputs: Columns, column: Label, carried: Sequence[str] = (), corpus_rows: int = 0
) -> Combined:
    if isinstance(column, LabelSet):
        return combined_sets(table, inputs, carried, corpus_rows)
    return combined_classes(table, inputs, column.yes_or_no, carried, corpus_rows)


def _to_score(table: pa.Table, inputs: Columns, column: Label, carried: Sequence[str] = ()) -> pa.Table:
    """Rows that judge a model count as they come, unless they are several sources' votes or answers of yes or no."""
    is_partial = len(pc.list_flatten(table[DENIED])) > 0
    if is_partial or table[SOURCE].null_count < len(table) or pc.any(table[DOCCANO]).as_py():
        combined = _combined(table, inputs, column, carried)
        if is_partial or combined.answers.are_shared:
            return combined.rows
    return table.drop_columns(DENIED)


def _blanks_of_labelled_rows(table: pa.Table, inputs: Columns) -> int:
    """How many answers with an empty label are about a row that is learned from all the same."""
    is_blank = np.asarray(pc.and_(table["label"].is_null(), table[DENIED].is_null()))
    if is_blank.all() or not is_blank.any():
        return 0
    rows = same_rows(with_column(table, ID, spelling(table[ID].combine_chunks())), Subjects.of(table, inputs, 0)).rows
    return int(np.isin(rows[is_blank], rows[np.asarray(table["label"].is_valid())]).sum())


def _blank_notes(blank: int, column: Label, origin: str) -> list[str]:
    if not blank:
        return []
    if isinstance(column, LabelSet):
        advice = f"If no label applies to one, write {NO_LABELS}."
        return [f"Left out {blank:,} of the rows in {origin} as unlabelled. {advice}"]
    return [f"Left out {blank:,} of the rows in {origin}: the label is empty or rejected."]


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
    return with_column(written, "label", labels)
