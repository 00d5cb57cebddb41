"""A pretrained model's files, in a folder or on the Hugging Face Hub."""

import hashlib
import json
import os
import socket
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from softcount.errors import InputError

GRAPHS = ("onnx/model.onnx", "model.onnx")
TOKENISER = "tokenizer.json"
USUAL_FILES = (TOKENISER, "config.json", "modules.json")  # Every model has at least one of these.


@dataclass(frozen=True)
class Repository:
    """Where a model's files are. Those on the Hub are downloaded when they are first asked for."""

    model: str  # a name on the Hub, or the absolute path of a folder
    revision: str | None = None  # the commit on the Hub

    @staticmethod
    def newest(model: str) -> "Repository":
        """The folder of this name if there is one, or else the newest commit of the model on the Hub."""
        folder = os.path.abspath(os.path.expanduser(model))
        if os.path.isdir(folder) or os.path.isabs(model):
            return Repository(folder)
        # The Hub's cache keeps each file in a folder that is named after its commit.
        return Repository(model, Repository(model).require(*USUAL_FILES).parent.name)

    @property
    def is_folder(self) -> bool:
        return os.path.isabs(self.model)

    def find(self, *names: str) -> Path | None:
        """The first of these files that the model has. If the Hub cannot say, that is an error."""
        if self.is_folder:
            return next((file for name in names if (file := Path(self.model, name)).is_file()), None)
        from softcount.features.pretrained.hub import downloaded  # It needs an extra.

        return downloaded(self.model, self.revision, names)

    def require(self, *names: str) -> Path:
        """The first of these files that the model has. If it has none, the error says what to do."""
        if self.is_folder and not os.path.isdir(self.model):
            raise InputError(
                f"Cannot find the encoder's folder {self.model} on {socket.gethostname()}. On a cluster, every worker "
                "needs it at that path."
            )
        if file := self.find(*names):
            return file
        raise InputError(
            f"Cannot find {' or '.join(names)} in {self.model}. Name a folder or a model on the Hugging Face Hub, such "
            "as embedding:Xenova/all-MiniLM-L6-v2. For a private model, log in with `hf auth login`."
        )

    def settings(self, name: str) -> Any:
        """The content of a JSON file, or an empty mapping if the model has no such file."""
        file = self.find(name)
        try:
            return json.loads(file.read_bytes()) if file else {}
        except ValueError as error:
            raise InputError(f"The {name} of {self.model} is not JSON: {error}.") from None


@dataclass(frozen=True)
class Files:
    """The files from which a network was loaded, as they were at the time."""

    stamps: Mapping[Path, tuple[int, int] | None]
    digest: str
    graph_digest: str | None = None  # Models of softcount 0.1.0 hold this: it leaves out weights in separate files.

    @staticmethod
    def of(files: Iterable[Path]) -> "Files":
        stamps = {file: _stamp(file) for file in files}
        return Files(stamps, digest_of(stamps))

    def changed(self) -> bool:
        return any(_stamp(file) != stamp for file, stamp in self.stamps.items())


def digest_of(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:32]


def _stamp(file: Path) -> tuple[int, int] | None:
    """The file's size and the time of its last change, or None if it has gone."""
    with suppress(OSError):
        status = file.stat()
        return status.st_size, status.st_ctime_ns
    return None
