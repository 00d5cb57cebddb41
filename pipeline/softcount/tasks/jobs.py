"""Jobs to and from plain values: flags, job files and Python arguments are all checked here."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import fields, replace
from difflib import get_close_matches
from typing import Any, Literal, TypeVar, get_args, get_origin

import msgspec
import tomli_w

from softcount.errors import InputError
from softcount.tasks import verbs
from softcount.tasks.options import Job, Kind, Names

J = TypeVar("J", bound=Job)


def key(name: str) -> str:
    """An option's name in a job file, and after the two hyphens of its flag."""
    return name.replace("_", "-")


def make_job(spec: type[J], values: Mapping[str, Any]) -> J:
    known = {field.name: field for field in fields(spec)}
    given = {name.replace("-", "_"): value for name, value in values.items()}
    for name, value in given.items():
        if name not in known:
            raise InputError(f"{spec.verb()} has no option {key(name)!r}.{nearest(key(name), list(map(key, known)))}")
        given[name] = _converted(name, known[name].type, value)
    try:
        return msgspec.convert(given, spec)
    except msgspec.ValidationError as error:  # a missing option, or the spec's own objection
        raise InputError(
            re.sub(r"Object missing required field `(\w+)`", r"The option \1 is missing.", str(error))
        ) from None


def nearest(word: str, choices: list[str]) -> str:
    close = get_close_matches(word, choices, 1)
    return f" Did you mean {close[0]!r}?" if close else f" The choices are: {', '.join(choices)}."


def choices(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in choices(part)]


def _converted(name: str, annotation: Any, value: Any) -> Any:
    value = _plain(value)
    if isinstance(value, str) and annotation == Names:
        value = (value,)
    try:
        return msgspec.convert(value, annotation, strict=False)
    except msgspec.ValidationError as error:
        mend = nearest(str(value), list(map(str, listed))) if (listed := choices(annotation)) else f" {error}."
        raise InputError(f"--{key(name)} cannot be {value!r}.{mend}") from None


def _plain(value: Any) -> Any:
    """Paths as strings, and NumPy's numbers as Python's."""
    if isinstance(value, list | tuple):
        return tuple(map(_plain, value))
    if isinstance(value, dict):
        return {str(name): _plain(item) for name, item in value.items()}
    return os.fspath(value) if isinstance(value, os.PathLike) else value.tolist() if hasattr(value, "tolist") else value


def paths(job: Job, *kinds: Kind) -> dict[str, Names]:
    """The paths that are given in options of these kinds."""
    values = {field: getattr(job, field.name) for field in fields(job) if field.metadata["kind"] in kinds}
    return {
        field.name: (value,) if isinstance(value, str) else value
        for field, value in values.items()
        if value and value not in field.metadata["keywords"]
    }


def resolved(job: J) -> J:
    """With absolute paths, which mean the same from any folder and on any worker."""
    changes: dict[str, Any] = {}
    for name, given in paths(job, "data", "file", "run", "output").items():
        absolute = tuple(path if "://" in path else os.path.abspath(os.path.expanduser(path)) for path in given)
        changes[name] = absolute[0] if isinstance(getattr(job, name), str) else absolute
    return replace(job, **changes)


def values_of(job: Job, *kinds: Kind) -> dict[str, Any]:
    """In JSON's types, by key."""
    chosen = [field.name for field in fields(job) if not kinds or field.metadata["kind"] in kinds]
    return msgspec.json.decode(
        msgspec.json.encode({key(name): getattr(job, name) for name in chosen}, enc_hook=repr), type=dict
    )


def job_text(job: Job) -> str:
    values = {name: value for name, value in values_of(job).items() if value is not None and name != "overwrite"}
    return tomli_w.dumps({"verb": job.verb()} | values)


def read_job(path: str, overrides: Mapping[str, Any]) -> Job:
    try:
        with open(path, encoding="utf-8-sig") as stream:
            values = tomllib.loads(stream.read())
        verb = values.pop("verb", "")
        if verb not in list(verbs()):
            raise InputError(
                f'a job starts with its verb, such as verb = "classify".{nearest(str(verb), list(verbs()))}'
            )
        return make_job(verbs()[verb], values | dict(overrides))
    except OSError as error:
        raise InputError(f"Cannot read the job file {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error
