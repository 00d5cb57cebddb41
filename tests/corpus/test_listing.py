"""Every row of what a user names is read once, under its own id, or the run is refused by name."""

import io
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from zipfile import ZipFile

import dask.dataframe
import fsspec
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fsspec.implementations.memory import MemoryFileSystem

from softcount import InputError
from softcount.corpus.columns.column import Identifier, Text
from softcount.corpus.columns.labels import Label
from softcount.corpus.corpus import open_corpus, read_rows
from softcount.jobs.sources import files
from softcount.store.place import Place
from softcount.verbs.evaluate.spec import Spec

COLUMNS = {
    "id": Identifier(("id",), "--id-column", required=False),
    "text": Text(("text",), "--text-column"),
    "label": Label(("label",), "--label-column", required=False),
}
DOCUMENTS = {"food/1.txt": "soup\n\nbread", "food/2.txt": "stew", "sport/1.txt": "goal"}


def parquet(**columns):
    pq.write_table(pa.table(columns), stream := io.BytesIO())
    return stream.getvalue()


def archive(members):
    with ZipFile(stream := io.BytesIO(), "w") as opened:
        for name, content in members.items():
            opened.writestr(name, content)
    return stream.getvalue()


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(contents, folder="."):
        for name, content in contents.items():
            (file := tmp_path / folder / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content.encode() if isinstance(content, str) else content)

    return call


@pytest.fixture
def read(cluster, tmp_path):
    """Both as labelled rows and as a corpus, which must agree."""

    def both(*given, **stated):
        source = files(given, Spec(run="", **stated)) if isinstance(given[0], str) else given[0]
        here = read_rows(source, COLUMNS)
        corpus = open_corpus(source, COLUMNS, cluster, Place.at(str(tmp_path / ".scratch")), shard_bytes=50)
        assert pa.concat_tables(corpus.read(*COLUMNS).gather("read", lambda table: table)) == here
        return here.to_pydict()

    return both


def notes(*patterns):
    told = []
    files(patterns, tell=told.append)
    return " ".join(told)


@pytest.mark.parametrize("name", ["corpus.zip", "corpus.csv.zip", "folder/inner.ZIP"])
def test_every_member_of_a_zip_is_read_or_named(write, read, name):
    members = {"b/10.csv": "text\nthree\n", "b/9.parquet": parquet(text=["two"]), "a.jsonl": '{"text": "one"}'}
    write({name: archive(members | {"notes.pdf": "", "__MACOSX/._a.jsonl": ""})})
    assert read(name.partition("/")[0])["text"] == ["one", "two", "three"]
    assert "Passed over 1 file or folder" in notes(name)
    assert f"{name}/notes.pdf" in notes(name)


def test_the_only_member_of_a_zip_may_take_its_format_from_the_zips_name(write, read):
    write({"corpus.csv.zip": archive({"-": "text\none\n"})})
    assert read("corpus.csv.zip")["text"] == ["one"]


def test_what_a_folder_passes_over_is_named_and_can_be_asked_for(write, read, command):
    write({"a.csv": "text\none\n", "b.data": "text\ntwo\n", "_old.csv": "text\nold\n", "_SUCCESS": ""}, "corpus")
    message = command("import", "corpus", "--out", "out", "--workers", 1).err
    assert "Passed over 2 files" in message
    assert "_old.csv" in message
    assert "b.data" in message
    assert read("corpus", format={"*.data": "csv"})["text"] == ["one", "two"]


@pytest.mark.parametrize("pattern", ["corpus", "corpus/*", "corpus/**/*.parquet"])
def test_results_within_a_corpus_are_no_part_of_it(write, read, pattern):
    write({"a.parquet": parquet(text=["one"]), "scored/part-000000.parquet": parquet(text=["again"])}, "corpus")
    write({"scored/_softcount": "predictions", "saved/model.json": '{"format_version": 1}'}, "corpus")
    write({"saved/model.terms.parquet": parquet(values=["x"])}, "corpus")
    assert read(pattern)["text"] == ["one"]
    assert "corpus/scored" in notes(pattern)
    assert read("corpus/scored")["text"] == read("corpus/s*d/part-*.parquet")["text"] == ["again"]


