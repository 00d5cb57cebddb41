"""What pyproject.toml declares, against what the code needs."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def name_of(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imported_packages():
    for source in (ROOT / "pipeline").rglob("*.py"):
        for node in ast.walk(ast.parse(source.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


def test_everything_that_is_imported_is_declared():
    extras = [one for extra, listed in PROJECT["optional-dependencies"].items() if extra != "dev" for one in listed]
    declared, providers = set(map(name_of, PROJECT["dependencies"] + extras)), packages_distributions()
    foreign = set(imported_packages()) - sys.stdlib_module_names - {"softcount"}
    assert not [package for package in foreign if not declared & set(map(name_of, providers.get(package, [package])))]


def test_every_dependency_has_a_lowest_bound_to_be_tested_at():
    assert [requirement for requirement in PROJECT["dependencies"] if ">=" not in requirement] == []


def test_arrow_composes_accents():
    assert pc.utf8_normalize(pa.array(["e\u0301"]), "NFKC").to_pylist() == ["\u00e9"]
