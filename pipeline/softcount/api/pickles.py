"""Estimators that an earlier version pickled. A pickle names its classes by where they were at the time."""

import pickle
from dataclasses import is_dataclass
from typing import IO, Any

from softcount.store.names import CLASSES, FIELDS, stored_class, stored_name

MOVED = {"softcount.models.learner": "softcount.models.classification.learner"}  # not in CLASSES: only ever pickled


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        stored = f"{module.removeprefix('softcount.')}.{name}"
        if module.startswith("softcount.") and stored in CLASSES:
            return stored_class(stored)
        return super().find_class(MOVED.get(module, module), name)


def unpickle(stream: IO[bytes]) -> Any:
    """`pickle.load`, for estimators from softcount 0.1.0 too. A pickle can run any code, so open only your own."""
    loaded = _Unpickler(stream).load()
    _rename_fields(loaded, set())
    return loaded


def _rename_fields(value: Any, seen: set[int]) -> None:
    """Give renamed fields their new names. This looks at any depth, since an estimator may be a step of a pipeline."""
    if id(value) in seen:
        return
    seen.add(id(value))
    if is_dataclass(value) and type(value) in map(stored_class, FIELDS):
        for old, new in FIELDS[stored_name(type(value))].items():
            if old in vars(value):
                vars(value)[new] = vars(value).pop(old)
    if isinstance(value, list | tuple):
        parts = list(value)
    elif isinstance(value, dict):
        parts = list(value.values())
    else:
        parts = [] if isinstance(value, type) else list(getattr(value, "__dict__", {}).values())
    for part in parts:
        _rename_fields(part, seen)
