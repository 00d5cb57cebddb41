"""The argument parser, whose flags are made from the options of each verb's spec."""

import argparse
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import MISSING, Field, fields
from difflib import get_close_matches
from functools import partial
from pkgutil import resolve_name
from typing import Any, Literal, NoReturn, get_args, get_origin

from softcount import __version__
from softcount.cli.actions import Pairs, Switch, Value
from softcount.cli.allocator import return_freed_memory
from softcount.engine.watcher import Watcher
from softcount.errors import InputError, nearest
from softcount.report.summary import Summary
from softcount.tasks.job.chain import Chain
from softcount.tasks.job.job_file import read_job
from softcount.tasks.job.options import (
    FeatureOptions,
    Job,
    LabelOptions,
    LearningJob,
    ReadingOptions,
    SchedulerOptions,
    TermOptions,
    TokenOptions,
    WritingJob,
)
from softcount.tasks.job.values import ONE_OR_MORE, choices, key, make_job
from softcount.tasks.job.verbs import VERBS

Command = Callable[[Watcher], Summary]

DEMO_FOLDER = "softcount-demo"
OPTION_OR_PATH = re.compile(r"^[-~]|[./\\*?[]")
METAVARS = {"data": "FILE", "file": "FILE", "output": "PATH"}

FILES, OWN = "input and output", "options"
# The help lists the options that these classes declare after a verb's files and its own options.
SHARED: dict[str, list[type[Job]]] = {
    "labels": [LabelOptions],
    "features": [FeatureOptions],
    "words": [TokenOptions, TermOptions],
    "reading files": [ReadingOptions],
    "running": [SchedulerOptions, LearningJob],
}
SECTIONS = {name: title for title, specs in SHARED.items() for spec in specs for name in spec.__annotations__}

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
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


