"""Files as people save them give the rows of the clean file, or a message that names the cause."""

import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from softcount import InputError
from softcount.corpus.columns import column as columns
from softcount.corpus.columns.column import Text
from softcount.corpus.columns.labels import Label
from softcount.corpus.corpus import open_corpus, read_rows
from softcount.jobs.options import ReadingOptions
from softcount.jobs.sources import files
from softcount.store.place import Place

COLUMNS = {"text": Text(("text",), "--text-column"), "label": Label(("label",), "--label-column")}
ROWS = [["café; au, lait", "01"], ['say "hi"', "NA"], ["=1+1", "-1"], ["no label", ""]]
CLEAN = {"text": [text for text, _ in ROWS], "label": ["01", "NA", "-1", None]}
TABLE = pa.table(CLEAN)


def delimited(rows=ROWS, header=(("text", "label"),), encoding="utf-8", **dialect):
    csv.writer(stream := io.StringIO(), **{"lineterminator": "\n"} | dialect).writerows([*header, *rows])
    return stream.getvalue().encode(encoding)


def workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            cells = [openpyxl.cell.WriteOnlyCell(sheet, value) for value in row]
            for cell in cells:
                cell.data_type = "s" if cell.data_type == "f" else cell.data_type
            sheet.append(cells)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def parquet(table):
    pq.write_table(table, stream := io.BytesIO())
    return stream.getvalue()


def arrow(table):
    with pa.ipc.new_stream(stream := io.BytesIO(), table.schema) as writer:
        writer.write(table)
    return stream.getvalue()


def open_document(rows):
    cells = (
        "".join(
            "<t:table-row>"
            + "".join(f'<t:table-cell o:value-type="string"><x:p>{cell}</x:p></t:table-cell>' for cell in row)
            + "</t:table-row>"
            for row in rows
        )
        .replace("t:table", "table:table")
        .replace("o:value", "office:value")
        .replace("x:p", "text:p")
    )
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="rows">{cells}</table:table>')
    return stream.getvalue()


def feather(table):
    with pa.ipc.new_file(stream := io.BytesIO(), table.schema) as writer:
        writer.write_table(table, max_chunksize=3)
    return stream.getvalue()


@pytest.fixture
def read(cluster, tmp_path):
    """Both as labelled rows and as a corpus, which must agree."""

    def both(contents, **stated):
        for name, content in contents.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content)
        found = files([str(tmp_path / next(iter(contents)).partition("/")[0])], ReadingOptions(**stated))
        here = read_rows(found, COLUMNS)
        corpus = open_corpus(found, COLUMNS, cluster, Place.at(str(tmp_path / "scratch")))
        assert pa.concat_tables(corpus.read(*COLUMNS).gather("read", lambda table: table)) == here
        return here.drop_columns("row").to_pydict()

    return both


