"""In the CSV files that softcount writes, ids and labels join to the input, and no formula runs."""

import csv
import io
import random
from pathlib import Path

import pyarrow as pa
import pytest

from softcount.corpus.columns.column import Column
from softcount.corpus.corpus import read_rows
from softcount.corpus.writing.plain import write_csv
from softcount.corpus.writing.workbook import write_workbook
from softcount.jobs.sources import files
from softcount.verbs.suggest.sheet import as_csv

EXACT = ["+", "-", "--", "+/-", "-1", "+1", "-2.5e3", "-Xy0", "-q_7-Zk", "-LRB-", "+ve", "-é", "12", "a=b", None]
ESCAPED = [
    *("=1+1", "@ann", "-2+3", "+44-20-7946", "-A1", "+SUM(1)", "-cmd|x!A0", "-a\n(1)", " =1", "\xa0=1", "\n-a", "\tx"),
    *("＝1", "＋1", "－a", "＠a", "﹦1", "'=1", "'+", "''-a"),
]


def predictions(table):
    changed = write_csv([table[:3], table[3:]], table.schema, stream := io.BytesIO())
    return stream.getvalue(), changed


FILES = {  # by the columns around the one that is tried
    ("id", "prediction"): predictions,
    ("id", "cluster"): predictions,
    ("row", "looks_like"): predictions,
    ("id", "suggested_label"): lambda table: as_csv(table, {}),
}


def table_of(texts, around, name="note"):
    return pa.table({around[0]: range(len(texts)), name: texts, around[1]: ["a"] * len(texts)})


def read_back(path, content, name="note"):
    path.write_bytes(content)
    return read_rows(files([str(path)]), {"cells": Column((name,), "")})["cells"].to_pylist()


@pytest.mark.parametrize("around", FILES)
def test_only_formulas_change_and_they_are_counted_and_read_back(tmp_path, around):
    content, changed = FILES[around](table_of(EXACT + ESCAPED, around, "＝note"))
    exact = [text or "" for text in EXACT]
    written = [row[1] for row in csv.reader(io.StringIO(content.decode("utf-8-sig"), ""))]
    assert written == ["'＝note", *exact, *(f"'{text}" for text in ESCAPED)]
    assert changed == 1 + len(ESCAPED)
    assert read_back(tmp_path / "a.csv", content, "＝note") == exact + ESCAPED


@pytest.mark.parametrize("around", FILES)
def test_any_text_reads_back(tmp_path, around):
    draw = random.Random(0)
    texts = ["".join(draw.choices("''=+-@＝ \t\r\n01aA.(\"", k=draw.randint(1, 4))) for _ in range(3000)]
    assert read_back(tmp_path / "a.csv", FILES[around](table_of(texts, around))[0]) == texts


@pytest.mark.parametrize("around", FILES)
def test_a_harmless_cell_that_has_an_apostrophe_reads_back_without(tmp_path, around):
    content = f"{around[0]},note,{around[1]}\n0,'-Xy0,a\n1,'+,a\n"
    assert read_back(tmp_path / "a.csv", content.encode()) == ["-Xy0", "+"]


def test_an_apostrophe_is_text_where_softcount_did_not_put_it(tmp_path):
    assert read_back(tmp_path / "a.csv", b"id,note,label\n0,'+',a\n") == ["'+'"]
    table = table_of(["'+'"], ("id", "prediction"))
    write_workbook([table], table.schema, stream := io.BytesIO())
    assert read_back(tmp_path / "a.xlsx", stream.getvalue()) == ["'+'"]


def test_doubtful_labels_and_suggestions_count_the_cells_that_they_escape(command, one_worker, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"={text} {at},{label}" for at in range(12) for text, label in [("goal match", "+"), ("soup salt", "-")]]
    Path("signs.csv").write_text("\n".join(["text,label", *rows, "=goal match goal,-", "=soup,"]))
    options = ("--scheduler", one_worker)
    learned = command("classify", "signs.csv", "--method", "supervised", "--out", "run", *options)
    assert "1 of the cells in doubtful_labels.csv" in " ".join((learned.out + learned.err).split())
    assert '"-","+"' in Path("run/doubtful_labels.csv").read_text()
    suggested = command("suggest", "run", "--out", "next.csv", *options)
    assert "1 of the cells in next.csv" in " ".join((suggested.out + suggested.err).split())
    assert """'=soup","","-",""" in Path("next.csv").read_text()
