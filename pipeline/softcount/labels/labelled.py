"""The labelled, dev and test rows: reading them, and checking that something can be learned from them."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import partial
from shlex import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Floats, Ints
from softcount.corpus.columns.column import ROW, Columns, Text, spelt_out
from softcount.corpus.columns.labels import Label
from softcount.corpus.corpus import Corpus
from softcount.errors import InputError
from softcount.features.text.vocabulary import positions
from softcount.labels.answers.table import Answers
from softcount.labels.class_names import class_name_columns, class_texts, in_words, refuse_bare_codes
from softcount.labels.files import LabelFiles, read_answers, read_label_files
from softcount.labels.groups import identities, is_all_text
from softcount.labels.rules import GivenRows, LabelRules
from softcount.labels.slips import is_placeholder, refuse_case_twins, refuse_placeholders, refuse_slips
from softcount.methods.classification.options import MOST_CLASSES


@dataclass(frozen=True)
class Labels:
    """Each table has the model's inputs and a `label` with no nulls."""

    classes: tuple[str, ...]
    labelled: pa.Table  # with a `weight` too
    dev: pa.Table | None
    test: pa.Table | None
    column: Label  # how the labels were read, which the model keeps
    seed_words: int = 0  # how many of the last rows of `labelled` are not rows of a file, but words for a class
    notes: tuple[str, ...] = ()  # on how the labels were read
    names: pa.Table | None = None  # the `label` and `text` of --class-names, which are the very last of the seed words
    other: str | None = None  # the label that means no class. It is not among `classes`
    outsiders: pa.Table | None = None  # the labelled rows that have it, which are not among `labelled`
    answers: Answers | None = None  # what each source said of the labelled rows
    rules: LabelRules | None = None  # by which they were read

    @property
    def is_seed(self) -> Bools:
        return np.arange(len(self.labelled)) >= len(self.labelled) - self.seed_words

    @property
    def class_texts(self) -> list[str]:
        """What each class is about: its text in --class-names, or else the words of its label."""
        given = {row["label"]: row["text"] for row in self.names.to_pylist()} if self.names else {}
        return [given.get(name) or in_words(name) for name in self.classes]

    @property
    def weights(self) -> Floats:
        return np.array(self.labelled["weight"])


def read_labels(
    rules: LabelRules,
    files: GivenRows,
    corpus: Corpus,
    inputs: Columns,
    known: Sequence[str] = (),
    other: str | None = None,
) -> Labels:
    """`known` are classes that there will be even if no row has them. `other` is a label that is to be no class."""
    source = option_with_labels(files)
    if rules.label.lowercase and (cased := [name for name in known if name != name.lower()]):
        raise InputError(
            f"The earlier run has the class {cased[0]!r}, which --label-case fold cannot change. "
            f"Spell the labels as it does, say with --rename-labels {quote(f'{cased[0].lower()}={cased[0]}')}."
        )
    scored = rules.scored(inputs)
    words = Text(("words", "word", "text"), "a header that says `words`")
    options = {
        "labelled": rules.learned(inputs),
        "checked": rules.checked(inputs),
        "seed_words": {"text": words, "label": rules.label},
        "class_names": class_name_columns(rules.label),
        "dev": scored,
        "test": scored,
    }
    read = read_label_files(files, corpus, options, rules, known)
    given, answers = with_labels(read.labelled.rows), read.labelled.answers
    labelled, left_out = learnable(given, inputs)
    weightless, real = len(given) - len(labelled), len(labelled)
    if "seed_words" in read.tables:
        seeds = with_labels(read.tables["seed_words"])
        labelled = pa.concat_tables([labelled, _as_rows(seeds, labelled.schema, inputs)])
    names = None
    if "class_names" in read.tables:
        names = class_texts(read.tables["class_names"], files.origin("class_names"))
        refuse_bare_codes(names, {*known, *labelled["label"].to_pylist()}, files.origin("class_names"))
        names = names.filter(pc.not_equal(names["text"], ""))
        labelled = pa.concat_tables([labelled, _as_rows(names, labelled.schema, inputs)])
        known = [*known, *names["label"].to_pylist()]
    dev, test = dev_and_test(read, files)
    classes = tuple(sorted({*known, *pc.unique(labelled["label"]).to_pylist()}))
    if weightless and not classes:
        raise InputError(f"Every labelled row of {files.origin(source)} has a weight of 0. Check --weight-column.")
    _check_classes(classes, files.origin("class_names" if names and not real else source), rules)
    check_letter_case(rules, classes, [answers.table, dev, test])

    counts = label_counts(answers.table)
    kept = {*known, *read.column.convert(pa.array([*rules.kept, other], pa.string())).to_pylist()}
    suspects = [] if "*" in kept else [label for label in counts if label not in kept]
    refuse_placeholders(counts, suspects, corpus.rows - len(given) if rules.in_corpus else 0)
    refuse_slips(counts, suspects)
    for table in (dev, test):
        if table and "*" not in kept:
            refuse_unlabelled_answers(table, {*classes, *kept})
    labels = Labels(
        classes=classes,
        labelled=labelled,
        dev=dev,
        test=test,
        column=read.column,
        seed_words=len(labelled) - real,
        notes=(*_notes(suspects), *read.notes, *left_out),
        names=names,
        answers=answers,
        rules=rules,
    )
    if other is None:
        return labels
    return _without_other(labels, read.column.convert(pa.array([other], pa.string()))[0].as_py())


def option_with_labels(files: GivenRows) -> str:
    """The option that a message about the labelled rows should name."""
    return next((name for name in ("labelled", "checked") if name in files.sources), "data")


