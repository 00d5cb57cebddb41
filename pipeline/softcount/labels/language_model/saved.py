"""The files of one model's answers to one prompt. They are JSON Lines, which can grow by an answer at a time.

A run's folder has a label file. The cache has the same answers without the rows' text, for runs in other folders.
"""

import codecs
import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from threading import Lock
from typing import Any

import msgspec

from softcount.corpus.formats.tables.escaping import HOW_CHOSEN
from softcount.errors import InputError
from softcount.labels.chosen import Reason, pick_cell
from softcount.labels.language_model.prompt import Prompt
from softcount.store.place import Place
from softcount.store.runs.claim import TEACHER_LABELS
from softcount.store.vector_cache import USUAL_FOLDER, VARIABLE

AT_RANDOM, UNSURE, TO_MEASURE = "at random", "unsure", "to measure the model"  # why a row was asked about
MODEL_CELL = pick_cell(Reason.MODEL, 1)  # by which any job knows a model-labelled row, and lets it judge nothing


@dataclass(frozen=True)
class ModelAnswer:
    key: str  # of the row, from `row_keys`. As a number, other programs would round it
    answer: str | None  # None if the reply gave no class
    asked: str
    reply: str = ""  # the start of such a reply
    examples: tuple[str, ...] = ()  # the keys of the prompt's, by which a later run finds the same prompt


@dataclass(frozen=True)
class _Line:
    """What is read back. It lies apart from the row's own columns, which may have any names."""

    teacher_request: ModelAnswer


class AnswerFile:
    def __init__(self, file: Place) -> None:
        self.file, self.answers = file, dict[int, ModelAnswer]()
        content = file.read().removeprefix(codecs.BOM_UTF8) if file.exists() else b""
        self._lines = [line + b"\n" for line in content.splitlines() if line.strip()]
        self._can_append = file.local and content.endswith(b"\n")
        for number, line in enumerate(self._lines, 1):
            try:
                answer = msgspec.json.decode(line, type=_Line).teacher_request
                self.answers[int(answer.key)] = answer
            except (ValueError, msgspec.DecodeError):
                if number < len(self._lines) or content.endswith(b"\n"):
                    raise InputError(f"Line {number:,} of {file} is no saved answer. Remove it.") from None
                self._lines.pop()  # A killed run left half of it.

    def add(self, answers: Mapping[ModelAnswer, Mapping[str, Any]]) -> None:
        """Write those that it lacks, each after its other cells."""
        new = {int(one.key): one for one in answers if int(one.key) not in self.answers}
        records = [{**answers[one], "teacher_request": vars(one)} for one in new.values()]
        lines = [json.dumps(record, ensure_ascii=False, default=str).encode() + b"\n" for record in records]
        if not lines:
            return
        self._lines += lines
        if self._can_append:
            with open(self.file.path, "ab") as stream:
                stream.write(b"".join(lines))
                stream.flush()
                os.fsync(stream.fileno())
        else:
            self.file.write(b"".join(self._lines))
            self._can_append = self.file.local
        self.answers |= new


class SavedAnswers:
    """Several threads may add to them."""

    def __init__(self, prompt: Prompt, cache: Place, run: Place | None, label_column: str) -> None:
        self._cached = AnswerFile(file_for(cache, prompt))
        self._own = AnswerFile(file_for(run, prompt)) if run else None
        self._source, self._label_column, self._lock = prompt.model, label_column, Lock()
        self.files = [one.file for one in (self._own, self._cached) if one]
        self.answers = self._cached.answers | (self._own.answers if self._own else {})

    def __str__(self) -> str:
        return " and ".join(map(str, self.files))

    def make_room(self) -> None:
        """Find out that answers cannot be kept before any is paid for."""
        folder = self._cached.file.parent
        try:
            if folder.local:
                os.makedirs(folder.path, mode=0o700, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot keep answers in {folder}: {error}. Set {VARIABLE} to another folder.") from error

    def add(self, answers: Mapping[ModelAnswer, Mapping[str, Any]]) -> None:
        """With each are its row's id and text, so that --labelled can read the run's file."""
        with self._lock:
            if self._own:
                self._own.add({answer: {**cells, **self._as_label(answer)} for answer, cells in answers.items()})
            self._cached.add({replace(answer, reply=""): {} for answer in answers})  # A reply may repeat the text.
            self.answers |= {int(answer.key): answer for answer in answers}

    def _as_label(self, answer: ModelAnswer) -> dict[str, Any]:
        """A row that people have labelled gets no label."""
        return {
            self._label_column: None if answer.asked == TO_MEASURE else answer.answer,
            "source": self._source,
            HOW_CHOSEN: MODEL_CELL,
        }


def cache_for(endpoint: str, model: str) -> Place:
    """Two servers may give one name to different models, so they share no answers."""
    digest = hashlib.sha256(json.dumps([endpoint.rstrip("/"), model]).encode()).hexdigest()[:10]
    return Place.at(os.environ.get(VARIABLE) or USUAL_FOLDER) / "answers" / digest


def file_for(folder: Place, prompt: Prompt) -> Place:
    return folder / f"{TEACHER_LABELS}{prompt.digest}.jsonl"


def answer_files(folder: Place) -> list[Place]:
    return [folder / name for name in folder.names() if name.startswith(TEACHER_LABELS)]
