"""Copies of pretrained encoders in a saved model's own folder, with which it needs no download."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from softcount.errors import InputError
from softcount.features.pretrained.embedding import Embedding
from softcount.features.pretrained.loading import Pretrained
from softcount.store.model import ENCODERS
from softcount.store.place import Place

CARRIED = f"./{ENCODERS}/"  # starts the name of such a copy in model.json, so that the folder can be moved


def with_copied_encoders(model: Any, folder: Place) -> Any:
    """Copy the model's encoders into its folder, and return the model as it is to be saved there."""
    copies: dict[Pretrained, Pretrained] = {}

    def copied(encoder: Pretrained) -> Pretrained:
        if encoder not in copies:
            name = f"{CARRIED}{len(copies) + 1}"
            target = _local(folder) / name
            encoder.network().save(target)
            # Loading the copy proves that it is whole.
            copies[encoder] = replace(Pretrained.of(str(target), encoder.runtime), model=name)
        return copies[encoder]

    return _with_encoders(model, copied)


def with_found_encoders(model: Any, folder: Place) -> Any:
    """The model that was read from this folder, with the full paths of the encoders that it carries."""

    def found(encoder: Pretrained) -> Pretrained:
        if not encoder.model.startswith(CARRIED):
            return encoder
        return replace(encoder, model=str(_local(folder) / encoder.model))

    return _with_encoders(model, found)


def _local(folder: Place) -> Path:
    if not folder.local:
        raise InputError(f"A model that carries its encoder must be on a disk, and {folder} is not. Use a local copy.")
    return Path(folder.path)


def _with_encoders(part: Any, change: Callable[[Pretrained], Pretrained]) -> Any:
    """A part of a model, with `change` applied to every encoder in it, at any depth."""
    if isinstance(part, Pretrained):
        return change(part)
    if isinstance(part, Embedding):
        return replace(part, **vars(change(part.pretrained)))
    if isinstance(part, tuple | list):
        return tuple(_with_encoders(item, change) for item in part)
    if isinstance(part, dict):
        return {name: _with_encoders(item, change) for name, item in part.items()}
    if is_dataclass(part) and not isinstance(part, type):
        return replace(part, **{one.name: _with_encoders(getattr(part, one.name), change) for one in fields(part)})
    return part