class VerbParser(Parser):
    """The parser of one verb. Its help has sections, since a verb may have dozens of options."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(argument_default=argparse.SUPPRESS, allow_abbrev=False, add_help=False, **settings)
        self.sections = {title: self.add_argument_group(title) for title in (FILES, OWN, *SHARED)}
        self.flags: list[str] = []
        self.usage = "%(prog)s [options]"
        self.add(OWN, "-h", "--help", action="help", help="Show this help.")

    def add(self, section: str, *names: str, **settings: Any) -> None:
        action = self.sections[section].add_argument(*names, **settings)
        self.flags += action.option_strings
        if action.required or not action.option_strings:
            value = f"[{action.metavar} ...]" if action.nargs == "*" else str(action.metavar)
            self.usage = str(self.usage).replace("[options]", " ".join([*action.option_strings, value, "[options]"]))

    def refuse(self, word: str) -> NoReturn:
        """Refuse an argument that is not known, and name the flags that it is like."""
        close = get_close_matches(word, self.flags, 3, cutoff=0.7)
        advice = f"Did you mean {' or '.join(map(repr, close))}?" if close else f"See `{self.prog} --help`."
        raise InputError(f"{self.prog.split()[-1]} does not take {word!r}. {advice}")


def parse(arguments: Sequence[str]) -> Command:
    parser = Parser(
        prog="softcount",
        description="Learn from a few labelled rows and many unlabelled ones.",
        epilog="Start with `softcount demo`. For a verb's options, see `softcount VERB --help`.",
    )
    parser.add_argument("--version", action="version", version=f"softcount {__version__}")
    commands = parser.add_subparsers(title="verbs", metavar="VERB", required=True, parser_class=VerbParser)

    def add(
        name: str, about: str, make: Callable[[dict[str, Any]], Command], options: Sequence[Field[Any]]
    ) -> VerbParser:
        command = commands.add_parser(name, help=about.partition("\n")[0], description=about)
        command.set_defaults(make=make)
        for field in sorted(options, key=lambda field: (field.name != "run", field.metadata["kind"] not in METAVARS)):
            _add_option(command, field)
        return command

    demo = add("demo", "Classify a built-in corpus from a few labels, offline.", _demo, fields(SchedulerOptions))
    demo.add(FILES, "--out", action=Value, metavar="DIR", help=f"The folder to write. Default: {DEMO_FOLDER}.")
    for verb, spec in VERBS.items():
        _add_modes(add(verb, spec.__doc__ or "", partial(_verb, spec), fields(spec)), spec)
    shared = [field for field in fields(LearningJob) if field.name in Chain.__dataclass_fields__]
    run = add("run", "Run a job file: one verb, or a chain of steps.", _job_file, shared)
    run.add(FILES, "job", metavar="JOB.toml", help="The job file.")
    _add_modes(run, LearningJob)
    status = add("status", "Show a job's state, round, rate, time remaining and any error.", _status, ())
    status.add(OWN, "--json", action="store_true", help="Print it as JSON.")
    for control in (status, add("cancel", "Stop a job. The command that started it resumes it.", _cancel, ())):
        control.add(FILES, "run", metavar="RUN", help="The job's --out folder.")

    if not arguments or arguments[0] == "help":
        arguments = [*arguments[1:2], "--help"]
    verb = arguments[0]
    if verb.startswith("-"):
        parser.parse_args(arguments)  # --help or --version, or else an error
    if verb not in commands.choices:
        raise InputError(f"There is no verb {verb!r}.{nearest(verb, list(commands.choices))}")
    values, unknown = commands.choices[verb].parse_known_intermixed_args(
        _with_flag_repeated("--text-column", arguments[1:])
    )
    if unknown:
        commands.choices[verb].refuse(unknown[0])
    options = vars(values)
    make: Callable[[dict[str, Any]], Command] = options.pop("make")
    return make(options)


def _with_flag_repeated(flag: str, arguments: Sequence[str]) -> list[str]:
    """Spell `FLAG title body` as `FLAG title FLAG body`. DATA may follow the flag too, so a path ends its values."""
    spelt: list[str] = []
    for word in arguments:
        if spelt[-2:-1] == [flag] and not (OPTION_OR_PATH.search(word) or os.path.exists(word)):
            spelt.append(flag)
        spelt.append(word)
    return spelt


def _add_modes(parser: VerbParser, spec: type[Job]) -> None:
    """Add --dry-run and --detach where they apply. They say how to run a job, so a job file does not have them."""
    for flag, kind, mode, about in MODES:
        if issubclass(spec, kind):
            parser.add("running", flag, dest="modes", action="append_const", const=mode, help=about)


def _add_option(parser: VerbParser, field: Field[Any]) -> None:
    add = partial(parser.add, _section(field), help=describe(field).replace("%", "%%"))
    origins = {get_origin(part) or part for part in (field.type, *get_args(field.type))}
    flag = f"--{key(field.name)}"
    metavar = METAVARS.get(field.metadata["kind"], field.name.rpartition("_")[2].upper())
    if field.metadata["positional"]:
        add(field.name, metavar=field.name.upper(), nargs="*" if tuple in origins else None)
    elif bool in origins:
        add(flag, action=Switch if field.default is not False else "store_true")
    elif dict in origins and tuple not in origins:
        takes_one_value = str in origins or Literal in origins
        add(flag, nargs="+", action=Pairs, metavar=metavar if takes_one_value else "KEY=VALUE")
    elif field.type in ONE_OR_MORE:
        add(flag, nargs=1, action=Value, metavar=metavar)  # `_with_flag_repeated` sees to any further values
    else:
        add(
            flag,
            nargs="+" if tuple in origins else None,
            action=Value,
            metavar=metavar,
            required=field.default is MISSING,
        )


def _section(field: Field[Any]) -> str:
    is_file = field.metadata["positional"] or field.metadata["kind"] in ("data", "output")
    if is_file or field.name in WritingJob.__annotations__:
        return FILES
    return SECTIONS.get(field.name, OWN)


def describe(field: Field[Any]) -> str:
    """An option's help, with its choices and its default."""
    sentences = [field.metadata["help"]]
    if listed := choices(field):
        sentences.append(f"One of: {', '.join(map(str, listed))}.")
    if not any(field.default is nothing for nothing in (None, False, MISSING)) and field.default != ():
        shown = " ".join(field.default) if isinstance(field.default, tuple) else field.default
        sentences.append(f"Default: {'on' if shown is True else shown}.")
    return " ".join(sentences)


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

    return lambda watcher: parse(prepare({"out": DEMO_FOLDER} | values, watcher))(watcher)