def test_an_import_into_its_own_input_is_refused(write, command):
    write({"corpus/a.csv": "text\none\n"})
    assert "read twice" in command("import", "corpus", "--out", "corpus/imported", status=2).err


@pytest.mark.parametrize(
    "patterns",
    [["hive"], ["hive/*/*.parquet"], ["hive/*"], ["hive/label=a", "hive/label=b/0.parquet"], ["hive.zip"]],
    ids=str,
)
def test_partitions_are_columns_however_the_files_are_named(write, read, patterns):
    parts = {f"hive/label={label}/0.parquet": parquet(text=["x"]) for label in "ab"}
    write(parts | {"hive.zip": archive(parts)})
    assert read(*patterns)["label"] == ["a", "b"]


@pytest.mark.parametrize("ids", [range(1, 4), range(30, 0, -10), [7, 3, 5]], ids=str)
def test_a_frames_index_gives_the_ids(write, read, ids):
    frame = pd.DataFrame({"text": list("abc")}, pd.Index(ids, name="id"))
    frame.to_parquet("a.parquet", row_group_size=2)
    frame.to_feather("a.feather")
    for source in ("a.parquet", "a.feather", pa.Table.from_pandas(frame), dask.dataframe.from_pandas(frame, 2, False)):
        assert read(source)["id"] == list(ids)


def test_whole_ids_stay_whole_beside_floats_unless_digits_are_lost(write, read):
    write({"a.parquet": parquet(id=[2**60 + 1], text=["x"]), "b.parquet": parquet(id=[2.0, None], text=["y", "z"])})
    assert read("*.parquet")["id"] == [2**60 + 1, 2, None]
    write({"c.parquet": parquet(id=[2.0**60], text=["x"])})
    with pytest.raises(InputError, match=r"c\.parquet: the column 'id' holds floats"):
        read("*.parquet")


@pytest.mark.parametrize("pattern", ["lake", "lake/t", "lake/t/**/*.parquet"])
@pytest.mark.parametrize(
    ("kind", "part", "mark"),
    [
        ("Delta", "day=1/0.parquet", "_delta_log/00000.json"),
        ("Iceberg", "data/day=1/0.parquet", "metadata/00001-a.metadata.json"),
        ("Hudi", "2020/01/0.parquet", "2020/01/.hoodie_partition_metadata"),
    ],
)
def test_a_managed_table_is_refused_by_name(write, read, pattern, kind, part, mark):
    write({part: parquet(text=["deleted"]), mark: "{}"}, "lake/t")
    with pytest.raises(InputError, match=f"{kind} table"):
        read(pattern)


@pytest.mark.parametrize("pattern", ["docs", "docs/*/*.txt", "docs.zip", "docs/food docs/sport"])
def test_a_folder_for_each_class_has_a_document_to_a_file(write, read, pattern):
    write(DOCUMENTS | {"README.txt": "About"}, "docs")
    write({"docs.zip": archive({f"docs/{name}": text for name, text in DOCUMENTS.items()})})
    assert read(*pattern.split()) == {
        "row": [0, 1, 2],
        "id": [f"docs/{name}" for name in DOCUMENTS],
        "text": list(DOCUMENTS.values()),
        "label": ["food", "food", "sport"],
    }


def test_documents_need_no_suffix(write, read):
    write({name.removesuffix(".txt"): text for name, text in DOCUMENTS.items()}, "docs")
    assert read("docs")["text"] == list(DOCUMENTS.values())


@pytest.mark.parametrize(
    "names", [["a/all.txt", "b/all.txt"], ["a/part-0.txt", "a/part-1.txt", "b/part-0.txt"], ["a/1.txt", "a/b/2.txt"]]
)
def test_folders_that_may_hold_lines_or_documents_ask_which(write, read, names):
    write(dict.fromkeys(names, "one\ntwo\n"), "docs")
    with pytest.raises(InputError, match="--format docs=documents"):
        read("docs")
    assert len(read("docs", format={"docs": "documents"})["text"]) == len(names)
    assert len(read("docs", format={"docs": "lines"})["text"]) == 2 * len(names)


