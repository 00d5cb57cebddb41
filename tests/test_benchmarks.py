"""The benchmarks need data and peers, so no test runs them. They can still fall behind the package."""

import ast
from pathlib import Path


def test_what_the_benchmarks_import_from_the_package_exists():
    scripts = (Path(__file__).parents[1] / "benchmarks").glob("*.py")
    nodes = [node for script in scripts for node in ast.walk(ast.parse(script.read_bytes()))]
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom) and node.module.startswith("softcount")]
    assert imports
    for node in imports:
        for alias in node.names:
            assert hasattr(__import__(node.module, fromlist=[alias.name]), alias.name)  # which may be a module
