"""What the page can ask of the loop, and the loop's answers as plain values."""

import time
from collections import OrderedDict
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from softcount.active.rows import Row
from softcount.active.work import Work
from softcount.errors import InputError
from softcount.verbs.label.labeller import Labeller

REMEMBERED_ROWS = 5000
SILENT_SECONDS = 90  # after which a tab is taken to be closed. A browser wakes a hidden one once a minute


class Views:
    """Each public method is a request. It is given the `tab` that asks, and then the request's own fields."""

    def __init__(self, labeller: Labeller) -> None:
        self._labeller = labeller
        self._sent: OrderedDict[str, Row] = OrderedDict()  # by key. It is a string, since JavaScript rounds numbers
        self._tabs: dict[str, tuple[int, float]] = {}  # the row that each was given, and when it was last heard from
        self._authors: WeakKeyDictionary[Work, str] = WeakKeyDictionary()  # the tab whose step led to each state

    def state(self, tab: str) -> dict[str, Any]:
        labeller, work, study = self._labeller, self._labeller.refreshed(), self._labeller.study
        if tab in self._tabs:
            self._tabs[tab] = self._tabs[tab][0], time.monotonic()
        return {
            "form": work.form.name,
            "file": _short(labeller.file),
            "source": labeller.source,
            "corpusRows": labeller.stock.corpus.rows,
            "classes": [{**vars(one), "rows": work.counts[one.name]} for one in work.classes],
            "labels": len(work.labelled),
            "learned": len(study.learned.labelled),
            "hasModel": study.fit is not None,
            "isPreparing": study.pool is None and study.refitting.is_behind,
            "isJudging": study.judging.is_behind,
            "verdicts": study.verdicts,
            "canUndo": labeller.can_undo and self._authors.get(work) == tab,
            "problem": study.refitting.problem or study.judging.problem,
        }

    def progress(self, tab: str) -> dict[str, Any]:
        return {"run": self._labeller.full_run.progress(), "folder": _short(self._labeller.full_run.place)}

    def figures(self, tab: str) -> dict[str, Any]:
        labeller = self._labeller
        return {"latest": labeller.figures, "curve": labeller.curve, "cautions": labeller.cautions}

    def next(self, tab: str, only_checks: bool = False) -> dict[str, Any]:
        """Each tab gets a row of its own, and after a reload the same one."""
        labeller, now = self._labeller, time.monotonic()
        self._tabs = {name: held for name, held in self._tabs.items() if now - held[1] < SILENT_SECONDS}
        others = [key for name, (key, _) in self._tabs.items() if name != tab]
        held = self._sent.get(str(self._tabs[tab][0])) if tab in self._tabs else None
        if held and labeller.awaits(held) and (held.is_check or not only_checks):
            return self._rows([held])
        source = labeller.check_rows if only_checks else labeller.next_rows
        if rows := source(1, others) or source(1):
            self._tabs[tab] = rows[0].key, now
        return self._rows(rows)

    def answer(self, tab: str, key: str, label: Any, then: str | None = None) -> dict[str, Any]:
        """A `label` of null skips the row. `then` asks for the `next` row or the next `check` row in the same reply."""
        if key not in self._sent:
            raise InputError("That row is from an earlier sitting. Reload the page.")
        if label is None:
            self._labeller.skip(self._sent[key])
        else:
            self._labeller.answer(self._sent[key], label)
        self._note_author(tab)
        return self.next(tab, then == "check") if then else {}

    def undo(self, tab: str) -> dict[str, Any]:
        """Steps are undone in their order, since a check row's chance depends on all the answers before it."""
        work = self._labeller.refreshed()
        if self._labeller.can_undo and self._authors.get(work) != tab:
            raise InputError("The last step was made in another tab. Undo it there, or correct a row under Earlier.")
        undone = self._labeller.undo()
        if undone and undone.row:
            self._tabs[tab] = undone.row.key, time.monotonic()
        return {"what": undone and undone.what} | self._rows([undone.row] if undone and undone.row else [])

    def find(self, tab: str, name: str) -> dict[str, Any]:
        return self._rows(self._labeller.find(name))

    def search(self, tab: str, text: str) -> dict[str, Any]:
        matches, rows = self._labeller.search(text)
        return {"matches": matches} | self._rows(rows)

    def earlier(self, tab: str, skip: int = 0, name: str | None = None) -> dict[str, Any]:
        return self._rows(self._labeller.earlier(skip=skip, name=name))

    def doubtful(self, tab: str) -> dict[str, Any]:
        return self._rows(self._labeller.doubtful())

    def may_belong(self, tab: str, name: str) -> dict[str, Any]:
        return self._rows(self._labeller.may_belong(name))

    def add_class(self, tab: str, name: str) -> dict[str, Any]:
        added = self._labeller.add_class(name)
        self._note_author(tab)
        return {"name": added}

    def rename_class(self, tab: str, name: str, to: str) -> dict[str, Any]:
        self._labeller.rename_class(name, to)
        self._note_author(tab)
        return {}

    def merge_classes(self, tab: str, name: str, to: str) -> dict[str, Any]:
        self._labeller.merge_classes(name, to)
        self._note_author(tab)
        return {}

    def delete_class(self, tab: str, name: str) -> dict[str, Any]:
        self._labeller.delete_class(name)
        self._note_author(tab)
        return {}

    def run(self, tab: str) -> dict[str, Any]:
        self._labeller.run()
        return self.progress(tab)

    def _note_author(self, tab: str) -> None:
        """A request that changed nothing, such as skipping a labelled row, leaves the author as it was."""
        self._authors.setdefault(self._labeller.work, tab)

    def _rows(self, rows: list[Row]) -> dict[str, Any]:
        for row in rows:
            self._sent[str(row.key)] = row
            self._sent.move_to_end(str(row.key))
        while len(self._sent) > REMEMBERED_ROWS + len(rows):
            self._sent.popitem(last=False)
        return {"rows": [self._shown(self._labeller.as_it_stands(row)) for row in rows]}

    def _shown(self, row: Row) -> dict[str, Any]:
        kept = {name.removeprefix("input_"): row.cells.get(name) for name in self._labeller.folder.layout.kept}
        return {
            "key": str(row.key),
            "id": None if row.id in (None, "") else str(row.id),
            "text": row.text,
            "columns": [[name, str(cell)] for name, cell in kept.items() if cell not in (None, "")],
            "reason": row.reason,
            "guess": row.guess,
            "label": row.label,
        }


def _short(path: Path) -> str:
    return str(path.relative_to(here) if path.is_relative_to(here := Path.cwd()) else path)
