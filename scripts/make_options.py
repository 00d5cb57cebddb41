"""Print docs/reference/options.md, from the verbs' specs."""

from collections import defaultdict
from dataclasses import Field, fields
from typing import Any

from softcount.cli.parser import MODES, describe
from softcount.tasks.job.values import key
from softcount.tasks.job.verbs import VERBS

OPENING = """# Options

`make options` writes this page from the specs, and `softcount VERB --help` prints the same. In a job file an option has
its flag's name, and in Python that name with underscores. An option that is on by default is turned off with `--no-`.
"""


def row(field: Field[Any]) -> str:
    name = field.name.upper() if field.metadata["positional"] else f"--{key(field.name)}"
    about = describe(field).replace("|", "\\|")
    return f"| `{name}` | {about} |"


def page() -> str:
    users = defaultdict(list)
    for verb, spec in VERBS.items():
        for line in map(row, fields(spec)):
            users[line].append(verb)
        for flag, kind, _, about in MODES:
            if issubclass(spec, kind):
                users[f"| `{flag}` | {about} |"].append(verb)
    sections = defaultdict(list)
    for line, sharing in users.items():
        for group in [tuple(sharing)] if len(sharing) > 2 else zip(sharing):
            sections[group].append(line)
    parts = [OPENING]
    for group in sorted(sections, key=lambda group: (len(group) > 1, -len(group))):
        title = f"{group[0]}\n\n{VERBS[group[0]].__doc__}" if len(group) == 1 else f"Shared by {', '.join(group)}"
        parts.append("\n".join([f"## {title}\n", "| Option | Meaning |", "|---|---|", *sections[group], ""]))
    return "\n".join(parts)


if __name__ == "__main__":
    print(page(), end="")