FORMS = {
    "clean.csv": delimited(),
    "semicolons.csv": delimited(delimiter=";"),
    "tabs.csv": delimited(delimiter="\t"),
    "tabs.txt": delimited(delimiter="\t"),
    "unquoted.tsv": delimited(delimiter="\t", quoting=csv.QUOTE_NONE, quotechar=None),
    "mark.csv": delimited(encoding="utf-8-sig"),
    "crlf.csv": delimited(lineterminator="\r\n"),
    "CASE.CSV": delimited(header=[[" Text", "LABEL "]]),
    "title.csv": delimited(header=[["Reviews, spring"], [], ["text", "label"]], delimiter=";"),
    "gaps.csv": delimited([[], ROWS[0], ["", ""], *ROWS[1:], [" ", ""], []]),
    "spaces.csv": delimited([[text, f" {label}\u00a0"] for text, label in ROWS]),
    "my labels [v2] (final).csv": delimited(),
    "packed.csv.gz": gzip.compress(delimited()),
    "packed.tsv.bz2": bz2.compress(delimited(delimiter="\t")),
    "packed.jsonl.xz": lzma.compress("\n\n".join(map(json.dumps, TABLE.to_pylist())).encode()),
    "packed.jsonl.zst": pa.compress("\n".join(map(json.dumps, TABLE.to_pylist())).encode(), "zstd", asbytes=True),
    "packed.parquet.lz4": pa.compress(parquet(TABLE), "lz4", asbytes=True),
    "mac.csv": delimited(lineterminator="\r"),
    "doubled.csv": delimited(lineterminator="\r\r\n"),
    "array.json": b"\xef\xbb\xbf\n" + json.dumps(TABLE.to_pylist(), indent=1).encode(),
    "lists.jsonl": "\n".join(json.dumps({"text": t, "label": [label] if label else []}) for t, label in ROWS).encode(),
    "lists.csv": delimited([[text, str([label] if label else [])] for text, label in ROWS]),
    "lists.parquet": parquet(pa.table([TABLE[0], [["01"], ["NA"], ["-1"], None]], list(CLEAN))),
    "book.ods": open_document([["text", "label"], *ROWS]),
    "tuples.csv": delimited([[text, str((label,)) if label else "[nan]"] for text, label in ROWS]),
    "frame.feather": feather(TABLE),
    "frame.arrow": feather(TABLE),
    "fasttext.txt": "".join(f"__label__{label} {text}\n" if label else text for text, label in ROWS).encode(),
    "book.xlsx": workbook(
        notes=[["Read me"]], rows=[["Title"], [], [None, "Text", "Label"], *([None, *r] for r in ROWS)]
    ),
    "encoded.parquet": parquet(pa.table([TABLE[0].cast(pa.string_view()), TABLE[1].dictionary_encode()], list(CLEAN))),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_saved_form_gives_the_clean_rows(read, name):
    assert read({name: FORMS[name]}) == CLEAN


def test_a_spark_folder_with_hive_partitions(read):
    folders = ("label=01", "label=NA", "label=-1", "label=__HIVE_DEFAULT_PARTITION__")
    parts = {
        f"out/{folder}/part-0.snappy.parquet": parquet(TABLE[at : at + 1].select(["text"]))
        for at, folder in enumerate(folders)
    }
    rows = read({"out/_SUCCESS": b"", "out/label=01/.part-0.snappy.parquet.crc": b"?"} | parts)
    assert dict(zip(*rows.values(), strict=True)) == dict(zip(*CLEAN.values(), strict=True))


@pytest.mark.parametrize(
    "data", [{"data/train-00000-of-00001.parquet": parquet(TABLE)}, {"data-0.arrow": arrow(TABLE)}]
)
def test_a_hugging_face_folder(read, data):
    others = {"README.md": b"# Set", "dataset_info.json": b"{\n}", "state.json": b"{\n}", ".gitattributes": b""}
    assert read({f"set/{name}": content for name, content in (others | data).items()}) == CLEAN


def test_quoted_line_breaks_in_a_large_file(read):
    texts = [f"row {number}\r\nwith, a break\n" + "x" * 40 for number in range(40_000)]
    assert read({"large.csv": delimited([[text, "a"] for text in texts])})["text"] == texts


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_lone_carriage_return_ends_no_row(read, end):
    content = end.join(["text,label", "one\rrow,a", '"two\r",b', ""]).encode()
    assert read({"a.csv": content}) == {"text": ["one\rrow", "two\r"], "label": ["a", "b"]}
    content = end.join(["__label__a one\rrow", "__label__b two", ""]).encode()
    assert read({"a.txt": content}) == {"text": ["one\rrow", "two"], "label": ["a", "b"]}


def test_a_file_with_no_line_feed_is_cut_at_carriage_returns(read):
    assert read({"a.txt": b"__label__a one\r__label__b two\r"}) == {"text": ["one", "two"], "label": ["a", "b"]}
    assert read({"a.csv": b'text,label\r"in\ncell",a\rtwo,b'}) == {"text": ["in\ncell", "two"], "label": ["a", "b"]}


def test_a_merged_label_counts_for_each_of_its_rows(read):
    book = openpyxl.Workbook()
    for row in [[], [None, "A title"], [None, "text", "label"], [None, "a", "x"], [None, "b"], [], [None, "c"]]:
        book.active.append(row)
    book.active.merge_cells("B2:C2")
    book.active.merge_cells("C4:C6")
    book.save(stream := io.BytesIO())
    assert read({"a.xlsx": stream.getvalue()}) == {"text": ["a", "b", "c"], "label": ["x", "x", None]}


def test_label_studios_export(read):
    def annotation(choice, **flags):
        return {"result": [{"from_name": "topic", "type": "choices", "value": {"choices": [choice]}}], **flags}

    annotations = [
        [annotation("a"), annotation("a")],
        [annotation("b", was_cancelled=True)],
        [annotation("a"), annotation("b", ground_truth=True)],
        [],
    ]
    tasks = [
        {"id": at, "data": {"text": "x"}, "annotations": given, "predictions": [annotation("c")]}
        for at, given in enumerate(annotations)
    ]
    assert read({"a.json": json.dumps(tasks).encode()})["label"] == ["a", "a", None, "a", "b", None]
    tasks[0]["data"]["label"] = "stale"
    tasks[0]["annotations"][1]["result"][0]["from_name"] = "another question"
    with pytest.raises(InputError, match=r"no column 'label'.*'topic'"):
        read({"a.json": json.dumps(tasks).encode()})


def test_records_that_only_have_label_studios_keys_are_plain_ones(read):
    record = {"text": "x", "label": "a", "data": {"page": 1}, "annotations": ["a remark"]}
    assert read({"a.json": json.dumps([record]).encode()}) == {"text": ["x"], "label": ["a"]}


def test_what_prodigy_rejects_or_ignores_has_no_label(read):
    rows = pa.table({"text": ["x"] * 3, "label": ["a", "b", "c"], "answer": ["accept", "reject", "ignore"]})
    choices = [{"text": "x", "accept": [row["label"]], "answer": row["answer"]} for row in rows.to_pylist()]
    forms = {
        "a.jsonl": "\n".join(map(json.dumps, rows.to_pylist())).encode(),
        "choices.jsonl": "\n".join(map(json.dumps, choices)).encode(),
        "a.parquet": parquet(rows),
        "a.csv": delimited([row.values() for row in rows.to_pylist()], [rows.column_names]),
    }
    for name, content in forms.items():
        assert read({name: content})["label"] == ["a", None, None], name


@pytest.mark.parametrize(("name", "save"), [("a.parquet", parquet), ("a.arrow", arrow)])
def test_minus_one_is_no_label_only_in_a_hugging_face_class_label(read, name, save):
    rows = pa.table({"text": ["x", "y"], "label": [1, -1]})
    features = {"label": {"names": ["a", "b"], "_type": "ClassLabel"}}
    described = rows.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})
    assert read({name: save(rows)})["label"] == ["1", "-1"]
    assert read({name: save(described)})["label"] == ["1", None]


