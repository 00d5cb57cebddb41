"""Estimators that softcount 0.1.0 or 0.2.0 pickled. Those two versions named each class by where it was at the time."""

import tomllib
from pathlib import Path
from typing import IO, Any

from joblib.numpy_pickle import NumpyUnpickler

import softcount
from softcount.store.names import CLASSES
from softcount.store.records import record_of


def unpickle(stream: IO[bytes]) -> Any:
    """`pickle.load`, for estimators from softcount 0.1.0 and 0.2.0 too. A pickle can run code: open only your own."""
    return _Unpickler(stream).load()


class _Unpickler(NumpyUnpickler):  # type: ignore[misc]
    """It reads plain pickles, and those of `joblib.dump`."""

    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__("", stream, ensure_native_byte_order=True)
        self._stored_names = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())

    def find_class(self, module: str, name: str) -> Any:
        package, _, within = module.partition(".")
        if package == "softcount":
            location = f"{within}.{name}"
            if (stored := self._stored_names.get(location, location)) in CLASSES:
                return _blank_record(stored)
            if name in softcount.__all__:
                return getattr(softcount, name)
        return super().find_class(module, name)


def _blank_record(name: str) -> type:
    """A class whose instances become records when they are given their fields, which may since have been renamed."""

    class Blank:
        def __setstate__(self, fields: dict[str, Any]) -> None:
            record = record_of(name, fields)
            vars(self).update(vars(record))
            self.__class__ = type(record)

    return Blank
