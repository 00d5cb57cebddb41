"""The work so far: the classes, and every answer. It never changes in place, so an earlier state is an undo."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.active.forms import Form
from softcount.arrays import Ints
from softcount.corpus.columns.choices import choices_in_text
from softcount.corpus.columns.labels import Label
from softcount.errors import InputError, nearest
from softcount.labels.chosen import Chosen, Reason, check_cell, pick_cell
from softcount.labels.picking import CHECK_SHARE
from softcount.methods.classification.options import MOST_CLASSES

PICKS_A_CHECK = round(1 / CHECK_SHARE) - 1
LONGEST_NAME = 200  # characters


@dataclass(frozen=True, eq=False)
class Answer:
    """What one source said of one row: a line of the file."""

    key: int  # from `row_keys`, so a text's copies are one row
    text: str
    cells: Mapping[str, Any]  # the row's id, text and other columns, under their names in the file
    label: Any = None  # None if the row was skipped, or has lost its class
    source: str | None = None
    how_chosen: str | None = None
    skipped: bool = False
    former: Any = None  # the label as it was written before its class was merged or deleted, or another replaced it

    @property
    def is_check(self) -> bool:
        return (self.how_chosen or "").startswith(Reason.CHECK)

    @property
    def by_model(self) -> bool:
        return (self.how_chosen or "").startswith(Reason.MODEL)


@dataclass(frozen=True)
class Class:
    name: str
    number: int  # It stays through renaming, and is never given to another class.
    since: int = 0  # how many answers were given before the class existed
    description: str | None = None  # None unless --class-names lists it


@dataclass(frozen=True, eq=False)
class Work:
    form: Form
    answers: tuple[Answer, ...] = ()
    classes: tuple[Class, ...] = ()
    retired: tuple[str, ...] = ()  # names that were given up, and which --class-names must not bring back

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(one.name for one in self.classes)

    @cached_property
    def by_key(self) -> dict[int, list[Answer]]:
        found = defaultdict(list)
        for answer in self.answers:
            found[answer.key].append(answer)
        return dict(found)

    @cached_property
    def keys(self) -> Ints:
        return np.fromiter(self.by_key, np.int64)

    @cached_property
    def labelled(self) -> dict[int, Answer]:
        """The last answer about each row that has a label."""
        return {answer.key: answer for answer in self.answers if answer.label is not None}

    @cached_property
    def to_redo(self) -> list[Answer]:
        """The rows that have lost their label, as when its class was deleted."""
        lost = {one.key: one for one in self.answers if one.key not in self.labelled}
        return [answer for answer in lost.values() if not answer.skipped]

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(name for answer in self.labelled.values() for name in self.form.classes_in(answer.label))

    def first(self, key: int) -> Answer:
        """The answer that says how a row was chosen."""
        return next((answer for answer in self.by_key[key] if answer.how_chosen), self.by_key[key][0])

    def named(self, name: str) -> Class:
        if name not in self.names:
            hint = nearest(name, list(self.names)) if self.names else " Add it first."
            raise InputError(f"There is no class {name!r}.{hint}")
        return self.classes[self.names.index(name)]

    # A round is one or more check rows, and the picks that are answered after them. So the cells give the order in
    # which rows ceased to be on offer, from which `evaluation/standing.py` weighs them.

    @cached_property
    def _last_round(self) -> "_Round":
        firsts = list(map(self.first, self.by_key))
        chosen, given = Chosen.of(one.how_chosen for one in firsts), np.array([not one.skipped for one in firsts], bool)
        within = chosen.rounds == (number := int(chosen.rounds.max(initial=1)))
        return _Round(
            number=number,
            draws=int(chosen.draws[within].max(initial=0)),
            checks=int(np.sum(within & given & chosen.is_check)),
            picks=int(np.sum(within & given & chosen.is_picked)),
            corpus_rows=int(chosen.corpus_rows[within].max(initial=0)),
        )

    @property
    def picks_before_check(self) -> int:
        """A check row that was skipped is made up for at once."""
        last = self._last_round
        return 0 if last.draws and not last.checks else max(PICKS_A_CHECK - last.picks, 0)

    def cell_of_pick(self, reason: Reason) -> str:
        return pick_cell(reason, self._last_round.number)

    def cell_of_check(self, on_offer: int, corpus_rows: int) -> str:
        last = self._last_round
        if last.picks or last.corpus_rows not in (0, corpus_rows):
            return check_cell(last.number + 1, 1, on_offer, corpus_rows)
        return check_cell(last.number, last.draws + 1, on_offer, corpus_rows)

    def with_answer(self, answer: Answer) -> "Work":
        """It takes the place of its source's earlier answer, or of one that has no source or no label.

        Another source's label stays, as a vote. Of votes that tie the last line wins, so the new answer goes last.
        """
        earlier = self.by_key.get(answer.key, [])
        own = [one for one in earlier if one.source == answer.source]
        if not (replaced := own or [one for one in earlier if one.source is None or one.label is None]):
            return replace(self, answers=(*self.answers, answer))
        first = replaced[0]
        is_overruled = not own and first.label not in (None, answer.label)
        former = self.form.written(first.label) if is_overruled else first.former
        answer = replace(answer, cells=first.cells, former=former)
        kept = (one for one in self.answers if one is first or one not in replaced)
        lines = iter([*(one for one in earlier if one not in replaced), answer])
        return replace(self, answers=tuple(next(lines) if one.key == answer.key else one for one in kept))

    def with_imported(self, given: Iterable[Answer]) -> "Work":
        """Those that are here already stay as they are, since they may have been corrected."""
        new = [answer for answer in given if not self._was_imported(answer)]
        return replace(self, answers=(*self.answers, *new)).with_used_classes() if new else self

    def _was_imported(self, answer: Answer) -> bool:
        """If its class was deleted, its line may since have passed to the source that answered the row again."""
        lines = [one for one in self.by_key.get(answer.key, ()) if answer.source or not one.skipped]
        gone = set(self.retired).difference(self.names)
        is_outdated = answer.label is not None and not gone.isdisjoint(self.form.classes_in(answer.label))
        return any(is_outdated or answer.source in (None, one.source) for one in lines)

    def with_used_classes(self) -> "Work":
        """With any class that only the answers name."""
        used = {name for one in self.answers if one.label is not None for name in self.form.classes_in(one.label)}
        return self.with_listed(dict.fromkeys(sorted(used)))

    def with_listed(self, descriptions: Mapping[str, str | None]) -> "Work":
        classes = {one.name: one for one in self.classes}
        for name, description in descriptions.items():
            classes.setdefault(name, Class(name, len(classes) + len(self.retired)))
            if description is not None:
                classes[name] = replace(classes[name], description=description)
        if len(classes) > MOST_CLASSES:
            raise InputError(f"That makes {len(classes):,} classes, and the limit is {MOST_CLASSES:,}.")
        return replace(self, classes=tuple(classes.values()))

    def with_class(self, name: str) -> "Work":
        *others, added = self.with_listed({self._new_name(name): None}).classes
        return replace(self, classes=(*others, replace(added, since=len(self.answers))))

    def with_renamed(self, old: str, new: str) -> "Work":
        renamed = replace(self.named(old), name=self._new_name(new, instead_of=old))
        classes = tuple(renamed if one.name == old else one for one in self.classes)
        return Work(self.form, self._relabelled(old, renamed.name, keep_former=False), classes, (*self.retired, old))

    def without_class(self, old: str, into: str | None = None) -> "Work":
        """Merge it `into` another, or else delete it. No line is removed, and each keeps what it said as `former`."""
        if into is not None and self.named(into).name == old:
            raise InputError("A class cannot be merged into itself.")
        removed = self.named(old)
        classes = tuple(one for one in self.classes if one is not removed)
        return Work(self.form, self._relabelled(old, into, keep_former=True), classes, (*self.retired, old))

    def _relabelled(self, old: str, new: str | None, keep_former: bool) -> tuple[Answer, ...]:
        def changed(answer: Answer) -> Answer:
            if answer.label is None or old not in self.form.classes_in(answer.label):
                return answer
            former = answer.former or (self.form.written(answer.label) if keep_former else None)
            return replace(answer, label=self.form.replaced(answer.label, old, new), former=former)

        return tuple(map(changed, self.answers))

    def _new_name(self, given: str, instead_of: str | None = None) -> str:
        """As it will be read back from the file."""
        name: str | None = Label((), "").convert(pa.array([" ".join(str(given).split())]))[0].as_py()
        if not name or len(name) > LONGEST_NAME or "\0" in name:
            raise InputError(f"A class needs a name, of at most {LONGEST_NAME} characters.")
        if choices_in_text(name):
            raise InputError(
                f"In a file of labels, {name} would be read as an annotation. Give the class another name."
            )
        if twins := [one for one in self.names if one.casefold() == name.casefold() and one != instead_of]:
            raise InputError(f"There is a class {twins[0]!r} already.")
        return name


@dataclass(frozen=True)
class _Round:
    number: int
    draws: int  # of check rows, with any that were skipped
    checks: int
    picks: int
    corpus_rows: int  # from which its check rows were drawn, or 0 if it has none