def test_stray_quotes_in_tsv_merge_no_rows(read):
    texts = ['"unclosed', "plain", 'a 12"']
    assert read({"a.tsv": "".join(f"{text}\tlabel\n" for text in ["text", *texts]).encode()})["text"] == texts


def test_one_number_is_one_label(read):
    assert read({"a.csv": b'text;label\nx;1\nx;"1"\nx;1.0\nx;1,0\nx;01\n'})["label"] == ["1", "1", "1", "1", "01"]
    assert (
        read({"a.jsonl": b'{"text":"x","label":1}\n{"text":"x","label":"1"}\n{"text":"x","label":1.0}'})["label"]
        == ["1"] * 3
    )
    assert read({"a.xlsx": workbook(rows=[["text", "label"], ["x", 1], ["x", "1"], ["x", 1.0]])})["label"] == ["1"] * 3


@pytest.mark.parametrize(
    ("name", "content", "option", "value"),
    [
        ("a.csv", delimited(encoding="cp1252"), "encoding", "cp1252"),
        ("a.txt", delimited(encoding="utf-16", delimiter="\t"), "encoding", "utf-16"),
        ("a.csv", delimited(header=(), delimiter=";"), "header", "text,label"),
        ("a.xlsx", workbook(rows=ROWS), "header", "text,label"),
        ("a.xlsx", workbook(old=[["text", "label"], ["x", "y"]], new=[["text", "label"], *ROWS]), "sheet", "new"),
        ("a.data", delimited(), "format", "csv"),
        ("a.train", FORMS["fasttext.txt"], "format", "fasttext"),
    ],
    ids=range(7),
)
def test_an_ambiguous_file_names_the_option_that_settles_it(read, name, content, option, value):
    with pytest.raises(InputError, match=f"--{option}"):
        read({name: content}, **{option: {"another.csv": value}})
    assert read({name: content}, **{option: value}) == read({name: content}, **{option: {name: value}}) == CLEAN


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b'text,label\n"open,a\nnext,b\n', "a quote is not closed"),
        ("a.csv", b"text,label\none, two,a\n", "row 1: there are more cells"),
        ("a.csv", b"", "is empty"),
        ("a.csv", b"text,Label,LABEL\n", "two columns"),
        ("a.csv.gz", gzip.compress(delimited())[:-12], "truncated"),
        ("a.xlsx", b"text,label\n", "Cannot read"),
        ("a.jsonl", b'{"text": "x", "label": 1}\n{"text"\n', "line 2"),
        ("a.json", b'[{"text": "x", "label": 1}, 3]', "one array of objects"),
        ("a.json", b'{"text":{"0":"x","1":"y"},"label":{"0":1,"1":2}}', "pandas.*orient"),
        ("a.json", b'{\n  "text":{\n    "7":"x"\n  },\n  "label":{\n    "7":1\n  }\n}', "pandas.*orient"),
        ("a.jsonl", b'{"text": "x", "label": ["a", "b"]}', "row 1.*several labels"),
        ("a.txt", b"__label__a __label__b x", "row 1.*several labels"),
        ("a.csv.zst", pa.compress(delimited() * 99, "zstd", asbytes=True)[:-9], "truncated"),
        ("a.zip", b"text,label\n", "Cannot read"),
    ],
    ids=range(14),
)
def test_a_broken_file_names_its_fault(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read({name: content})


def test_a_row_that_opens_with_numbered_classes_is_not_taken_for_columns(read):
    assert read({"a.jsonl": b'\n{"label": {"0": 0, "1": 1}, "text": "x"}'}) == {"text": ["x"], "label": ["1"]}


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_fasttext_lines_are_known_under_a_tables_name(read, name):
    assert read({name: b"__label__a soup, hot\n"}, header="label,text") == {"text": ["soup, hot"], "label": ["a"]}


def test_a_stated_header_that_does_not_fit_is_refused(read):
    with pytest.raises(InputError, match="most rows have fewer cells"):
        read({"a.txt": b"sport a goal\nfood soup, hot\nsport a match\n"}, header="label,text")


def test_a_row_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(columns, "LONGEST_ROW", 10)
    with pytest.raises(InputError, match=r"row 2.*over the limit"):
        read({"a.csv": b"text,label\nshort,a\nthis is too long,b\n"})


def test_any_space_ends_a_fasttext_label(read):
    spaces = "\t\v\x1f\x85\xa0\u2003\u2028\u202f\u3000"
    content = "".join(f"__label__a{space}hot soup\ncold{space}__label__b\n" for space in spaces)
    assert read({"a.txt": content.encode()}) == {"text": ["hot soup", "cold"] * 9, "label": ["a", "b"] * 9}
