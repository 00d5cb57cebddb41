import pyarrow.parquet as pq
import pytest


def test_several_formats_become_one_corpus(command, one_worker, tmp_path):
    (tmp_path / "a.csv").write_text("id,text,label,year\n01,first,NA,1999\n")
    (tmp_path / "b.jsonl").write_text('{"id": "x", "text": "second", "label": 1}\n')
    (tmp_path / "c.txt").write_text("third\n")
    command("import", tmp_path / "*.*", "--out", tmp_path / "corpus", "--scheduler", one_worker)
    assert pq.read_table(tmp_path / "corpus").to_pydict() == {
        "id": ["01", "x", None],
        "text": ["first", "second", "third"],
        "label": ["NA", "1", None],
        "year": ["1999", None, None],
    }


def test_sentences_keep_their_documents_id_and_label(command, one_worker, tmp_path):
    (tmp_path / "a.tsv").write_text("id\ttext\tlabel\nd1\tOne. Two!\tx\nd2\tThree\ty\n")
    command("import", tmp_path / "a.tsv", "--sentences", "--out", tmp_path / "corpus", "--scheduler", one_worker)
    rows = {"document": ["d1", "d1", "d2"], "text": ["One.", "Two!", "Three"], "label": ["x", "x", "y"]}
    assert pq.read_table(tmp_path / "corpus").to_pydict() == rows


def test_columns_with_no_name_and_cells_that_look_like_names_are_kept(command, one_worker, tmp_path):
    (tmp_path / "a.csv").write_text(",text,label,\n7,text,text,\n8,other,,note\n")
    command("import", tmp_path / "a.csv", "--out", tmp_path / "corpus", "--scheduler", one_worker)
    assert pq.read_table(tmp_path / "corpus").to_pydict() == {
        "id": [0, 1],
        "text": ["text", "other"],
        "label": ["text", None],
        "Unnamed: 0": ["7", "8"],
        "Unnamed: 3": ["", "note"],
    }


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("joined.csv", "text,label\na,12345678901234\n\ufefftext,label\nb,1.5\n"),
        ("rows.jsonl", '{"Text": "a", "label": 12345678901234, "meta": {}}\n{"text": "b", "Label": 1.5}\n'),
    ],
)
def test_files_that_were_joined_end_to_end(command, one_worker, tmp_path, name, content):
    (tmp_path / name).write_text(content, "utf-8")
    command("import", tmp_path / name, "--out", tmp_path / "corpus", "--scheduler", one_worker)
    rows = pq.read_table(tmp_path / "corpus", columns=["text", "label"])
    assert rows.to_pydict() == {"text": ["a", "b"], "label": ["12345678901234", "1.5"]}


def test_a_file_without_the_others_text_is_refused(command, one_worker, tmp_path):
    (tmp_path / "a.txt").write_text("raw text\n")
    (tmp_path / "b.jsonl").write_text('{"tokens": ["split", "text"]}\n')
    refusal = command("import", tmp_path / "*.*", "--out", tmp_path / "corpus", "--scheduler", one_worker, status=2)
    assert "b.jsonl has no column 'text'" in refusal.err


def test_lists_of_labels_stay_lists(command, one_worker, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "a", "label": ["x", "y"]}\n{"text": "b", "label": []}\n')
    (tmp_path / "b.txt").write_text("c\n")
    command("import", tmp_path / "*.*", "--out", tmp_path / "corpus", "--scheduler", one_worker)
    assert pq.read_table(tmp_path / "corpus")["label"].to_pylist() == [["x", "y"], [], None]
