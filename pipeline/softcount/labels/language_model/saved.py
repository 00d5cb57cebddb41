"""The file of one model's answers to one prompt. It is JSON Lines, which can grow by an answer at a time."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from softcount.corpus.formats.tables.escaping import HOW_CHOSEN
from softcount.errors import InputError
from softcount.labels.chosen import Reason, pick_cell
from softcount.labels.language_model.prompt import Prompt
from softcount.store.place import Place
from softcount.store.runs.claim import TEACHER_LABELS

AT_RANDOM, UNSURE, TO_MEASURE = "at random", "unsure", "to measure the model"  # why a row was asked about


@dataclass(frozen=True)
class ModelAnswer:
    key: str  # of the row, from `row_keys`. As a number, other programs would round it
    answer: str | None  # None if the reply gave no class
    asked: str
    reply: str = ""  # the start of such a reply


@dataclass(frozen=True)
class _Line:
    """What is read back. It lies apart from the row's own columns, which may have any names."""

    teacher_request: ModelAnswer


class SavedAnswers:
    def __init__(self, folder: Place, prompt: Prompt) -> None:
        self.file, self._source = file_for(folder, prompt), prompt.model
        self.answers: dict[int, ModelAnswer] = {}
        content = self.file.read() if self.file.exists() else b""
        self._lines = [line + b"\n" for line in content.splitlines() if line.strip()]
        self._can_append = self.file.local and content.endswith(b"\n")
        for number, line in enumerate(self._lines, 1):
            try:
                answer = msgspec.json.decode(line, type=_Line).teacher_request
                self.answers[int(answer.key)] = answer
            except (ValueError, msgspec.DecodeError):
                if number < len(self._lines) or content.endswith(b"\n"):
                    raise InputError(f"Line {number:,} of {self.file} is no saved answer. Remove it.") from None
                self._lines.pop()  # A killed run left half of it.

    def add(self, answer: ModelAnswer, cells: Mapping[str, Any], label_column: str) -> None:
        """`cells` are the row's id and text. With them, --labelled can read the file.

        There, a check row has no label, and every other row counts as picked, so that none judges a model.
        """
        label = None if answer.asked == TO_MEASURE else answer.answer
        chosen = pick_cell(Reason.UNSURE if answer.asked == UNSURE else Reason.TYPICAL, 1)
        record = {
            **cells,
            label_column: label,
            "source": self._source,
            HOW_CHOSEN: chosen,
            "teacher_request": vars(answer),
        }
        self._lines.append(json.dumps(record, ensure_ascii=False, default=str).encode() + b"\n")
        if self._can_append:
            with open(self.file.path, "ab") as stream:
                stream.write(self._lines[-1])
                stream.flush()
                os.fsync(stream.fileno())
        else:
            self.file.write(b"".join(self._lines))
            self._can_append = self.file.local
        self.answers[int(answer.key)] = answer


def file_for(folder: Place, prompt: Prompt) -> Place:
    return folder / f"{TEACHER_LABELS}{prompt.digest}.jsonl"


def other_files(folder: Place, prompt: Prompt) -> list[str]:
    """The names of those that hold the answers of another model, or to another prompt."""
    return [name for name in folder.names() if name.startswith(TEACHER_LABELS) and prompt.digest not in name]
