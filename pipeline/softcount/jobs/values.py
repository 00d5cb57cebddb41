"""Jobs to and from plain values: flags, job files and Python arguments are all checked here."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import Field, fields, replace
from typing import Any, Literal, TypeVar, get_args, get_origin

import msgspec
import tomli_w

from softcount.engine.launch.deployment import is_cluster_file
from softcount.errors import InputError, nearest
from softcount.features.kinds import KINDS, RUN, is_encoder
from softcount.jobs.options import Job, SchedulerOptions, TeacherOptions, is_language_model
from softcount.option import Kind, Names, OneOrMore

J = TypeVar("J", bound=Job)

ONE_OR_MORE = (OneOrMore, OneOrMore | None)
SAVED_RUN = f"{RUN}:"  # among --features or --views, this starts the path of a saved run

# In URLs of these protocols, the part before an @ is a container, a user or a repository. In others it may be a token.
NAMES_BEFORE_AT = "abfss?|az|adl|wasbs?|s?ftp|ssh|smb|(web)?hdfs|git|github|hf"
CREDENTIALS = re.compile(
    rf"""
    (?<![\w+]) (?!(?:{NAMES_BEFORE_AT})://) [\w+]+ :// [^/@?]+ @  # a user name, which may be a token
    | (?<!github) :// [^/@:]* : (?!:) [^@]* @  # a password
    | :// .* [?&] [\w-]* (sig|token|key|secret|credential|pass|pwd|auth|jwt) [\w-]* =
    """,
    re.IGNORECASE | re.VERBOSE,
)


def key(name: str) -> str:
    """An option's name in a job file, and after the two hyphens of its flag."""
    return name.replace("_", "-")


def make_job(spec: type[J], values: Mapping[str, Any]) -> J:
    known = {field.name: field for field in fields(spec)}
    given: dict[str, Any] = {}
    for spelling, value in values.items():
        if (name := spelling.replace("-", "_")) not in known:
            raise InputError(f"{spec.verb} has no option {key(name)!r}.{nearest(key(name), list(map(key, known)))}")
        give(given, name, _converted(known[name], value))
    for name, value in given.items():
        if known[name].type in ONE_OR_MORE and value is not None:
            given[name] = _one_or_more(name, value)
    try:
        return msgspec.convert(given, spec)
    except msgspec.ValidationError as error:  # a missing option, or an error from the spec's `__post_init__`
        raise InputError(
            re.sub(r"Object missing required field `(\w+)`", r"The option \1 is missing.", str(error))
        ) from None


def _one_or_more(name: str, values: Names) -> OneOrMore:
    if not (distinct := tuple(dict.fromkeys(values))):
        raise InputError(f"--{key(name)} needs at least one value.")
    return distinct if len(distinct) > 1 else distinct[0]


def give(given: dict[str, Any], name: str, value: Any) -> None:
    """Add an option's value to those given so far, and lose none: lists and pairs add up, and the rest must agree."""
    if name not in given:
        given[name] = value
    elif isinstance(given[name], tuple) and isinstance(value, tuple):
        given[name] += value
    elif isinstance(given[name], dict) and isinstance(value, dict):
        for shared in sorted(given[name].keys() & value.keys()):
            _require_same(name, f"{shared}={given[name][shared]}", f"{shared}={value[shared]}")
        given[name] = given[name] | value
    else:
        _require_same(name, given[name], value)


def _require_same(name: str, earlier: Any, later: Any) -> None:
    if earlier != later:
        _refuse_credentials(name, (earlier, later))
        raise InputError(f"--{key(name)} is given as both {_shown(earlier)} and {_shown(later)}. Give only one.")


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return repr(" ".join(f"{name}={item}" for name, item in value.items()) if isinstance(value, dict) else value)


def choices(field: Field[Any]) -> list[Any]:
    """The values that an option may have, if they can be listed."""
    return list(field.metadata["choices"]) or _literals(field.type)


def _literals(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in _literals(part)]


def _converted(field: Field[Any], value: Any) -> Any:
    name, annotation = field.name, field.type
    value = _plain(value)
    if isinstance(value, str) and annotation in (Names, *ONE_OR_MORE):
        value = (value,)
    if isinstance(value, tuple) and annotation is str:
        if len(value) != 1:
            raise InputError(f"--{key(name)} takes one value in this verb, not {len(value)}.")
        (value,) = value
    _refuse_credentials(name, value)
    if field.metadata["choices"] and value not in choices(field):
        raise InputError(f"--{key(name)} cannot be {value!r}.{nearest(str(value), choices(field))}")
    try:
        return msgspec.convert(value, annotation, strict=False)
    except msgspec.ValidationError as error:
        is_integer_out_of_range = str(value).lstrip("-").isdigit() and "`int`" in str(error)
        listed = [] if is_integer_out_of_range else choices(field)
        hint = nearest(str(value), list(map(str, listed))) if listed else f" {_in_plain_words(error)}."
        raise InputError(f"--{key(name)} cannot be {value!r}.{hint}") from None


def _refuse_credentials(name: str, value: Any) -> None:
    if any(CREDENTIALS.search(str(one)) for one in (value if isinstance(value, tuple) else (value,))):
        raise InputError(  # the message must not repeat the URL
            f"A URL given as {key(name)} holds credentials, which would be written to job.toml and to logs. "
            "Put them in the environment or in fsspec's configuration, here and on the workers."
        )


def _in_plain_words(error: msgspec.ValidationError) -> str:
    message = str(error).replace(" | null`", "`").removesuffix(", got `str`")
    return message.replace("`int`", "a whole number").replace("`float`", "a number")


def _plain(value: Any) -> Any:
    """The value with its paths turned into strings, and NumPy's numbers into Python's."""
    if isinstance(value, list | tuple):
        return tuple(map(_plain, value))
    if isinstance(value, dict):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def paths(job: Job, *kinds: Kind) -> dict[str, Names]:
    """The paths that are given in options of these kinds."""
    values = {field: getattr(job, field.name) for field in fields(job) if field.metadata["kind"] in kinds}
    return (_named_runs(job) if "run" in kinds else {}) | {
        field.name: (value,) if isinstance(value, str) else value
        for field, value in values.items()
        if value and value not in field.metadata["keywords"] and not (is_encoder(value) or is_language_model(value))
    }


def _named_runs(job: Job) -> dict[str, Names]:
    runs = {}
    for name in ("features", "views"):
        runs[name] = [one.removeprefix(SAVED_RUN) for one in getattr(job, name, ()) if one.startswith(SAVED_RUN)]
    return {name: tuple(given) for name, given in runs.items() if given}


def with_paths(job: J, change: Callable[[str], str]) -> J:
    changes: dict[str, Any] = {}
    for name, given in paths(job, "data", "file", "run", "output").items():
        changes[name] = change(given[0]) if isinstance(getattr(job, name), str) else tuple(map(change, given))
    for name in _named_runs(job):
        changes[name] = tuple(
            SAVED_RUN + change(one.removeprefix(SAVED_RUN)) if one.startswith(SAVED_RUN) else one
            for one in getattr(job, name)
        )
    return replace(job, **changes)


def resolved(job: J) -> J:
    """The job with absolute paths, which mean the same from any folder and on any worker."""
    if isinstance(job, SchedulerOptions) and is_cluster_file(job.scheduler):
        job = replace(job, scheduler=_absolute(str(job.scheduler)))
    if isinstance(job, TeacherOptions) and job.teacher:
        job = replace(job, teacher=_with_model_path(job.teacher))
    named: dict[str, Any] = {name: getattr(job, name) for name in ("features", "views") if hasattr(job, name)}
    return with_paths(replace(job, **{name: tuple(map(_with_model_path, named[name])) for name in named}), _absolute)


def _with_model_path(features: str) -> str:
    """Make the MODEL of `kind:MODEL` an absolute path if a folder has that name. Return other features unchanged."""
    kind, _, model = features.partition(":")
    is_folder = kind in KINDS and KINDS[kind].argument == "MODEL" and model and os.path.isdir(_absolute(model))
    return f"{kind}:{_absolute(model)}" if is_folder else features


def _absolute(path: str) -> str:
    return path if "://" in path or not path else os.path.abspath(os.path.expanduser(path))


def values_of(job: Job, *kinds: Kind) -> dict[str, Any]:
    """The job's options of these kinds, or all of them, in JSON's types and under their job-file keys."""
    chosen = [field.name for field in fields(job) if not kinds or field.metadata["kind"] in kinds]
    return msgspec.json.decode(
        msgspec.json.encode({key(name): getattr(job, name) for name in chosen}, enc_hook=repr), type=dict
    )


def settings_of(job: Job) -> dict[str, Any]:
    """The verb and every option that affects the result. Input files are compared separately, by their digests."""
    keywords = {name: value for name, value in values_of(job, "run").items() if name not in map(key, paths(job, "run"))}
    return {"verb": job.verb} | values_of(job, "setting", "file") | keywords


def job_text(job: Job) -> str:
    values = {name: value for name, value in values_of(job).items() if value is not None and name != "overwrite"}
    return tomli_w.dumps({"verb": job.verb} | values)
