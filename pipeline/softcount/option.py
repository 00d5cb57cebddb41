"""Declaring an option. Its flag, job-file key, Python argument and help all come from one dataclass field."""

from collections.abc import Collection, Mapping
from dataclasses import MISSING, field, fields
from typing import Annotated, Any, Literal

from msgspec import Meta

from softcount.errors import InputError

Count = Annotated[int, Meta(ge=0)]
Size = Annotated[int, Meta(ge=1)]
Amount = Annotated[float, Meta(ge=0, le=1e300)]
Positive = Annotated[float, Meta(gt=0, le=1e300)]
Share = Annotated[float, Meta(ge=0, le=1)]
Names = tuple[str, ...]
OneOrMore = str | Names  # a list that a job holds as a string while it has one value, and so records as one
PerFile = str | dict[str, str] | None

Kind = Literal["setting", "data", "file", "run", "output", "circumstance"]
"""A run's result depends on its settings, and on the `data`, `file` and `run` that it reads; not on the others."""


def option(
    default: Any,
    help: str,
    kind: Kind = "setting",
    *,
    positional: bool = False,
    keywords: Names = (),
    choices: Collection[str] = (),
) -> Any:
    """`keywords` are the values of a path option that are not paths. `choices` stand in for a `Literal` type."""
    metadata = {"help": help, "kind": kind, "positional": positional, "keywords": keywords, "choices": choices}
    return field(default=default, metadata=metadata)


def required(help: str, kind: Kind = "setting", *, positional: bool = False) -> Any:
    return option(MISSING, help, kind, positional=positional)


def redefault(spec: Any, name: str, default: Any) -> Any:
    """An inherited option, with another default."""
    return field(default=default, metadata=spec.__dataclass_fields__[name].metadata)


def users_of(options: Mapping[str, Collection[str]]) -> dict[str, Names]:
    """Turn "the options of each method" into "the methods that use each option", as `refuse_unused` takes it."""
    names = dict.fromkeys(name for used in options.values() for name in used)
    return {name: tuple(user for user in options if name in options[user]) for name in names}


def refuse_unused(job: Any, users: Mapping[str, Names], by: str = "method", chosen: Collection[str] = ()) -> None:
    """Refuse an option that was given although the chosen method would ignore it.

    `users` lists the methods that use each option. The same check serves learners or features: name their option in
    `by`, and pass the `chosen` ones if that option's own value does not list them.
    """
    chosen = list(dict.fromkeys(chosen or [getattr(job, by)]))
    for name, flag in _given(job, users):
        if not set(chosen) & set(users[name]):
            kinds, others = by.removesuffix("s") + "s", ", ".join(users[name])
            raise InputError(f"--{by} {' '.join(chosen)} has no use for {flag}. These {kinds} do: {others}.")


def refuse_without(job: Any, names: Collection[str], needed: str, present: object) -> None:
    """Refuse options that mean nothing unless something else is `present`."""
    if not present and (given := _given(job, names)):
        _, flag = given[0]
        raise InputError(f"{flag} has no effect without {needed}.")


def _given(job: Any, names: Collection[str]) -> list[tuple[str, str]]:
    """Those of the options that are not at their defaults, each with its flag."""
    changed = [one.name for one in fields(job) if one.name in names and getattr(job, one.name) != one.default]
    return [(name, "--" + name.replace("_", "-")) for name in changed]
