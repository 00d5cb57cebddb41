"""Job files: one verb with its options, or a chain of such steps."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from importlib import import_module
from types import ModuleType
from typing import Any

from softcount.errors import InputError, nearest
from softcount.tasks import verbs
from softcount.tasks.jobs import make_job, resolved, with_paths
from softcount.tasks.options import Distributed, Job, Learning, Size, Writing, option, redefault, required


@dataclass(frozen=True, kw_only=True)
class Chain(Distributed):
    """Steps that run in order on one cluster. Each writes to the folder of its name within `out`."""

    out: str = required("The folder to write.", "output")
    overwrite: bool = redefault(Writing, "overwrite", False)
    sample: Size | None = redefault(Learning, "sample", None)
    profile: bool = redefault(Learning, "profile", False)
    steps: dict[str, Any] = option(None, "The steps' jobs, by name.")

    @classmethod
    def verb(cls) -> str:
        return "a chain"

    @classmethod
    def task(cls) -> ModuleType:
        return import_module("softcount.tasks.chain")


def read_job(path: str, overrides: Mapping[str, Any]) -> Job:
    try:
        with open(path, encoding="utf-8-sig") as stream:
            values = tomllib.loads(stream.read()) | dict(overrides)
        return _chain(values) if "steps" in values else _job(values)
    except OSError as error:
        raise InputError(f"Cannot read the job file {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error


def _job(values: dict[str, Any]) -> Job:
    return make_job(_spec(values), {name: value for name, value in values.items() if name != "verb"})


def _spec(values: dict[str, Any]) -> type[Job]:
    if "verb" not in values:
        raise InputError('a job needs its verb, such as verb = "classify", or else [steps.NAME] tables that have one.')
    if (verb := str(values["verb"])) not in verbs():
        raise InputError(f"there is no verb {verb!r}.{nearest(verb, list(verbs()))}")
    return verbs()[verb]


def _chain(values: dict[str, Any]) -> Chain:
    tables = values.pop("steps")
    if not (tables and isinstance(tables, dict) and all(isinstance(table, dict) for table in tables.values())):
        raise InputError("each step is a table with a name of its own, as in [steps.corpus].")
    chain = resolved(make_job(Chain, values))
    steps: dict[str, Job] = {}
    for name, table in tables.items():
        try:
            steps[name] = _step(name, table, chain, steps)
        except InputError as error:
            raise InputError(f"in step {name!r}, {error}") from error
    return replace(chain, steps=steps)


def _step(name: str, table: dict[str, Any], chain: Chain, earlier: Mapping[str, Job]) -> Job:
    if not re.fullmatch(r"\w[\w-]*", name):
        raise InputError("the name must be of letters, digits and hyphens, since it names a folder.")
    for key in table.keys() & {"scheduler", "workers"}:
        raise InputError(f"{key} belongs at the top of the file: all steps share one cluster.")
    outputs = {before: str(job.out) for before, job in earlier.items() if isinstance(job, Writing)}

    def output(reference: re.Match[str]) -> str:
        if reference[1] not in outputs:
            mend = nearest(reference[1], list(outputs)) if outputs else ""
            raise InputError(f"{reference[0]} names no earlier step that writes a folder.{mend}")
        return outputs[reference[1]]

    shared = {
        "out": f"{chain.out}/{name}",
        "overwrite": chain.overwrite,
        "sample": chain.sample,
        "profile": chain.profile,
    }
    known = {field.name for field in fields(_spec(table))}
    job = _job({key: value for key, value in shared.items() if value and key in known} | table)
    return resolved(with_paths(job, lambda path: re.sub(r"^\{([^{}]*)\}", output, path)))
