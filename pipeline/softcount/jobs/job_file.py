"""Job files: one verb with its options, or a chain of such steps."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from softcount.errors import InputError, nearest
from softcount.jobs.chain import Chain
from softcount.jobs.options import Job, WritingJob
from softcount.jobs.values import make_job, resolved, with_paths

Verbs = Mapping[str, type[Job]]
"""The spec of each verb that a file may name."""


def read_job(path: str, overrides: Mapping[str, Any], verbs: Verbs) -> Job:
    try:
        with open(path, encoding="utf-8-sig") as stream:
            values = tomllib.loads(stream.read()) | dict(overrides)
        return _chain(values, verbs) if "steps" in values else _job(values, verbs)
    except OSError as error:
        raise InputError(f"Cannot read the job file {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error


def _job(values: dict[str, Any], verbs: Verbs) -> Job:
    return make_job(_spec(values, verbs), {name: value for name, value in values.items() if name != "verb"})


def _spec(values: dict[str, Any], verbs: Verbs) -> type[Job]:
    if "verb" not in values:
        raise InputError('a job needs its verb, such as verb = "classify", or else [steps.NAME] tables that have one.')
    if (verb := str(values["verb"])) not in verbs:
        raise InputError(f"there is no verb {verb!r}.{nearest(verb, list(verbs))}")
    return verbs[verb]


def _chain(values: dict[str, Any], verbs: Verbs) -> Chain:
    tables = values.pop("steps")
    if not (tables and isinstance(tables, dict) and all(isinstance(table, dict) for table in tables.values())):
        raise InputError("each step is a table with a name of its own, as in [steps.corpus].")
    chain = resolved(make_job(Chain, values))
    steps: dict[str, Job] = {}
    for name, table in tables.items():
        try:
            steps[name] = _step(name, table, chain, steps, verbs)
        except InputError as error:
            raise InputError(f"in step {name!r}, {error}") from error
    return replace(chain, steps=steps)


def _step(name: str, table: dict[str, Any], chain: Chain, earlier: Mapping[str, Job], verbs: Verbs) -> Job:
    if not re.fullmatch(r"\w[\w-]*", name):
        raise InputError("the name must be of letters, digits and hyphens, since it names a folder.")
    if misplaced := table.keys() & {"scheduler", "workers"}:
        raise InputError(f"{min(misplaced)} belongs at the top of the file: all steps share one cluster.")
    outputs = {before: str(job.out) for before, job in earlier.items() if isinstance(job, WritingJob)}

    def output(reference: re.Match[str]) -> str:
        if reference[1] not in outputs:
            hint = nearest(reference[1], list(outputs)) if outputs else ""
            raise InputError(f"{reference[0]} names no earlier step that writes a folder.{hint}")
        return outputs[reference[1]]

    shared = {
        "out": f"{chain.out}/{name}",
        "overwrite": chain.overwrite,
        "sample": chain.sample,
        "profile": chain.profile,
    }
    known = {field.name for field in fields(_spec(table, verbs))}
    job = _job({key: value for key, value in shared.items() if value and key in known} | table, verbs)
    return resolved(with_paths(job, lambda path: re.sub(r"^\{([^{}]*)\}", output, path)))
