"""`predict --out` to one file."""

import csv
import json
from datetime import date
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import toy

import softcount
from softcount.corpus import plan
from softcount.corpus.writing import workbook
from softcount.corpus.writing.plain import write_csv

NOTES = ["=1+1", "-1", "007", 'a,"b"\nc', "<r>é</r>", "{=A1}"]
ROWS = {
    "id": [2**62 + 1, 5, 4, 3, 2, 1],
    "text": ["w0 w3", "w1 w4", "w2 w5", "", "w1", "w0"],
    "@note": NOTES,
    "tags": [["a", "b"], [], None, ["c"], ["d"], ["e"]],
    "day": [date(2020, 1, 2)] * 6,
}
PREDICTED = ["art", "food", "sport", None, "food", "art"]
KEEP = ("--keep-columns", "@note", "tags", "day")


@pytest.fixture(scope="module")
def model(tmp_path_factory, one_worker):
    folder = tmp_path_factory.mktemp("model")
    softcount.Classifier(method="supervised", folds=0, scheduler=one_worker).fit(toy.texts(60)).save(folder)
    return folder


@pytest.fixture
def predict(model, command, one_worker, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(plan, "SMALLEST_SHARD", 1)  # so that there are several parts to join
    pq.write_table(pa.table(ROWS), "rows.parquet")

    def call(out, *options, status=0):
        arguments = ("predict", model, "rows.parquet", "--out", out, "--scheduler", one_worker, *options)
        return command(*arguments, status=status)

    return call


def names():
    return sorted(file.name for file in Path().iterdir() if file.suffix != ".sha256")


def test_parquet_and_json_lines_hold_what_a_folder_of_parts_does(predict):
    for out in ("folder", "out.parquet", "out.jsonl"):
        predict(out, *KEEP)
    assert len(list(Path("folder").glob("part-*"))) > 1
    assert pq.ParquetFile("out.parquet").read() == pq.read_table("folder")
    lines = list(map(json.loads, Path("out.jsonl").read_text().splitlines()))
    assert lines == [row | {"day": "2020-01-02"} for row in pq.read_table("folder").to_pylist()]
    assert names() == ["folder", "out.jsonl", "out.parquet", "rows.parquet"]


def test_csv_defuses_formulas_and_keeps_all_else_exact(predict):
    result = predict("out.CSV", *KEEP)
    assert "2 of the cells in out.CSV got a leading apostrophe" in " ".join((result.out + result.err).split())
    with open("out.CSV", encoding="utf-8-sig", newline="") as stream:
        columns = {name: cells for name, *cells in zip(*csv.reader(stream), strict=True)}
    assert columns["id"] == list(map(str, ROWS["id"]))
    assert columns["'@note"] == ["'=1+1", *NOTES[1:]]
    assert columns["tags"][:3] == ['["a","b"]', "[]", ""]
    assert columns["prediction"] == [label or "" for label in PREDICTED]


def test_a_workbook_holds_text_as_text_and_long_ids_in_full(predict):
    predict("out.xlsx", *KEEP)
    sheet = openpyxl.load_workbook("out.xlsx").active
    columns = {name.value: [cell.value for cell in cells] for name, *cells in sheet.columns}
    assert columns["id"] == [str(2**62 + 1), 5, 4, 3, 2, 1]
    assert (columns["@note"], columns["prediction"]) == (NOTES, PREDICTED)
    assert {cell.data_type for cell in sheet["B"]} == {"s"}


@pytest.mark.parametrize(
    ("limit", "most", "message"),
    [("MOST_ROWS", 5, "There are 6 rows"), ("MOST_CHARACTERS", 7, "Row 5 has 8 characters")],
)
def test_what_a_workbook_cannot_hold_is_refused_before_predicting(predict, monkeypatch, limit, most, message):
    monkeypatch.setattr(workbook, limit, most)
    monkeypatch.setattr("softcount.corpus.corpus.Corpus.write", None)
    assert message in predict("out.xlsx", "--keep-columns", "@note", status=2).err
    assert names() == ["rows.parquet"]


def test_no_file_is_lost(predict, monkeypatch):
    Path("mine.csv").write_text("mine")
    Path("link.parquet").symlink_to("rows.parquet")
    Path("folder.csv").mkdir()
    assert "give --overwrite" in predict("mine.csv", status=2).err
    assert "is a folder" in predict("folder.csv", "--overwrite", status=2).err
    assert "Name a .csv, .jsonl" in predict("out.csv.gz", status=2).err
    assert "must name a folder" in predict("out.csv", "--detach", status=2).err
    for name in ("rows.parquet", "link.parquet"):
        assert "among the input" in predict(name, "--overwrite", status=2).err

    def fill_the_disk(tables, schema, stream):
        write_csv(tables, schema, stream)
        raise OSError("No space left on device")

    with monkeypatch.context() as patched:
        patched.setattr("softcount.corpus.writing.plain.write_csv", fill_the_disk)
        predict("mine.csv", "--overwrite", status=1)
    assert (Path("mine.csv").read_text(), len(names())) == ("mine", 4)
    predict("mine.csv", "--overwrite")
    assert len(Path("mine.csv").read_text().splitlines()) == 7


def test_a_chain_can_end_in_one_file(predict, model, command, one_worker):
    step = f'verb = "predict"\nrun = "{model}"\ndata = "rows.parquet"\nout = "out.csv"'
    Path("job.toml").write_text(f'out = "chain"\nscheduler = "{one_worker}"\n[steps.apply]\n{step}')
    command("run", "job.toml")
    assert "done already" in command("run", "job.toml").err
    assert len(Path("out.csv").read_text().splitlines()) == 7


def test_a_run_folder_is_not_given_a_files_name(predict, command):
    assert "softcount predict" in command("classify", "rows.parquet", "--out", "out.csv", status=2).err
    assert names() == ["rows.parquet"]
