"""The state after each round, and the results of slow stages, from which a run resumes."""

import io
import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar
from zipfile import ZipFile

from softcount import __version__
from softcount.errors import InputError, RunError
from softcount.store.names import UnknownName
from softcount.store.place import PARTIAL, Place
from softcount.store.records import flatten, rebuild

T = TypeVar("T")

KEPT = 2  # the one before the last is there in case the last is damaged
SLOW_SECONDS = 2.0  # a quicker stage is repeated on resuming, which spares every run the writing


class DamagedCheckpoint(RunError):
    """A checkpoint's file is missing or damaged."""


@dataclass(frozen=True)
class Checkpoints:
    """One loop's checkpoints. Without a folder nothing is kept, which suits trials and fits in memory."""

    folder: Place | None = None
    begin: Callable[[], None] = lambda: None  # called before anything is written
    resume: Callable[[], bool] = lambda: True  # whether what is in the folder belongs to this run

    def __truediv__(self, stage: str) -> "Checkpoints":
        """The checkpoints of one stage or restart, in a subfolder of this one."""
        return replace(self, folder=self.folder and self.folder / stage)

    def latest(self) -> Any:
        """The newest state that can be read, or None."""
        if self.folder and self.resume():
            for name in reversed(_rounds(self.folder)):
                with suppress(DamagedCheckpoint):
                    return _load(self.folder / name / "state.zip")
        return None

    def save(self, round: int, state: object) -> None:
        if self.folder:
            self.begin()
            _save(_round(self.folder, round) / "state.zip", state)
            for name in _rounds(self.folder):
                if name <= _name(round - KEPT):
                    (self.folder / name).remove()

    def sweep(self) -> None:
        """Remove the files that killed writers left half-written."""
        if self.folder and self.folder.local:
            for name in self.folder.files_within():
                if f"/{PARTIAL}" in f"/{name}":
                    (self.folder / name).remove()

    def shard_states(self, scratch: Place) -> "ShardStates":
        """Where `Shards.advance` keeps its states: beside these checkpoints, or in `scratch` if none are kept."""
        self.begin()
        return ShardStates(self.folder or scratch)


@dataclass(frozen=True)
class ShardStates:
    """A loop's start makes the states of round 1. So those of any round go with the checkpoint of the round before."""

    folder: Place

    @property
    def url(self) -> str:
        return self.folder.url

    def load(self, round: int, shard: int) -> Any:
        try:
            return _load(_round(self.folder, round) / f"shard-{shard}.zip")
        except DamagedCheckpoint:
            (_round(self.folder, round - 1) / "state.zip").remove()  # it cannot resume without every shard
            raise

    def save(self, round: int, shard: int, state: object) -> None:
        _save(_round(self.folder, round) / f"shard-{shard}.zip", state)
        if round > KEPT + 1:
            (_round(self.folder, round - KEPT - 1) / f"shard-{shard}.zip").remove()


@dataclass(frozen=True)
class StageResults:
    """The results of an unfinished job's slow stages. Without a folder nothing is kept."""

    folder: Place | None = None
    begin: Callable[[], None] = lambda: None  # called before anything is written

    def __truediv__(self, job: str) -> "StageResults":
        """Those of a job within this one, such as a teacher's."""
        return replace(self, folder=self.folder and self.folder / job)

    def result(self, stage: str, work: Callable[[], T]) -> T:
        """What `work` gives, or gave in an earlier attempt. It must be something that `store.records` can store."""
        if not self.folder:
            return work()
        file = self.folder / f"{stage.replace(' ', '-')}.zip"
        with suppress(DamagedCheckpoint):
            kept: T = _load(file)
            return kept
        began = time.monotonic()
        result = work()
        if time.monotonic() - began >= SLOW_SECONDS:
            self.begin()
            _save(file, result)
        return result


def _name(round: int) -> str:
    return f"round-{round:06}"


def _round(folder: Place, round: int) -> Place:
    return folder / _name(round)


def _rounds(folder: Place) -> list[str]:
    return [name for name in folder.names() if name.startswith("round-")]


def _save(file: Place, state: object) -> None:
    """Write a zip file: its checksums reveal a partial write, so there is no need to wait for the disk."""
    files: dict[str, bytes] = {}
    files["state.json"] = json.dumps(flatten(state, "state", files)).encode()
    with file.writing(durable=False) as stream, ZipFile(stream, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)


def _load(file: Place) -> Any:
    damaged = DamagedCheckpoint(f"The checkpoint {file} is damaged. The same command resumes from the one before.")
    try:
        content = file.read()  # first, so that a store which is out of reach is not taken for damage
    except FileNotFoundError as error:
        raise damaged from error
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            return rebuild(json.loads(archive.read("state.json")), archive.read)
    except UnknownName as error:  # the file is whole, so starting afresh would throw its work away
        raise InputError(
            f"The checkpoint {file} has a part that softcount {__version__} does not know ({error}). "
            "Resume with the version that wrote it, or remove the run's checkpoints folder to start afresh."
        ) from None
    except MemoryError:
        raise
    except Exception as error:  # zipfile raises a different exception for each kind of damage
        raise damaged from error