def test_deeper_documents_are_labelled_by_the_folder_that_they_are_in(write, read):
    write({f"{part}/{name}": text for part in ("test", "train") for name, text in DOCUMENTS.items()}, "docs")
    assert read("docs", format={"docs": "documents"})["label"] == ["food", "food", "sport"] * 2


def test_a_table_beside_class_folders_does_not_turn_them_into_lines(write, read):
    write(DOCUMENTS | {"more.csv": "id,text\n7,one\n"}, "docs")
    with pytest.raises(InputError, match="other formats too"):
        read("docs")
    assert read("docs", format={"docs": "documents"})["text"] == ["soup\n\nbread", "stew", "one", "goal"]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_two_members_of_one_name_are_refused(write, read):
    write({"a.zip": archive({"a.csv": "text\none\n"})})
    with ZipFile("a.zip", "a") as opened:
        opened.writestr("a.csv", "text\ntwo\n")
    with pytest.raises(InputError, match="several members"):
        read("a.zip")


def test_a_url_keeps_its_chain(write, read, tmp_path):
    write({"c.zip": archive({"in/a.csv": "text\none\n", "in/b.csv": "text\ntwo\n"})})
    assert read(f"zip://in/b.csv::file://{tmp_path}/c.zip")["text"] == ["two"]
    for inner in ("in", "in/*.csv", ""):
        assert read(f"zip://{inner}::file://{tmp_path}/c.zip")["text"] == ["one", "two"]


class Hosted(MemoryFileSystem):
    """Like Azure's, its URLs have an account that its paths leave out."""

    protocol = "abfss"

    def __init__(self, account=None, **options):
        assert account == "account"
        super().__init__()

    @staticmethod
    def _get_kwargs_from_urls(url):
        return {"account": url.partition("@")[2].partition("/")[0]}

    @classmethod
    def _strip_protocol(cls, url):
        return MemoryFileSystem._strip_protocol(url.removeprefix("abfss://").replace("@account", ""))


def test_a_url_keeps_its_account(read):
    fsspec.register_implementation("abfss", Hosted, clobber=True)
    Hosted("account").pipe("/container/in/a.csv", b"text\none\n")
    for path in ("", "/in", "/in/a.csv", "/*/*.csv"):
        assert read(f"abfss://container@account{path}")["text"] == ["one"]


def test_a_zip_on_the_web_is_downloaded_once_until_it_changes_and_text_is_opened_once(write, read, tmp_path):
    fetched = []

    class Handler(SimpleHTTPRequestHandler):
        def copyfile(self, source, target):
            fetched.append(self.path)
            super().copyfile(source, target)

    write({"c.zip": archive({"a.csv": "text\none\n", "b.csv": "text\ntwo\n"}), "c.txt": "one\rtwo\r"})
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        try:
            zipped, text = files([f"{address}/c.zip"]), files([f"{address}/c.txt"])[0]
            fetched.clear()  # fsspec also fetches a file to learn that it exists
            assert read(zipped)["text"] == ["one", "two"]
            with text.open_text() as lines:
                assert list(lines) == ["one\r", "two\r"]
            assert fetched == ["/c.txt"]
            write({"c.zip": archive({"a.csv": "text\nthree\n"})})
            assert read(f"{address}/c.zip")["text"] == ["three"]
        finally:
            server.shutdown()


def test_a_web_address_may_have_a_query(write, read, tmp_path):
    write({"c.csv": "text\none\n", "c.zip": archive({"c.csv": "text\none\n"}), "hive/label=a/c.csv": "text\none\n"})
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            for path in ("c.csv?download=true&v=1.2", "c.zip?download=true"):
                assert read(f"http://127.0.0.1:{server.server_port}/{path}")["text"] == ["one"]
            assert read(f"http://127.0.0.1:{server.server_port}/hive/")["label"] == ["a"]
        finally:
            server.shutdown()
