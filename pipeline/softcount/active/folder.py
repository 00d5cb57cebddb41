"""The folder of the work. One process holds it at a time, and each file is replaced whole or not at all."""

import os
import stat
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import msgspec

from softcount.active.layout import Layout
from softcount.active.work import Answer, Class, Work
from softcount.corpus.files import File
from softcount.errors import InputError
from softcount.store.edits import kept_place
from softcount.store.place import Place
from softcount.store.runs.lock import lock_of

T = TypeVar("T")

CLASSES, SCRATCH = "classes.json", ".sitting"


@dataclass(frozen=True)
class _Listed:
    """What classes.json holds."""

    form: str
    classes: tuple[Class, ...] = ()
    retired: tuple[str, ...] = ()


class Folder:
    def __init__(self, place: Place, layout: Layout, listed: Callable[[str], File]) -> None:
        """`listed` gives the file at a path, with any encoding that the user has stated for it."""
        if not place.local:
            raise InputError(f"Answers are saved at every key, so --out must be a folder on this machine, not {place}.")
        if place.is_file() or (place / "run.json").exists():
            raise InputError(f"{place} is a file, or the folder of a run. Name another folder with --out.")
        self.place, self.layout, self._listed = place, layout, listed
        self.cautions: list[str] = []
        self.file, self.scratch = place / layout.form.file, place / SCRATCH
        self._lock = lock_of(place)
        if not self._lock.acquire():
            raise InputError(f"{place} is in use by another sitting. Use the link that it printed, or stop it first.")
        self._work = Work(layout.form)
        self._lines: dict[Answer, bytes] = {}
        self._stamp: tuple[int, ...] | None = None  # of the file, when it was last read or written
        place.sweep()
        self.scratch.remove()
        self.scratch.make_folder()

    def close(self) -> None:
        self.scratch.remove()
        self._lock.release()

    def load(self) -> Work:
        """The work as the files have it. They are read again only if somebody else has changed the answers."""
        if (stamp := self._stamp_now()) == self._stamp:
            return self._work
        form = self.layout.form
        listed = self.read(CLASSES, _Listed) or _Listed(form.name)
        if listed.form != form.name:
            advice = "Leave out that option" if listed.form == "classes" else f"Give --{listed.form}"
            raise InputError(f"{self.place} holds answers of another kind ({listed.form}). {advice}, or another --out.")
        answers = self._work.answers  # A file that has gone is written again with the next answer.
        if stamp and os.path.getsize(self.file.path):
            layout, answers = self.layout.read(self._listed(self.file.url))
            self._keep_what_was_overwritten(answers)
            self.layout = layout
        self._work = Work(form, answers, listed.classes, listed.retired).with_used_classes()
        self._stamp, self._lines = stamp, {}
        return self._work

    def save(self, work: Work) -> None:
        """The answers go first. If the classes are not written after them, the worst is an empty class too many."""
        before = self._work
        if work.answers is not before.answers or not self._stamp:
            self.write_answers(work, self.file)
            self._work = (
                replace(before, answers=work.answers).with_used_classes() if work.names != before.names else work
            )
            self._stamp = self._stamp_now()
        if work.classes != before.classes or not os.path.exists(os.path.join(self.place.url, CLASSES)):
            self.write(CLASSES, _Listed(work.form.name, work.classes, work.retired))
        self._work = work

    def write_answers(self, work: Work, file: Place) -> None:
        new = [answer for answer in work.answers if answer not in self._lines]
        known = self._lines | dict(zip(new, self.layout.lines(new) if new else [], strict=True))
        self._lines = {answer: known[answer] for answer in work.answers}
        self._replace(file, self.layout.opening + b"".join(self._lines.values()))

    def read(self, name: str, kind: type[T]) -> T | None:
        try:
            return msgspec.json.decode((self.place / name).read(), type=kind)
        except FileNotFoundError:
            return None
        except msgspec.DecodeError as error:
            raise InputError(f"{self.place / name}: {error}. Mend or remove it: it holds no answers.") from None

    def write(self, name: str, value: Any) -> None:
        self._replace(self.place / name, msgspec.json.encode(value))

    def _keep_what_was_overwritten(self, saved: Sequence[Answer]) -> None:
        """The user may have meant it. But a spreadsheet that was opened earlier knows nothing of the answers since."""
        missing = len(self._work.by_key.keys() - {answer.key for answer in saved})
        changed = len(_labels(self._work.answers) - _labels(saved))
        if not (missing or changed):
            return
        name, kept = self.file.name, kept_place(self.file)
        self.write_answers(self._work, kept)
        if missing:
            self.cautions.append(
                f"Another program saved {name} without {missing:,} of its rows. They are in {kept.name}. To get them "
                "back, move that out of the folder and name it with --labelled."
            )
        else:
            self.cautions.append(
                f"Another program changed {changed:,} of the labels in {name}. The old ones are in {kept.name}."
            )

    def _replace(self, file: Place, content: bytes) -> None:
        with file.writing() as stream:
            with suppress(OSError):  # A file that its owner has closed to others stays so.
                os.chmod(stream.name, stat.S_IMODE(os.stat(file.url).st_mode))
            stream.write(content)
        with suppress(OSError):  # The new name must survive a power cut too. Windows cannot open a folder.
            folder = os.open(self.place.url, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    def _stamp_now(self) -> tuple[int, ...]:
        try:
            found = os.stat(self.file.url)
        except FileNotFoundError:
            return ()
        return found.st_ino, found.st_size, found.st_mtime_ns


def _labels(answers: Iterable[Answer]) -> set[tuple[Any, Any]]:
    return {(answer.key, answer.label) for answer in answers if answer.label is not None}
