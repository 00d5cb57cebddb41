"""The argument parser, whose flags are made from the options of each verb's spec."""

import argparse
import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import MISSING, Field, fields
from difflib import get_close_matches
from functools import partial
from pkgutil import resolve_name
from typing import Any, Literal, NoReturn, get_args, get_origin

from softcount import __version__
from softcount.cli.actions import Pairs, Switch, Value
from softcount.cli.allocator import return_freed_memory
from softcount.cli.help import MAIN, RUNNING, SECTIONS, arranged, describe, placeholder
from softcount.engine.watcher import Watcher
from softcount.errors import InputError, nearest
from softcount.jobs.chain import Chain
from softcount.jobs.job_file import read_job
from softcount.jobs.options import Job, LearningJob, SchedulerOptions, WritingJob
from softcount.jobs.values import ONE_OR_MORE, key, make_job
from softcount.report.summary import Summary
from softcount.verbs.table import VERBS

Command = Callable[[Watcher], Summary]

DEMO_FOLDER = "softcount-demo"
FURTHER_VALUES = {
    "--text-column": re.compile(r"(?![-~])[^./\\*?[]+"),
    "--precision": re.compile(r"(?!-)(?:.+=)?[\d.]+%?"),
}
"""These flags take several values, but DATA may follow them too. A further value looks like this, and is no file."""

MODES = (
    (
        "--dry-run",
        LearningJob,
        "softcount.jobs.dry_run:dry_run",
        "Print the number of shards and rows and an estimate of memory, and learn nothing.",
    ),
    (
        "--detach",
        WritingJob,
        "softcount.jobs.detached:detach",
        "Return at once, and let the job go on in the cluster.",
    ),
)


class CommandParser(argparse.ArgumentParser):
    """Raises `InputError`, where argparse would print its usage and exit."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


class VerbParser(CommandParser):
    """The parser of one verb. Its help has sections, since a verb may have dozens of options."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
            add_help=False,
            formatter_class=partial(argparse.HelpFormatter, max_help_position=30),
            **settings,
        )
        self.groups = {title: self.add_argument_group(title) for title in SECTIONS}
        self.sections: dict[str, list[argparse.Action]] = {title: [] for title in SECTIONS}
        self.usage = "%(prog)s [options]"
        self.add_argument("-h", "--help", action="help", help=argparse.SUPPRESS)

    @property
    def flags(self) -> list[str]:
        actions = (action for section in self.sections.values() for action in section)
        return ["--help", *(flag for action in actions for flag in action.option_strings)]

    def add(self, section: str, *names: str, **settings: Any) -> None:
        action = self.groups[section].add_argument(*names, **settings)
        self.sections[section].append(action)
        if action.required or not action.option_strings:
            value = f"[{action.metavar} ...]" if action.nargs == "*" else str(action.metavar)
            self.usage = str(self.usage).replace("[options]", " ".join([*action.option_strings, value, "[options]"]))

    def refuse(self, word: str) -> NoReturn:
        """Refuse an argument that is not known, and name the flags that it is like."""
        close = get_close_matches(word, self.flags, 3, cutoff=0.7)
        advice = f"Did you mean {' or '.join(map(repr, close))}?" if close else f"See `{self.prog} --help`."
        raise InputError(f"{self.prog.split()[-1]} does not take {word!r}. {advice}")


def parsers() -> tuple[CommandParser, dict[str, VerbParser]]:
    """The parser of the whole command, and that of each verb."""
    parser = CommandParser(
        prog="softcount",
        description="Learn from a few labelled rows and many unlabelled ones.",
        epilog="Start with `softcount demo`. For a verb's options, see `softcount VERB --help`.",
    )
    parser.add_argument("--version", action="version", version=f"softcount {__version__}")
    commands = parser.add_subparsers(title="verbs", metavar="VERB", required=True, parser_class=VerbParser)

    def add(
        name: str, about: str, make: Callable[[dict[str, Any]], Command], options: Iterable[tuple[str, Field[Any]]] = ()
    ) -> VerbParser:
        command = commands.add_parser(name, help=about.partition("\n")[0], description=about)
        command.set_defaults(make=make)
        for section, field in options:
            _add_option(command, section, field)
        return command

    demo = add("demo", "Classify a built-in corpus from a few labels, offline.", _demo, arranged(SchedulerOptions))
    demo.add(MAIN, "--out", action=Value, metavar="DIR", help=f"The folder to write. Default: {DEMO_FOLDER}.")
    for verb, spec in VERBS.items():
        _add_modes(add(verb, spec.__doc__ or "", partial(_verb, spec), arranged(spec)), spec)
    run = add("run", "Run a job file: one verb, or a chain of steps.", _job_file)
    run.add(MAIN, "job", metavar="JOB.toml", help="The job file. The options below replace its own.")
    for field in fields(LearningJob):
        if field.name in Chain.__dataclass_fields__:
            _add_option(run, MAIN, field)
    _add_modes(run, LearningJob)
    status = add("status", "Show a job's state, round, rate, time remaining and any error.", _status)
    for control in (status, add("cancel", "Stop a job. To resume it, repeat the command that started it.", _cancel)):
        control.add(MAIN, "run", metavar="RUN", help="The job's --out folder.")
    status.add(MAIN, "--json", action="store_true", help="Print the status as JSON.")
    return parser, dict(commands.choices)


