"""Input past a limit is refused before it is loaded, and odd input costs no more than its size."""

import gzip
import io
import json
import re
import zipfile

import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from softcount import InputError
from softcount.corpus.columns.column import LONGEST_ROW, Column, Text
from softcount.corpus.columns.label_sets import LabelSet
from softcount.corpus.columns.labels import Label
from softcount.corpus.corpus import read_rows
from softcount.corpus.formats import read_file
from softcount.corpus.formats.tables import grid, json_records, stray_cells
from softcount.corpus.formats.text.lines import line_runs
from softcount.jobs.options import ReadingOptions
from softcount.jobs.sources import files

TEXT = {"text": Text(("text",), "--text-column")}
LABELLED = TEXT | {"label": Label(("label",), "--label-column")}
PAIRS = {role: Text((role,), "") for role in ("source", "target")}
META = TEXT | {"meta": Column(("meta",), "--keep-columns")}


@pytest.fixture
def saved(tmp_path):
    def save(name, content, **stated):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return files([str(tmp_path / name)], ReadingOptions(**stated))

    return save


def endless(start, repeated=b"a", size=LONGEST_ROW + (20 << 20)):
    """A gzip file that is damaged after `size` bytes, so a reader that gets so far gives another message."""
    megabyte = gzip.compress(repeated * ((1 << 20) // len(repeated)))
    return gzip.compress(start) + megabyte * (size >> 20) + b"damage"


@pytest.mark.parametrize(
    ("format", "start", "repeated", "message"),
    [
        ("lines", b"", b"a", "line 1: the line is over"),
        ("lines", b"one\ntwo\n", b"a\r", "line 3: the line is over"),
        ("fasttext", b"__label__a x\n", b"a", "line 2: the line is over"),
        ("csv", b"text\nx\n", b"a", "line 3: the line is over"),
        ("csv", b'text\n"', b"a" * 1023 + b"\n", "a quote is not closed.*the row is over"),
        ("csv", b'text,b\n"', b"a" * 1020 + b'\n","', "a quote is not closed.*the row is over"),
        ("documents", b"", b"a\n", "is over"),
        ("conll", b"", b"a" * 1021 + b" X\n", "no sentence ends within"),
    ],
    ids=range(8),
)
def test_a_long_row_is_refused_before_its_end(saved, format, start, repeated, message):
    with pytest.raises(InputError, match=f"{message} the limit of.* 32 MB"):
        read_rows(saved("a.gz", endless(start, repeated), format=format), TEXT)


def test_a_long_line_is_refused_in_one_side_of_a_parallel_corpus(saved):
    sides = saved("a.txt", "one\ntwo\n") + saved("b.txt.gz", endless(b"un\n"))
    with pytest.raises(InputError, match=r"b\.txt\.gz, line 2: the line is over the limit"):
        read_rows(sides, PAIRS)


def test_a_tree_that_never_closes_is_refused(saved):
    with pytest.raises(InputError, match="no tree ends within the limit"):
        read_rows(saved("a.ptb.gz", endless(b"(S ", b"a" * 1023 + b"\n")), {"tree": Column(("tree",), "")})


@pytest.mark.parametrize(
    ("start", "repeated", "message"),
    [(b'{"text":"x"}\n{"text":"', b"a", "line 2"), (b'[{"text":"', b"a", "an object"), (b'[{"text":"', b"}", "array")],
)
def test_long_json_is_refused_before_its_end(saved, monkeypatch, start, repeated, message):
    monkeypatch.setattr(json_records, "LONGEST_RECORD", 1 << 20)
    monkeypatch.setattr(json_records, "LARGEST_ARRAY", 10 << 20)
    with pytest.raises(InputError, match=f"{message}.* over the limit|over the limit.*{message}"):
        read_rows(saved("a.json.gz", endless(start, repeated, 20 << 20)), TEXT)


@pytest.mark.parametrize("lines", [["ab\r\n", "\n", "c\rd\u2028\n", "é"], ["ab\r", "\r", "cd\r", "e"]])
def test_lines_are_the_same_wherever_a_run_ends(saved, lines):
    [file] = saved("a.txt", "".join(lines))
    for size in range(1, 12):
        assert [line for run in line_runs(file, size) for line in run] == lines


def nested(levels, start, end):
    return '{"text":"x","meta":' + start * (levels - 1) + "1" + end * (levels - 1) + "}"


@pytest.mark.parametrize("brackets", [("[", "]"), ('{"a":', "}")])
@pytest.mark.parametrize(("name", "form"), [("a.jsonl", "{}"), ("a.json", "[{}]")])
def test_deep_json_is_refused_with_the_limit(saved, name, form, brackets):
    assert len(read_rows(saved(name, form.format(nested(50, *brackets))), META)) == 1
    assert len(read_rows(saved(name, form.format(nested(51, *brackets))), TEXT)) == 1
    for levels, columns in [(51, META), (100_000, TEXT)]:
        with pytest.raises(InputError, match="deeper than the limit of 50 levels"):
            read_rows(saved(name, form.format(nested(levels, *brackets))), columns)


def test_deep_json_in_a_cell_of_labels_is_refused(saved):
    source = saved("a.csv", "text,label\nx," + "[" * 100_000 + "]" * 100_000)
    with pytest.raises(InputError, match="not a plain list of labels"):
        read_rows(source, {"label": LabelSet(("label",), "")})


def json_lines(rows):
    return "\n".join(map(json.dumps, rows))


def test_keys_that_are_not_read_take_no_memory(saved):
    [file] = saved("a.jsonl", json_lines({"text": "x", f"k{at}": at, "meta": {f"m{at}": at}} for at in range(1200)))
    [table] = read_file(file, TEXT)
    assert table.num_columns == 1202
    assert table.nbytes == table["text"].nbytes


@pytest.mark.parametrize("meta", [lambda at: {f"k{at}": 1}, lambda at: [{f"a{at % 40}": {f"b{at // 40}": 1}}]])
def test_too_many_keys_to_read_are_refused(saved, meta):
    with pytest.raises(InputError, match=r"different keys to read.*The limit is 1,000"):
        read_rows(saved("a.jsonl", json_lines({"text": "x", "meta": meta(at)} for at in range(1200))), META)


def test_many_keys_are_read_if_the_rows_have_them(saved):
    meta = {f"k{at}": at for at in range(1200)}
    assert read_rows(saved("a.jsonl", json_lines([{"text": "x", "meta": meta}] * 2)), META)["meta"][1].as_py() == meta


def test_one_wide_row_of_csv_widens_no_other(saved, monkeypatch):
    converted, checked = [], grid.checked
    monkeypatch.setattr(grid, "checked", lambda cells, *rest: converted.append(len(cells)) or checked(cells, *rest))
    content = "text,label\n" + "x,a\n" * 99 + "y,b" + "," * 500
    assert len(read_rows(saved("a.csv", content), LABELLED)) == 100
    assert sum(converted) < 300
    with pytest.raises(InputError, match="row 100: there are more cells"):
        read_rows(saved("a.csv", content + "stray"), LABELLED)


def workbook(*strays, rows=40):
    """The table starts at C3, and its first label is merged down over two rows."""
    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row("C3", ["text", "label"])
        sheet.write_column("C4", [f'<c r="A{at}">' for at in range(rows)])
        sheet.merge_range("D4:D5", "a")
        sheet.write_blank("ZZ9", None, book.add_format({"bold": True}))
        for stray in strays:
            sheet.write(*stray, "stray")
    return stream.getvalue()


@pytest.mark.parametrize("stray", [(2, 16383), (20, 16383), (99_999, 4), (99_999, 16383)])
def test_a_stray_cell_changes_neither_the_rows_nor_the_size_of_a_sheet(saved, stray):
    source = saved("a.xlsx", workbook(stray))
    sheet = CalamineWorkbook.from_filelike(stray_cells.bounded_workbook(source[0])).get_sheet_by_index(
        0, load_merged_cells=False
    )
    assert sheet.height <= 42
    assert sheet.width == 3
    rows = read_rows(source, LABELLED)
    assert rows[:40] == read_rows(saved("clean.xlsx", workbook()), LABELLED)
    assert rows["label"][:3].to_pylist() == ["a", "a", None]


def test_a_stray_cell_is_not_moved_into_a_stated_column(saved):
    with pytest.raises(InputError, match="more cells than the header"):
        read_rows(saved("a.xlsx", workbook((20, 16383)), header="text,note,label"), LABELLED)


def rewritten(content, change):
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(stream := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)))
    return stream.getvalue()


