"""The argument parser, whose flags are made from the options of each verb's spec."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import MISSING, Field, fields
from functools import partial
from pkgutil import resolve_name
from typing import Any, NoReturn, get_args, get_origin

from softcount import __version__
from softcount.cli.allocator import return_freed_memory
from softcount.engine.watcher import Watcher
from softcount.errors import InputError, nearest
from softcount.report.summary import Summary
from softcount.tasks.job.chain import Chain
from softcount.tasks.job.job_file import read_job
from softcount.tasks.job.options import Job, LearningJob, SchedulerOptions, WritingJob
from softcount.tasks.job.values import choices, key, make_job
from softcount.tasks.job.verbs import VERBS

Command = Callable[[Watcher], Summary]

METAVARS = {"data": "FILE", "file": "FILE", "run": "RUN", "output": "DIR"}

MODES = (
    (
        "--dry-run",
        LearningJob,
        "softcount.tasks.run.dry_run:dry_run",
        "Only print the shards, rows and a memory estimate.",
    ),
    (
        "--detach",
        WritingJob,
        "softcount.tasks.run.detached:detach",
        "Return at once, and let the job go on in the cluster.",
    ),
)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def parse(arguments: Sequence[str]) -> Command:
    parser = Parser(prog="softcount", description="Learn from a few labelled rows and many unlabelled ones.")
    parser.add_argument("--version", action="version", version=f"softcount {__version__}")
    commands = parser.add_subparsers(metavar="VERB", required=True)

    def add(name: str, about: str, make: Callable[[dict[str, Any]], Command], options: Sequence[Field[Any]]) -> Parser:
        command = commands.add_parser(
            name,
            help=about.partition("\n")[0],
            description=about,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )
        command.set_defaults(make=make)
        for field in sorted(options, key=lambda field: (field.name != "run", field.metadata["kind"] not in METAVARS)):
            _add_option(command, field)
        return command

    demo = add("demo", "Run the main job on a built-in corpus, offline.", _demo, fields(SchedulerOptions))
    demo.add_argument(
        "--out", default="softcount-demo", metavar="DIR", help="The folder to write. Default: %(default)s."
    )
    for verb, spec in VERBS.items():
        _add_modes(add(verb, spec.__doc__ or "", partial(_verb, spec), fields(spec)), spec)
    shared = [field for field in fields(LearningJob) if field.name in Chain.__dataclass_fields__]
    run = add("run", "Run a job file: one verb, or a chain of steps.", _job_file, shared)
    run.add_argument("job", metavar="JOB.toml")
    _add_modes(run, LearningJob)
    status = add("status", "Show a job's state, round, rate, time remaining and any error.", _status, ())
    status.add_argument("--json", action="store_true", help="Print it as JSON.")
    for control in (status, add("cancel", "Stop a job. The command that started it resumes it.", _cancel, ())):
        control.add_argument("run", metavar="RUN", help="The job's --out folder.")

    if not arguments or arguments[0] not in commands.choices:
        parser.parse_args(arguments or ["--help"])
    command = commands.choices[arguments[0]]
    values, unknown = command.parse_known_intermixed_args(arguments[1:])
    if unknown:
        usage = command.format_usage().replace("]", " ").replace("[", " ")
        flags = [word for word in usage.split() if word.startswith("--")]
        raise InputError(f"{arguments[0]} does not take {unknown[0]!r}.{nearest(unknown[0], flags)}")
    options = vars(values)
    make: Callable[[dict[str, Any]], Command] = options.pop("make")
    return make(options)


def _add_modes(parser: Parser, spec: type[Job]) -> None:
    """Add --dry-run and --detach where they apply. They say how to run a job, so a job file does not have them."""
    for flag, kind, mode, about in MODES:
        if issubclass(spec, kind):
            parser.add_argument(flag, dest="modes", action="append_const", const=mode, help=about)


def _add_option(parser: Parser, field: Field[Any]) -> None:
    about = describe(field).replace("%", "%%")
    origins = {get_origin(part) or part for part in (field.type, *get_args(field.type))}
    flag = f"--{key(field.name)}"
    if field.metadata["positional"]:
        parser.add_argument(field.name, metavar=field.name.upper(), nargs="*" if tuple in origins else None, help=about)
    elif bool in origins:
        parser.add_argument(
            flag, action=argparse.BooleanOptionalAction if field.default is not False else "store_true", help=about
        )
    elif dict in origins:
        parser.add_argument(flag, nargs="+", action=_Pairs, metavar="KEY=VALUE", help=about)
    else:
        several: dict[str, Any] = {"nargs": "+", "action": "extend"} if tuple in origins else {}
        metavar = METAVARS.get(field.metadata["kind"], field.name.rpartition("_")[2].upper())
        parser.add_argument(flag, metavar=metavar, required=field.default is MISSING, help=about, **several)


def describe(field: Field[Any]) -> str:
    """An option's help, with its choices and its default."""
    sentences = [field.metadata["help"]]
    if listed := choices(field):
        sentences.append(f"One of: {', '.join(map(str, listed))}.")
    if not any(field.default is nothing for nothing in (None, False, MISSING)) and field.default != ():
        shown = " ".join(field.default) if isinstance(field.default, tuple) else field.default
        sentences.append(f"Default: {'on' if shown is True else shown}.")
    return " ".join(sentences)


class _Pairs(argparse.Action):
    """Collects a flag's KEY=VALUE arguments into a dict."""

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, values: Any, option_string: Any = None
    ) -> None:
        if len(values) == 1 and "=" not in values[0]:  # a keyword in place of the pairs
            setattr(namespace, self.dest, values[0])
            return
        if not all("=" in pair for pair in values):
            parser.error(f"{option_string} takes pairs, each as KEY=VALUE")
        setattr(namespace, self.dest, getattr(namespace, self.dest, {}) | dict(pair.rsplit("=", 1) for pair in values))


def _verb(spec: type[Job], values: dict[str, Any]) -> Command:
    return _command(_mode(values), make_job(spec, values))


def _job_file(values: dict[str, Any]) -> Command:
    return _command(_mode(values), read_job(values.pop("job"), values))


def _command(perform: Callable[[Job, Watcher], Summary], job: Job) -> Command:
    if job.frugal:
        return_freed_memory()
    return partial(perform, job)


def _mode(values: dict[str, Any]) -> Callable[[Job, Watcher], Summary]:
    """The function that runs the job. If both --dry-run and --detach are given, --dry-run wins."""
    given = values.pop("modes", ())
    chosen = [mode for _, _, mode, _ in MODES if mode in given] or ["softcount.tasks.run.perform:perform"]

    def perform(job: Job, watcher: Watcher) -> Summary:
        # Imported only now, since the command line must be the first to use Arrow if it is to keep pandas out.
        summary: Summary = resolve_name(chosen[0])(job, watcher)
        return summary

    return perform


def _status(values: dict[str, Any]) -> Command:
    from softcount.cli.control import status

    return lambda watcher: status(values["run"], "json" in values)


def _cancel(values: dict[str, Any]) -> Command:
    from softcount.cli.control import cancel

    return lambda watcher: cancel(values["run"])


def _demo(values: dict[str, Any]) -> Command:
    from softcount.cli.demo import prepare

    return lambda watcher: parse(prepare(values, watcher))(watcher)
