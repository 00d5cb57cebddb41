"""Check rows that are given at the time of counting, for data other than the model's own corpus."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from softcount.arrays import Bools, Floats, Ints
from softcount.corpus.columns.column import Columns
from softcount.corpus.columns.groups import Group
from softcount.errors import InputError, some_of
from softcount.evaluation.check_rows import FOUND_SHARE, CheckRows, is_same_corpus
from softcount.features.text.vocabulary import positions
from softcount.labels.answers.label_sets import known_labels
from softcount.labels.chosen import CHOSEN_COLUMN, Chosen
from softcount.labels.files import read_answers
from softcount.labels.keys import row_keys
from softcount.labels.labelled import class_ids, with_labels
from softcount.trained.counting.tally import widened
from softcount.trained.multi_label import AnyClassifier, MultiLabelModel, labels_in, presence
from softcount.trained.profile import text_roles

ONLY_THEIR_DATA = (
    "Check rows speak only for the data that they were drawn from. Count that, or draw new ones from this."
)


@dataclass(frozen=True)
class GivenChecks:
    checks: CheckRows  # Its labels are the model's, and then any that only these rows have.
    table: pa.Table  # the same rows, with any columns of groups that their file has
    further: Floats  # each further label's share of the rows, which stands in for the model's probability of it
    learned: Bools  # whether the model has learned from each row
    copies: Floats  # of each row, that count as it does. `suggest` takes a text's copies off offer with the text
    blank: int  # how many of the file's rows have no label
    origin: str

    def refuse_other_size(self, rows: int) -> None:
        """A file from `suggest` says how large the corpus was."""
        sizes = np.unique(Chosen.in_table(self.table).corpus_rows)
        for size in sizes[sizes > 0]:
            if not is_same_corpus(int(size), rows, np.zeros(0, bool)):
                raise InputError(
                    f"{self.origin} was drawn from {size:,} rows, and there are {rows:,} to count. " + ONLY_THEIR_DATA
                )

    def refuse_unless_among(self, keys: Ints) -> None:
        """The rows that `suggest` drew are in their corpus, though the user's own may have been kept apart."""
        found = np.isin(self.checks.keys, keys)[Chosen.in_table(self.table).corpus_rows > 0]
        if found.sum() < FOUND_SHARE * len(found):
            raise InputError(
                f"{np.sum(~found):,} of the {len(found):,} check rows of {self.origin} are not among those to count. "
                + ONLY_THEIR_DATA
            )


def read_checks(
    model: AnyClassifier,
    read: Callable[[Columns], pa.Table],
    columns: Columns,
    groups: Mapping[str, Group],
    origin: str,
) -> GivenChecks:
    """`columns` are the model's inputs and answers, under the names that they have here."""
    optional: Columns = {role: replace(column, required=False) for role, column in groups.items()}
    carried = {**optional, **CHOSEN_COLUMN}
    table = with_labels(whole := read_answers(read, {**columns, **carried}, origin, carried=list(carried)))
    if isinstance(model, MultiLabelModel):  # A row may have been asked about only some labels.
        table = table.filter(known_labels(table, model.labels).all(axis=1))
    if not len(table):
        raise InputError(f"{origin} has no labelled rows. Fill in its labels, or check --label-column.")
    labels, truth = _truth(model, table, origin)
    keys, chosen = row_keys(table, model.inputs), Chosen.in_table(table)
    if chosen.by_model.any():
        raise InputError(f"{origin} has model-labelled rows, which cannot correct a count. Give only people's labels.")
    weights = np.where(chosen.corpus_rows > 0, chosen.one_in / np.maximum(chosen.corpus_rows, 1), 1.0)

    probabilities = model.probabilities(table)
    learned = np.isin(keys, () if model.labelled_keys is None else model.labelled_keys)
    is_held_out = ~learned
    if own := model.checks:
        at = positions(pa.array(keys), pa.array(own.keys))
        probabilities[at >= 0], is_held_out = own.probabilities[at[at >= 0]], is_held_out | (at >= 0)
    drawn = ~chosen.is_picked & is_held_out
    if chosen.is_picked.all():
        raise InputError(f"{origin} has no check rows, only rows that were picked. `suggest --random` draws some.")
    if drawn.sum() < np.sum(~chosen.is_picked) / 2:
        raise InputError(
            f"The model has learned from the rows of {origin}, so they would flatter it. If they are a random sample "
            "of its corpus, train again with that file as --checked, and then count without it. Or label other rows."
        )
    further = np.average(truth[drawn, len(model.labels) :], axis=0, weights=weights[drawn])
    checks = CheckRows(
        keys=keys,
        weights=weights,
        drawn=drawn,
        in_corpus=np.zeros(len(keys), bool),
        labels=labels,
        truth=truth,
        probabilities=widened(probabilities, further),
        corpus_rows=0,
    )
    copies = np.where((chosen.rounds > 0) & bool(text_roles(model.inputs)), np.inf, 0)
    return GivenChecks(checks, table, further, learned, copies, len(whole) - len(table), origin)


def _truth(model: AnyClassifier, table: pa.Table, origin: str) -> tuple[tuple[str, ...], Bools]:
    is_multiple = isinstance(model, MultiLabelModel)
    given = labels_in(table) if is_multiple else sorted(table["label"].unique().to_pylist())
    folded = {label.casefold(): label for label in model.labels}
    for label in given:
        if label not in model.labels and label.casefold() in folded:
            raise InputError(f"{origin} has {label!r} where the model has {folded[label.casefold()]!r}. Spell it so.")
    if given and not set(given) & set(model.labels):
        raise InputError(
            f"{origin} has the labels {some_of(given)}, and none of the model's: {some_of(model.labels)}. "
            "Use those, or check --label-column."
        )
    labels = tuple(dict.fromkeys([*model.labels, *given]))
    if is_multiple:
        return labels, presence(table, labels)
    return labels, class_ids(table, labels)[:, None] == np.arange(len(labels))
