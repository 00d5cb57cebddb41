"""Reading `--precision`: a share for all the accepted rows, shares for single classes, or both."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from softcount.errors import InputError, nearest

Given = float | str | dict[str, float] | tuple[float | str | dict[str, float], ...] | None


@dataclass(frozen=True)
class Wanted:
    overall: float | None
    by_class: Mapping[str, float]

    @staticmethod
    def of(given: Given) -> "Wanted":
        shares: dict[str | None, float] = {}
        for name, share in _pairs(given):
            if shares.setdefault(name, share) != share:
                whose = "" if name is None else f" for {name!r}"
                raise InputError(f"--precision is given as both {shares[name]} and {share}{whose}. Give only one.")
        return Wanted(shares.get(None), {name: share for name, share in shares.items() if name is not None})

    @property
    def spelt(self) -> Given:
        """One spelling for all the ways to ask for the same, so that a run knows its own settings again."""
        pairs = tuple(f"{name}={share}" for name, share in sorted(self.by_class.items()))
        if not pairs:
            return self.overall
        return pairs if self.overall is None else (self.overall, *pairs)

    def among(self, classes: Sequence[str], other: str | None, fold_case: bool) -> "Wanted":
        """With the names as the classes have them. `other` is the label that means no class."""
        pairs = tuple({name.lower() if fold_case else name: share} for name, share in self.by_class.items())
        by_class = Wanted.of(pairs).by_class
        for name in by_class:
            if name == other:
                raise InputError(f"--precision names {name!r}, which means no class and is never accepted.")
            if name not in classes:
                raise InputError(f"--precision names {name!r}, which is not a class.{nearest(name, list(classes))}")
        return Wanted(self.overall, by_class)

    def for_each(self, classes: Sequence[str]) -> dict[str, float]:
        """The precision by which each class is judged: its own, or else any overall one."""
        return (dict.fromkeys(classes, self.overall) if self.overall else {}) | dict(self.by_class)


def _pairs(given: Given) -> Iterator[tuple[str | None, float]]:
    """Each class with its share. The overall share has None for a class."""
    for one in () if given is None else given if isinstance(given, tuple) else (given,):
        if isinstance(one, dict):
            yield from ((name, _share(share, f"{name}={share}")) for name, share in one.items())
        else:
            name, equals, share = str(one).rpartition("=")  # A class's name may hold the sign too.
            yield name if equals else None, _share(share, str(one))


def _share(value: Any, shown: str) -> float:
    try:
        share = float(value)
    except ValueError:
        raise InputError(f"--precision cannot be {shown!r}. Expected a number, or CLASS=NUMBER.") from None
    if not 0 < share < 1:
        raise InputError(f"--precision cannot be {shown!r}. Expected a number between 0 and 1, such as 0.9.")
    return share
