"""A corpus that is on every user's machine already: the paragraphs of SciPy's docstrings, by subpackage."""

import inspect
import os
import re
import shlex
import shutil
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.engine.watcher import Watcher
from softcount.report.summary import Summary
from softcount.store.parts import write_part
from softcount.store.place import Place
from softcount.store.runs.parts_folder import open_parts

SUBPACKAGES = ("integrate", "interpolate", "linalg", "ndimage", "optimize", "signal", "special", "stats")
LABELS_A_CLASS = 10
ROWS_A_CLASS = 900
FEWEST_WORDS = 15


def prepare(options: dict[str, Any], watcher: Watcher) -> list[str]:
    """Write the corpus, and return the arguments of the command that learns from it."""
    out = options.pop("out")
    for name, table in _split().items():
        with open_parts(Place.at(out) / name, "the demo's rows", overwrite=True, watcher=watcher) as claimed:
            write_part(claimed.scratch, 0, table)
    arguments = ["classify", f"{out}/corpus", "--labelled", f"{out}/labelled", "--test", f"{out}/test"]
    arguments += ["--out", f"{out}/run", "--overwrite"]
    arguments += [word for name, value in options.items() for word in (f"--{name}", value)]
    watcher.note("The first run after installing compiles the kernels, which can take a minute.")
    watcher.note(f"Wrote paragraphs of SciPy's documentation to {out}, a few labelled with their subpackage. Running:")
    print(f"softcount {shlex.join(arguments)}\n", flush=True)
    return arguments


def with_invitation(summary: Summary, out: str) -> Summary:
    """`make demo` leaves the program off the PATH."""
    program = "softcount" if shutil.which("softcount") else os.path.relpath(Path(sys.executable).with_name("softcount"))
    command = [program, "label", f"{out}/corpus", "--labelled", f"{out}/labelled", "--out", f"{out}/labelling"]
    return replace(summary, notes=[*summary.notes, f"To label more rows in your browser: `{shlex.join(command)}`."])


def _split() -> dict[str, pa.Table]:
    random = np.random.default_rng(0)
    seen: set[str] = set()
    parts: dict[str, list[pa.Table]] = {"labelled": [], "test": [], "corpus": []}
    for subpackage in SUBPACKAGES:
        texts = sorted(_paragraphs(subpackage) - seen)
        seen.update(texts)
        rows = pa.table({"text": texts, "label": [subpackage] * len(texts)})
        rows = rows.take(random.permutation(len(texts))[:ROWS_A_CLASS])
        test_end = LABELS_A_CLASS + rows.num_rows // 4
        parts["labelled"].append(rows[:LABELS_A_CLASS])
        parts["test"].append(rows[LABELS_A_CLASS:test_end])
        parts["corpus"].append(rows[test_end:].drop_columns("label"))
    return {name: pa.concat_tables(tables) for name, tables in parts.items()}


def _paragraphs(subpackage: str) -> set[str]:
    """Prose only: examples name their subpackage, which would give the label away."""
    module = import_module(f"scipy.{subpackage}")
    docstrings = (inspect.getdoc(getattr(module, name)) or "" for name in module.__all__)
    paragraphs = (" ".join(block.split()) for docstring in docstrings for block in re.split(r"\n\s*\n", docstring))
    return {text for text in paragraphs if ">>>" not in text and len(re.findall("[a-z]{2,}", text)) >= FEWEST_WORDS}
