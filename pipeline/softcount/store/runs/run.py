"""The run folder: whose it is, whether it may be resumed, and when an earlier run may be cleared from it."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

from softcount.engine.edition import EDITION
from softcount.engine.watcher import Watcher
from softcount.errors import InputError
from softcount.store.checkpoints import Checkpoints, StageResults
from softcount.store.edits import digest_of, spare
from softcount.store.model import FORMAT_VERSION
from softcount.store.outputs import MANIFEST, METRICS, remove_output
from softcount.store.parts import remove_parts, replace_parts, unrecorded_parts
from softcount.store.place import Place
from softcount.store.runs.claim import STAGES, Claim, claim, contents

JOB = "job.toml"

TEXT_RULES = 3  # Raise it when the same settings come to give other terms, since checkpoints know terms by number.


@dataclass(frozen=True)
class Manifest:
    """What a run was made from, and what it has written."""

    settings: dict[str, Any]  # every option that affects the result
    inputs: dict[str, str]  # for each option that names input, a digest of the files' names, sizes and times
    outputs: tuple[str, ...] = ()
    parts: dict[str, list[str]] = field(default_factory=dict)  # of each output that is a folder of parts
    digests: dict[str, str] = field(default_factory=dict)  # of each file, as it was written
    format_version: int = FORMAT_VERSION
    softcount: str = EDITION
    text_rules: int = TEXT_RULES

    def reason_not_to_resume(self, earlier: "Manifest") -> str | None:
        """Why this run cannot carry on from the earlier one, if it cannot."""
        for name, value in self.settings.items():
            before = earlier.settings.get(name, value)
            has_more_rounds = name == "rounds" and value is not None and value > (before or 0)
            if before != value and not has_more_rounds:
                return f"its {name} was {before!r}, not {value!r}"
        for name in sorted(self.inputs | earlier.inputs):
            if self.inputs.get(name) != earlier.inputs.get(name):
                return f"its {name} files were different, or have changed since"
        if earlier.text_rules != self.text_rules:
            return f"it was made by softcount {earlier.softcount}, whose tokeniser had other rules"
        return None


class Run:
    """An open run folder. An earlier run in it is kept until this one first writes, so bad input destroys nothing."""

    def __init__(self, claimed: Claim, manifest: Manifest, job: str, overwrite: bool) -> None:
        self.claim, self.folder, self.scratch = claimed, claimed.folder, claimed.scratch
        self._manifest, self._job, self._overwrite = manifest, job, overwrite
        self._begun = False
        self.notes: list[str] = []  # on the files that the user had edited
        self._earlier = _earlier_run(self.folder)
        conflict = manifest.reason_not_to_resume(self._earlier) if self._earlier else None
        if conflict and not overwrite:
            raise InputError(f"{self.folder} holds another run: {conflict}. Name another folder, or give --overwrite.")
        if self._earlier and self._earlier.softcount == EDITION and not (conflict or (self.folder / METRICS).exists()):
            self._overwrite = False  # the same job, unfinished: resume it even under --overwrite

    @property
    def inputs(self) -> dict[str, str]:
        return self._manifest.inputs

    @property
    def checkpoints(self) -> Checkpoints:
        return Checkpoints(self.folder / "checkpoints", self._begin, lambda: self._begun or not self._overwrite)

    @property
    def stages(self) -> StageResults:
        """These lie apart from any earlier run, which they leave whole, under a digest of all that they depend on."""
        made_from = json.dumps([self._manifest.settings, self.inputs, EDITION], sort_keys=True)
        digest = hashlib.sha256(made_from.encode()).hexdigest()[:16]

        def begin() -> None:
            self.claim.watcher.confirm()
            for other in set((self.folder / STAGES).names()) - {digest}:
                (self.folder / STAGES / other).remove()

        return StageResults(self.folder / STAGES / digest, begin)

    def output(self, name: str) -> Place:
        """The place for a folder of results, cleared of earlier ones. Files that a user added stay."""
        self._begin()
        self._record(name)
        self._clear(name)
        return self.folder / name

    def write(self, name: str, content: bytes) -> None:
        """Write a file of results."""
        self._begin()
        if self._make_way(name, hashlib.sha256(content).hexdigest()):
            (self.folder / name).write(content)

    def publish(self, name: str) -> None:
        """Move a file, or a folder of parts, from the scratch folder to its place among the results."""
        self._begin()
        aside = self.scratch / name
        if not aside.is_file():
            record = partial(self._record_parts, name)
            record(replace_parts(aside, self.output(name), self._manifest.parts.get(name, ()), record))
        elif self._make_way(name, digest_of(aside)):
            aside.move(self.folder / name)

    def finish(self, metrics: dict[str, Any]) -> None:
        """Write metrics.json, which marks the run as finished."""
        content = json.dumps({"format_version": FORMAT_VERSION} | metrics, indent=1, ensure_ascii=False)
        self.checkpoints.sweep()
        self.write(METRICS, content.encode())
        (self.folder / STAGES).remove()

    def _begin(self) -> None:
        self.claim.touch()
        if self._begun:
            return
        earlier = self._earlier or self._manifest
        self._manifest = replace(self._manifest, outputs=earlier.outputs, digests=earlier.digests)
        self._clear(METRICS)
        if self._overwrite:
            for name in sorted(set(self.folder.names()) & ({*earlier.outputs, "checkpoints"} - {JOB})):
                remove_parts(self.folder / name, earlier.parts.get(name, ()))
                self._clear(name)
        else:
            self._manifest = replace(self._manifest, parts=earlier.parts)
        self._record()
        if self._make_way(JOB, hashlib.sha256(self._job.encode()).hexdigest()):
            (self.folder / JOB).write(self._job.encode())
        self._begun = True

    def _make_way(self, name: str, digest: str) -> bool:
        """Clear the place for a file of this digest, and return True, unless the run has written the same before."""
        file = self.folder / name
        if digest == self._manifest.digests.get(name) and file.is_file():
            if digest_of(file) != digest:
                self._tell(f"{file} has been edited. The run has nothing new for it, and has left it as it is.")
            return False
        self._clear(name, coming=digest)
        self._manifest = replace(self._manifest, digests=self._manifest.digests | {name: digest})
        self._record(name)
        return True

    def _clear(self, name: str, coming: str | None = None) -> None:
        """Remove an output. A file is spared if it is neither what was written nor what is `coming` in its place."""
        for note in spare(self.folder / name, [self._manifest.digests.get(name), coming]):
            self._tell(note)
        remove_output(self.folder / name)

    def _tell(self, note: str) -> None:
        """At once, since the run may yet fail, and again in its summary, which is all that Python shows."""
        self.claim.watcher.note(note)
        self.notes.append(note)

    def _record_parts(self, output: str, names: list[str]) -> None:
        self._manifest = replace(self._manifest, parts=self._manifest.parts | {output: names})
        self._record()

    def _record(self, *outputs: str) -> None:
        self._manifest = replace(self._manifest, outputs=tuple(sorted({*self._manifest.outputs, *outputs})))
        (self.folder / MANIFEST).write(json.dumps(asdict(self._manifest), indent=1).encode())


@contextmanager
def open_run(folder: Place, manifest: Manifest, job: str, overwrite: bool, watcher: Watcher) -> Iterator[Run]:
    _earlier_run(folder)  # refuse somebody else's folder before putting a lock in it
    with claim(folder, watcher) as claimed:
        yield Run(claimed, manifest, job, overwrite)


def _earlier_run(folder: Place) -> Manifest | None:
    if not contents(folder):
        return None
    try:
        recorded = {"text_rules": 1} | json.loads((folder / MANIFEST).read())
        if "parts" not in recorded:
            recorded["parts"] = {name: unrecorded_parts(folder / name) for name in recorded.get("outputs", ())}
        return Manifest(**recorded)
    except (FileNotFoundError, ValueError, TypeError):
        raise InputError(f"{folder} is not a softcount run and is not empty. Name a new or empty folder.") from None