def open_document(gap):
    cell = '<table:table-cell office:value-type="string"><text:p>text</text:p></table:table-cell>'
    empty = f'<table:table-cell table:number-columns-repeated="{gap}"/>'
    rows = (
        f"<table:table-row>{cell}{empty}</table:table-row>"
        f'<table:table-row table:number-rows-repeated="{gap}">{empty}</table:table-row>'
        f"<table:table-row>{empty}{cell}</table:table-row>"
        '<table:table-row table:number-rows-repeated="1000000"><table:table-cell/></table:table-row>'
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("table", "office", "text")
    )
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table {spaces} table:name="rows">{rows}</table:table>')
    return stream.getvalue()


def test_a_sheet_that_cannot_be_closed_up_is_refused(saved, monkeypatch):
    assert len(read_rows(saved("a.ods", open_document(10)), TEXT)) == 1
    monkeypatch.setattr(stray_cells, "MOST_CELLS", 5000)
    sparse = {
        "a.ods": open_document(100),
        "diagonal.xlsx": workbook(*((at, at) for at in range(50, 150))),
        "implied.xlsx": rewritten(workbook((100, 100)), lambda xml: re.sub(rb' r="D3"', b"", xml)),
    }
    for name, content in sparse.items():
        with pytest.raises(InputError, match="the limit for one so empty is 5,000 cells"):
            read_rows(saved(name, content), TEXT)


def test_a_workbook_is_refused_by_its_unpacked_size(saved, monkeypatch):
    monkeypatch.setattr(stray_cells, "LARGEST_WORKBOOK", len(content := workbook()))
    with pytest.raises(InputError, match="once unpacked"):
        read_rows(saved("a.xlsx", content), TEXT)
