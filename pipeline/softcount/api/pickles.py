"""Pickled estimators, which open however softcount's modules have moved since.

Left to itself, a pickle names each class by its module. So an estimator is pickled under its public name, and the
records in it under their stored names. Anything else, such as an array or a scikit-learn learner, pickles itself.
"""

from dataclasses import dataclass, is_dataclass
from typing import Any

import softcount
from softcount.errors import InputError
from softcount.store.names import UnknownName, has_stored_name, stored_name
from softcount.store.records import record_of, stored_fields


def reduced(estimator: object) -> tuple[Any, ...]:
    """What an estimator's `__reduce__` returns."""
    kind, state = type(estimator), _with_stand_ins(estimator.__getstate__())
    if getattr(softcount, kind.__name__, None) is kind:
        return _from_pickle, (kind.__name__, {}), state
    return object.__new__, (kind,), state  # a user's subclass


def _with_stand_ins(value: Any) -> Any:
    if type(value) in (tuple, list):
        return type(value)(map(_with_stand_ins, value))
    if type(value) is dict:
        return {key: _with_stand_ins(item) for key, item in value.items()}
    if is_dataclass(value) and has_stored_name(type(value)):
        return _StandIn(value)
    return value


@dataclass(frozen=True)
class _StandIn:
    """It goes into a pickle, and its record comes out."""

    record: object

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_pickle, (stored_name(type(self.record)), _with_stand_ins(stored_fields(self.record)))


def _from_pickle(name: str, fields: dict[str, Any]) -> Any:
    """The record of a stored name, or the estimator of a public name, which the pickle then fills in."""
    if name in softcount.__all__:
        return object.__new__(getattr(softcount, name))
    try:
        return record_of(name, fields)
    except UnknownName as error:
        raise InputError(
            f"The pickle has a part that softcount {softcount.__version__} does not know ({error}). "
            "It was made by a newer version. Upgrade softcount."
        ) from None


_from_pickle.__module__ = "softcount"  # which is the one module that never moves