def parse(arguments: Sequence[str]) -> Command:
    parser, verbs = parsers()
    if not arguments or arguments[0] == "help":
        arguments = [*arguments[1:2], "--help"]
    verb = arguments[0]
    if verb.startswith("-"):
        parser.parse_args(arguments)  # --help or --version, or else an error
    if verb not in verbs:
        raise InputError(f"There is no verb {verb!r}.{nearest(verb, list(verbs))}")
    values, unknown = verbs[verb].parse_known_intermixed_args(_with_flags_repeated(arguments[1:]))
    if unknown:
        verbs[verb].refuse(unknown[0])
    options = vars(values)
    make: Callable[[dict[str, Any]], Command] = options.pop("make")
    return make(options)


def _with_flags_repeated(arguments: Sequence[str]) -> list[str]:
    """Spell `FLAG title body` as `FLAG title FLAG body`, for the flags of FURTHER_VALUES."""
    spelt: list[str] = []
    for word in arguments:
        flag = spelt[-2] if len(spelt) > 1 else ""
        if flag in FURTHER_VALUES and FURTHER_VALUES[flag].fullmatch(word) and not os.path.exists(word):
            spelt.append(flag)
        spelt.append(word)
    return spelt


def _add_modes(parser: VerbParser, spec: type[Job]) -> None:
    """Add --dry-run and --detach where they apply. They say how to run a job, so a job file does not have them."""
    for flag, kind, mode, about in MODES:
        if issubclass(spec, kind):
            parser.add(RUNNING, flag, dest="modes", action="append_const", const=mode, help=about)


def _add_option(parser: VerbParser, section: str, field: Field[Any]) -> None:
    add = partial(parser.add, section, help=describe(field).replace("%", "%%"))
    origins = {get_origin(part) or part for part in (field.type, *get_args(field.type))}
    flag = f"--{key(field.name)}"
    metavar = placeholder(field)
    if field.metadata["positional"]:
        add(field.name, metavar=field.name.upper(), nargs="*" if tuple in origins else None)
    elif bool in origins:
        add(flag, action=Switch if field.default is not False else "store_true")
    elif dict in origins and tuple not in origins:
        takes_one_value = str in origins or Literal in origins
        add(flag, nargs="+", action=Pairs, metavar=metavar if takes_one_value else "KEY=VALUE")
    elif flag in FURTHER_VALUES and (field.type in ONE_OR_MORE or tuple in origins):
        add(flag, nargs=1, action=Value, metavar=metavar)  # `_with_flags_repeated` sees to any further values
    else:
        add(
            flag,
            nargs="+" if tuple in origins else None,
            action=Value,
            metavar=metavar,
            required=field.default is MISSING,
        )


def _verb(spec: type[Job], values: dict[str, Any]) -> Command:
    return _command(_mode(values), make_job(spec, values))


def _job_file(values: dict[str, Any]) -> Command:
    return _command(_mode(values), read_job(values.pop("job"), values, VERBS))


def _command(perform: Callable[[Job, Watcher], Summary], job: Job) -> Command:
    if job.frugal:
        return_freed_memory()
    return partial(perform, job)


def _mode(values: dict[str, Any]) -> Callable[[Job, Watcher], Summary]:
    """The function that runs the job. If both --dry-run and --detach are given, --dry-run wins."""
    given = values.pop("modes", ())
    chosen = [mode for _, _, mode, _ in MODES if mode in given] or ["softcount.jobs.perform:perform"]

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
    from softcount.cli.demo import prepare, with_invitation

    out = values.pop("out", DEMO_FOLDER)
    return lambda watcher: with_invitation(parse(prepare({"out": out} | values, watcher))(watcher), out)
