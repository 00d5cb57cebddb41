"""A verb's help leads with the options that its spec names, and it and the verb's page show every option."""

import re
from dataclasses import fields
from pathlib import Path

import pytest

from softcount.cli import run
from softcount.cli.help import SECTIONS, describe
from softcount.jobs.values import key
from softcount.verbs.table import VERBS

PAGES = Path(__file__).parents[2] / "docs/reference/verbs"


def help_of(arguments, capsys):
    with pytest.raises(SystemExit, match="0"):
        run(arguments)
    return capsys.readouterr().out


@pytest.mark.parametrize("arguments", [["classify", "--help"], ["classify", "-h"], ["help", "classify"]])
def test_a_verbs_help_starts_with_one_line_of_usage(arguments, capsys):
    assert help_of(arguments, capsys).startswith("usage: softcount classify [DATA ...] [options]\n")


@pytest.mark.parametrize("verb", VERBS)
def test_the_help_and_the_page_lead_with_the_main_options_and_show_each_option_once(verb, capsys):
    spec = VERBS[verb]
    shown = re.findall(r"^  --([\w-]+)", help_of([verb, "--help"], capsys), re.MULTILINE)
    assert 1 <= len(spec.leading) <= 12
    assert shown[: len(spec.leading)] == [key(name) for name in spec.leading]
    flags = [key(field.name) for field in fields(spec) if not field.metadata["positional"]]
    assert sorted(flag for flag in shown if flag not in ("dry-run", "detach")) == sorted(flags)
    assert re.findall(r"^\| `--([\w-]+)", (PAGES / f"{verb}.md").read_text(), re.MULTILINE) == shown


def test_the_sections_name_only_what_a_spec_declares():
    declared = {name for spec in VERBS.values() for name in spec.__dataclass_fields__}
    assert {name for names in SECTIONS.values() for name in names} <= declared


@pytest.mark.parametrize(
    ("verb", "name", "ending"),
    [
        ("cluster", "covariance", "One of: diagonal, full. Default: diagonal."),
        ("cluster", "clusters", "BIC. Required."),
        ("tag", "text_column", "tokens. Default: `tokens`, else `text`."),
    ],
)
def test_a_description_gives_its_choices_and_its_default_once(verb, name, ending):
    assert describe(VERBS[verb].__dataclass_fields__[name]).endswith(ending)