def check_letter_case(rules: LabelRules, classes: Sequence[str], tables: Sequence[pa.Table | None]) -> None:
    """Refuse labels that differ only in case, unless the user has said how to read them."""
    if not rules.case_is_stated:
        refuse_case_twins([*classes, *(label for table in tables if table for label in label_counts(table))])


def learnable(given: pa.Table, inputs: Columns) -> tuple[pa.Table, list[str]]:
    """The labelled rows that have some weight and some text, and a note if any lack the text."""
    textless = _without_text(given, inputs)
    notes = [f"Left out {textless.sum():,} of the labelled rows, which have no text."] if textless.any() else []
    return given.filter((np.asarray(given["weight"]) > 0) & ~textless), notes


def _without_text(table: pa.Table, inputs: Columns) -> Bools:
    """Which rows to leave out as blank. They would count towards their class's share, and teach nothing about it."""
    none = np.zeros(len(table), bool)
    if not (len(table) and is_all_text(inputs)):
        return none
    blank = np.asarray(pc.equal(identities(table, inputs), ""))
    return none if blank.all() else blank  # If all are blank, the column is wrong, and that is refused later.


def _without_other(labels: Labels, other: str | None) -> Labels:
    """Take the label that means no class out of the classes, with its rows, its seed words and its name."""
    if other is None:
        raise InputError("--other names a label that is read as no label at all. Leave it out of --missing-labels.")
    classes = tuple(name for name in labels.classes if name != other)
    tables = (labels.labelled, labels.dev, labels.test)
    used = {label for table in tables if table for label in label_counts(table)}
    if other not in used and (twins := sorted(label for label in used if label.casefold() == other.casefold())):
        raise InputError(f"No row has the label {other!r} that --other names. Did you mean {twins[0]!r}?")
    if len(classes) < 2:
        raise InputError(f"Only one class is left beside {other!r}. Leave out --other, to learn it as a second class.")
    is_other = class_ids(labels.labelled, [other]) == 0
    return replace(
        labels,
        classes=classes,
        labelled=labels.labelled.filter(~is_other),
        seed_words=int(np.count_nonzero(labels.is_seed & ~is_other)),
        names=labels.names and labels.names.filter(pc.not_equal(labels.names["label"], other)),
        other=other,
        outsiders=labels.labelled.filter(is_other & ~labels.is_seed),
    )


def refuse_unlabelled_answers(table: pa.Table, classes: Container[str]) -> None:
    """Refuse rows to score on if most have a label such as -1, which is no class and would count as wrong."""
    counts = label_counts(table)
    refuse_placeholders(counts, [label for label in counts if label not in classes], unlabelled=0)


def label_counts(table: pa.Table) -> dict[str, int]:
    """How many rows have each label. A row's `label` may be a list."""
    labels = pc.list_flatten(table["label"]) if pa.types.is_nested(table["label"].type) else table["label"]
    return {one["values"]: one["counts"] for one in pc.value_counts(labels.drop_null()).to_pylist()}


def _notes(suspects: Sequence[str]) -> list[str]:
    return [
        f"The label {label!r} is taken as a class. If it means that a row has no label, give --missing-labels."
        for label in suspects
        if is_placeholder(label)
    ]


def class_ids(table: pa.Table, classes: Sequence[str]) -> Ints:
    """Each row's class, or -1 for a label that is none of them."""
    return positions(table["label"], pa.array(classes, pa.large_string())).astype(np.int64)


def with_labels(table: pa.Table) -> pa.Table:
    return table.filter(pc.is_valid(table["label"]))


def scorable(table: pa.Table, origin: str = "The data") -> pa.Table:
    """The rows that have a label, of which there must be some."""
    if not (table := with_labels(table)).num_rows:
        raise InputError(f"{origin} has no labelled rows to score. Fill in its labels, or check --label-column.")
    return table


def rows_to_score(option: str, files: GivenRows, columns: Columns) -> pa.Table | None:
    """The labelled rows of `dev` or `test`, or None if that option is not given."""
    if option not in files.sources:
        return None
    origin = files.origin(option)
    return scorable(read_answers(partial(files.rows, option), columns, origin), origin)


def dev_and_test(read: LabelFiles, files: GivenRows) -> list[pa.Table | None]:
    tables = read.tables
    return [scorable(tables[name], files.origin(name)) if name in tables else None for name in ("dev", "test")]


def _as_rows(seeds: pa.Table, schema: pa.Schema, inputs: Columns) -> pa.Table:
    """Seed words or class names, as labelled rows that have their `text` in every column."""
    if not is_all_text(inputs):
        raise InputError("Seed words and class names need a model that reads only text.")
    texts = spelt_out(seeds["text"])
    cells = {ROW: seeds[ROW], "label": seeds["label"], "weight": np.ones(len(seeds))}
    for role in inputs:
        cells[role] = pc.utf8_split_whitespace(texts) if pa.types.is_nested(schema.field(role).type) else texts
    blanks = {field.name: pa.nulls(len(seeds), field.type) for field in schema}
    return pa.table(blanks | cells).cast(schema)


def _check_classes(classes: Sequence[str], origin: str, rules: LabelRules) -> None:
    if not classes:
        raise InputError(
            f"{origin} has no labelled rows. Give some with --labelled, or name their column with --label-column "
            f"(it is now {rules.label.names[0]!r})."
            + (" With no labels at all, list the classes with --class-names." if rules.offers_class_names else "")
        )
    if len(classes) == 1:
        raise InputError(f"{origin} has a single class, {classes[0]!r}. Label some rows of at least one more.")
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"{origin} has {len(classes):,} different labels, and the limit is {MOST_CLASSES:,}. "
            "Check that --label-column names the labels."
        )
