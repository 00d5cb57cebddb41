"""The labelling loop. It gives the next rows and takes answers, and knows nothing of a user interface."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from threading import RLock
from typing import Any

import numpy as np

from softcount.active.figures import Figures, shown
from softcount.active.folder import Folder
from softcount.active.forms import SomeSpans
from softcount.active.rows import Row, rows_of
from softcount.active.stock import Stock
from softcount.active.study import Study, Wiring
from softcount.active.work import PICKS_A_CHECK, Answer, Work
from softcount.errors import InputError, RunError
from softcount.labels.chosen import Reason
from softcount.labels.class_names import in_words
from softcount.methods.classification.active import likeliest

FIRST_PICKS_SECONDS = 2  # for which the start waits for typical rows. Until there are some, check rows are offered
UNDO_STEPS = 200
LISTED_ROWS = 50


@dataclass(frozen=True)
class Undone:
    what: str
    row: Row | None = None  # to be asked about again


class LabellingLoop:
    """Whatever changes the work returns only once it is on disk, and otherwise raises and changes nothing."""

    def __init__(self, stock: Stock, folder: Folder, wiring: Wiring, source: str) -> None:
        self.source, self.stock, self.folder = source, stock, folder
        self._lock, self._closed = RLock(), False
        self._history: list[tuple[Work, Undone]] = []
        self._drawn: dict[int, Row] = {}  # check rows that await an answer. No other list offers them
        self.work = folder.load()
        self.study = Study(stock, folder, wiring)
        self.study.update(self.work)
        self.study.refitting.wait(FIRST_PICKS_SECONDS)

    @property
    def file(self) -> Path:
        """The file of answers."""
        return Path(self.folder.file.url)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.work.names

    @property
    def curve(self) -> list[Figures]:
        """The figures at each number of labels at which the model was judged."""
        return shown(self.study.curve, self.work)

    @property
    def figures(self) -> Figures | None:
        """The latest figures, if check rows have judged the model with these classes."""
        is_outdated = self.study.verdicts and not self.study.verdict.figures
        return None if is_outdated else next(reversed(self.curve), None)

    @property
    def cautions(self) -> list[str]:
        """What the user should know of the file, and what makes the figures less true than they look."""
        work, cautions = self.work, list(self.folder.cautions)
        if stale := int(self.study.standing(work, list(work.labelled)).is_stale.sum()):
            cautions.append(
                f"DATA is not the corpus from which {stale:,} of the check rows were drawn. They still teach the "
                "model, but only new ones can judge it."
            )
        unanswered = [one for one in map(work.first, work.by_key) if one.is_check and one.key not in work.labelled]
        if unanswered:
            cautions.append(
                f"The figures do not cover rows like the {len(unanswered):,} check rows that have no label."
            )
        return cautions

    def wait(self, figures: bool = True) -> None:
        """Return once the model, and the `figures`, have caught up with the answers, or raise why they cannot."""
        for background in (self.study.refitting, self.study.judging) if figures else (self.study.refitting,):
            background.wait()
            if background.problem:
                raise RunError(f"The model could not be updated: {background.problem}")

    def close(self) -> None:
        with self._lock:
            if not self._closed:
                self._closed = True
                self.study.stop()
                self.folder.close()

    # Rows to label

    def next_rows(self, count: int = 1, avoiding: Collection[int] = ()) -> list[Row]:
        """At most so many, and none only if all are done. The same rows come again until they are answered.

        Any that have lost their label are first. Then every third is a check row. `avoiding` has keys to pass over.
        """
        with self._lock:
            work = self.refreshed()
            rows = [self._again(answer.key) for answer in work.to_redo if answer.key not in avoiding][:count]
            picks = (row for row in self._open(self.study.picks) if row.key not in avoiding)
            due = work.picks_before_check  # how many picks come before the next check row
            while len(rows) < count:
                taken = {*avoiding, *(row.key for row in rows)}
                if due and (row := next(picks, None)):
                    due -= 1
                elif not (due and rows) and (row := self._check_row(taken)):
                    due = PICKS_A_CHECK
                elif not (row := next(picks, None)):
                    break
                rows.append(row)
            return rows

    def check_rows(self, count: int = 1, avoiding: Collection[int] = ()) -> list[Row]:
        """Check rows alone, which narrow the intervals fastest."""
        with self._lock:
            self.refreshed()
            rows: list[Row] = []
            while len(rows) < count and (row := self._check_row({*avoiding, *(one.key for one in rows)})):
                rows.append(row)
            return rows

    def find(self, name: str, count: int = 10) -> list[Row]:
        """The unlabelled rows of the sample that are likeliest to have this class."""
        work, pool, fit = self.refreshed(), self.study.pool, self.study.fit
        work.named(name)
        if not pool:
            raise InputError("The sample is still being encoded. Label some rows, or search the text, until it is.")
        chances = fit.chances(name) if fit else None
        if chances is None:
            chances = pool.points @ pool.middle_of(self._examples(name))
        among = np.flatnonzero(~np.isin(pool.keys, work.keys))
        found = rows_of(pool.table.take(likeliest(chances, among, count)), self.folder.layout, Reason.LIKELY)
        return list(self._open(self.study.with_guesses(found)))

    def search(self, text: str, count: int = LISTED_ROWS) -> tuple[int, list[Row]]:
        """How many rows of the whole corpus hold this text, in any case, and the first that have no answer yet."""
        if not text.strip():
            raise InputError("Give some text to search for.")
        matches, table = self.stock.search(text, count, self.refreshed().keys)
        return matches, list(self._open(self.study.with_guesses(rows_of(table, self.folder.layout, Reason.SEARCHED))))

    def awaits(self, row: Row) -> bool:
        """Whether a row that was offered is still to be answered or skipped."""
        answers = self.refreshed().by_key.get(row.key, ())
        return not any(answer.skipped or answer.label is not None for answer in answers)

    def as_it_stands(self, row: Row) -> Row:
        """A row that was offered earlier, with any answer since, and without a guess that is outdated or forbidden."""
        with self._lock:
            work = self.work
            if row.key in work.by_key:
                return self._again(row.key)
            is_current = row.guess and set(work.form.classes_in(row.guess.label)) <= set(work.names)
            return self._drawn.get(row.key) or replace(row, guess=row.guess if is_current else None, label=None)

    # Rows to look at again

    def earlier(self, count: int = LISTED_ROWS, skip: int = 0, name: str | None = None) -> list[Row]:
        """Rows that were answered or skipped, the latest first. With a `name`, only those of that class."""
        work = self.refreshed()
        keys = [key for key in reversed(work.by_key) if name is None or self._has(key, name)]
        return self._reviewed(keys[skip : skip + count])

    def doubtful(self, count: int = LISTED_ROWS) -> list[Row]:
        """Labelled rows that the model contradicts.

        Check rows are left out: to correct them only where the model objects would flatter it.
        """
        work, fit = self.refreshed(), self.study.fit
        keys = dict.fromkeys([*self.study.verdict.doubtful, *(fit.doubts() if fit else ())])
        return self._reviewed([key for key in keys if key in work.labelled and not work.first(key).is_check][:count])

    def may_belong(self, name: str, count: int = 20) -> list[Row]:
        """Of the rows that were labelled before this class was added, those most like it, and then every check row.

        The check rows are all there and in no telling order, since its recall would be false if only some were mended.
        """
        work, pool = self.refreshed(), self.study.pool
        before = dict.fromkeys(answer.key for answer in work.answers[: work.named(name).since])
        keys = [key for key in before if key in work.labelled and not self._has(key, name)]
        checks, others = ([key for key in keys if work.first(key).is_check == kind] for kind in (True, False))
        if pool and others:
            points = pool.space.of(pool.encoded([work.first(key).text for key in others]))
            others = [others[at] for at in np.argsort(-points @ pool.middle_of(self._examples(name)), kind="stable")]
        return self._reviewed([*others[:count], *checks])

    # Answers

    def answer(self, row: Row, label: Any) -> None:
        """`label` is a class; with several labels a list of them; and for entities a list of (start, end, type)."""
        with self._lock:
            work = self.refreshed()
            label = work.form.checked(label, row.text)
            for name in work.form.classes_in(label):
                work.named(name)
            self._record(row, label)

    def skip(self, row: Row) -> None:
        """The row is not offered again. One that has a label keeps it."""
        with self._lock:
            if row.key not in self.refreshed().labelled:
                self._record(row, None)

    def undo(self) -> Undone | None:
        """Take back the last answer or change of classes of this sitting, if there is one."""
        with self._lock:
            self.refreshed()
            if not self._history:
                return None
            work, undone = self._history[-1]
            self._save(work)
            self._history.pop()
            if (row := undone.row) and row.is_check and row.key not in work.by_key:
                self._drawn = {row.key: row} | self._drawn
            return undone

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    # Classes

    def add_class(self, name: str) -> str:
        """Returns the name as it is kept, without stray spaces."""
        with self._lock:
            self._change(self.refreshed().with_class(name), Undone(f"adding {name}"))
            return self.classes[-1]

    def rename_class(self, old: str, new: str) -> None:
        with self._lock:
            self._change(self.refreshed().with_renamed(old, new), Undone(f"renaming {old}"))

    def merge_classes(self, old: str, into: str) -> None:
        with self._lock:
            self._change(self.refreshed().without_class(old, into), Undone(f"merging {old}"))

    def delete_class(self, name: str) -> None:
        """Rows that are left with no answer are offered again."""
        with self._lock:
            self._change(self.refreshed().without_class(name), Undone(f"deleting {name}"))

    def refreshed(self) -> Work:
        """The work, with any change that somebody has made to the file. Such a change ends the history of undo."""
        with self._lock:
            if self._closed:
                raise InputError("This sitting has been closed.")
            if (work := self.folder.load()) is not self.work:
                self.work, self._history = work, []
                self.study.update(work)
            return work

    def _record(self, row: Row, label: Any) -> None:
        """A check row's chance is one in the rows that have no answer now, since any of those could be in its place."""
        work = self.work
        if row.key in work.by_key:
            first = work.first(row.key)
            how_chosen = work.cell_of_pick(Reason.SEARCHED) if first.by_model else first.how_chosen
        elif row.key in self._drawn:
            row = self._drawn[row.key]
            how_chosen = work.cell_of_check(self.stock.rows_besides(work.keys), self.stock.corpus.rows)
        else:
            how_chosen = work.cell_of_pick(row.reason if row.reason and not row.is_check else Reason.SEARCHED)
        answer = Answer(row.key, row.text, row.cells, label, self.source, how_chosen, skipped=label is None)
        self._change(work.with_answer(answer), Undone("a skip" if label is None else "an answer", row))
        self._drawn.pop(row.key, None)

    def _change(self, work: Work, undone: Undone) -> None:
        before = self.work
        self._save(work)
        self._history = [*self._history[1 - UNDO_STEPS :], (before, undone)]

    def _save(self, work: Work) -> None:
        self.folder.save(work)
        self.work = work
        self.study.update(work)

    def _check_row(self, taken: set[int]) -> Row | None:
        done = self.work.by_key
        if row := next((row for key, row in self._drawn.items() if key not in taken and key not in done), None):
            return row
        if not (table := self.stock.draw({*done, *self._drawn, *taken})):
            return None
        (row,) = rows_of(table, self.folder.layout, Reason.CHECK)
        self._drawn[row.key] = row
        return row

    def _open(self, rows: Iterable[Row]) -> Iterable[Row]:
        return (
            self.as_it_stands(row) for row in rows if row.key not in self.work.by_key and row.key not in self._drawn
        )

    def _again(self, key: int) -> Row:
        """With this source's own label, or else the latest."""
        given = [answer for answer in self.work.by_key[key] if answer.label is not None]
        own = [answer for answer in given if answer.source == self.source]
        label = (own or given)[-1].label if given else None
        return replace(Row.answered(self.work.first(key), self.folder.layout), label=label)

    def _reviewed(self, keys: list[int]) -> list[Row]:
        """They get no guess, since the model has learned their labels."""
        with self._lock:
            return [self._again(key) for key in keys if key in self.work.by_key]

    def _has(self, key: int, name: str) -> bool:
        return key in self.work.labelled and name in self.work.form.classes_in(self.work.labelled[key].label)

    def _examples(self, name: str) -> list[str]:
        """The class's name, and the texts that have been given it."""
        work = self.work
        given = [answer for answer in work.labelled.values() if name in work.form.classes_in(answer.label)]
        if isinstance(work.form, SomeSpans):
            texts = [one.text[span.start : span.end] for one in given for span in one.label if span.label == name]
        else:
            texts = [answer.text for answer in given]
        return [f"{in_words(name)} {work.named(name).description or ''}", *texts]
