"""Write a page of options for each verb in docs/reference/verbs/, and their index, from the command's own parser."""

import inspect
import re
from argparse import Action
from pathlib import Path

from softcount.cli.parser import VerbParser, parsers

REFERENCE = Path(__file__).parents[1] / "docs/reference"

OPENING = """# Options

Each verb has a page of its options, with those that matter most first. `softcount VERB --help` prints the same.

In a [job file](jobs.md) an option has its flag's name, and in [Python](python.md) that name with underscores.
`N` stands for a whole number, `X` for any number, and `...` for further values.
"""
NOTICE = "<!-- `make options` writes this page from the verbs' specs. -->\n"

# A verb's guide in docs/guides/, and the page of docs/reference/ that says how it works.
FURTHER_READING = {
    "align": ("align", "align"),
    "brown": ("word-clusters", "word-clusters"),
    "classify": ("classify", "classify"),
    "cluster": ("document-clusters", "document-clusters"),
    "condense": ("condense", "neighbours"),
    "count": ("counting", "counting"),
    "grammar": ("grammar", "grammar"),
    "lookup": ("word-clusters", "word-clusters"),
    "parse": ("parse", "parse"),
    "predict": ("serving", "formats"),
    "suggest": ("labelling", "labelling"),
    "tag": ("tag", "tag"),
    "topics": ("topics", "topics"),
    **dict.fromkeys(("run", "status", "cancel"), ("cluster-jobs", "jobs")),
}


def row(action: Action) -> str:
    name = ", ".join(action.option_strings)
    value = f"{action.metavar or ''}{' ...' if action.nargs in ('+', '*') else ''}"
    about = str(action.help).replace("%%", "%").replace("|", "\\|")
    about = re.sub(r"(?<![`\w])(--[a-z][a-z-]*|'\*')", r"`\1`", about)
    return f"| `{f'{name} {value}'.strip()}` | {about} |"


def page(verb: str, parser: VerbParser) -> str:
    usage = str(parser.usage) % {"prog": parser.prog}
    parts = [NOTICE, f"# softcount {verb}\n", inspect.cleandoc(str(parser.description)) + "\n"]
    parts.append(f"```text\n{usage}\n```\n")
    if verb in FURTHER_READING:
        guide, reference = FURTHER_READING[verb]
        parts.append(
            f"The [guide](../../guides/{guide}.md) has examples, and the [reference](../{reference}.md) has details.\n"
        )
    for title, actions in parser.sections.items():
        if actions:
            parts += [f"## {title.capitalize()}\n", "| Option | Meaning |", "|---|---|", *map(row, actions), ""]
    return "\n".join(parts)


def index(verbs: dict[str, VerbParser]) -> str:
    rows = [f"| [`{verb}`](verbs/{verb}.md) | {str(verbs[verb].description).splitlines()[0]} |" for verb in verbs]
    return "\n".join([NOTICE, OPENING, "| Verb | What it does |", "|---|---|", *rows, ""])


def pages() -> dict[Path, str]:
    _, verbs = parsers()
    of_verbs = {REFERENCE / f"verbs/{verb}.md": page(verb, parser) for verb, parser in verbs.items()}
    return {REFERENCE / "options.md": index(verbs)} | of_verbs


if __name__ == "__main__":
    current = pages()
    for file in set(REFERENCE.glob("verbs/*.md")) - set(current):
        file.unlink()
    for file, text in current.items():
        file.write_text(text)
