import pyarrow as pa
import pytest

from softcount import InputError
from softcount.corpus.columns.column import Column
from softcount.corpus.corpus import read_rows
from softcount.corpus.formats.text import lines
from softcount.corpus.writing.conllu import format_conllu
from softcount.jobs.sources import files
from softcount.labels.tags.columns import sentence_column, tag_column
from softcount.verbs.tag.spec import Spec


def word(number, form, upos="_", xpos="_"):
    return f"{number}\t{form}\tlemma\t{upos}\t{xpos}\tA=B\t0\troot\t_\tSpaceAfter=No\n"


TREEBANK = "".join(
    [
        "# newdoc\n# sent_id = a\n",
        word("1-2", "don't"),
        word(1, "do", "AUX", "VB"),
        word(2, "n't", "PART", "RB"),
        word("2.1", "gone", "VERB"),
        "\n# sent_id = b\n",
        word(1, "#", "SYM"),
        word(2, "New York"),
        word(3, "_", "PUNCT"),
        "\n",
    ]
)
TOKENS, TAGS = [["do", "n't"], ["#", "New York", "_"]], [["AUX", "PART"], ["SYM", None, "PUNCT"]]


@pytest.fixture
def read(tmp_path):
    def call(text, *names, suffix="conllu"):
        (file := tmp_path / f"a.{suffix}").write_bytes(text.encode())
        return read_rows(files([str(file)]), {name: Column((name,), "") for name in names}).drop_columns("row")

    return call


@pytest.mark.parametrize("batch", [1, 60, 1 << 20])
@pytest.mark.parametrize(
    "text",
    [
        TREEBANK,
        TREEBANK.rstrip(),
        "\ufeff" + TREEBANK.replace("\n", "\r\n"),
        "\n" + TREEBANK.replace("\n\n", "\n \n\n"),
        TREEBANK.replace("newdoc\n", "newdoc\n\n") + "# end\n",
    ],
    ids=["clean", "no last line end", "Windows", "more blank lines", "lone comments"],
)
def test_words_are_read_without_comments_ranges_and_empty_nodes(read, text, batch, monkeypatch):
    monkeypatch.setattr(lines, "BATCH_CHARACTERS", batch)
    assert read(text, "tokens", "tags", "xpos", "sent_id").to_pydict() == {
        "tokens": TOKENS,
        "tags": TAGS,
        "xpos": [["VB", "RB"], [None] * 3],
        "sent_id": ["a", "b"],
    }


@pytest.mark.parametrize(
    "text", [TREEBANK, "# newdoc\n# a long comment\ndo\tAUX\nn't  PART \n\n#\tSYM\nNew York\t_\n_\tPUNCT"]
)
def test_a_conll_file_has_ten_columns_or_two(read, text):
    assert read(text, "tokens", "tags", suffix="conll").to_pydict() == {"tokens": TOKENS, "tags": TAGS}


CONLL_2003 = "-DOCSTART- -X- -X- O\n\n# sent_id = 1\nOslo NNP B-NP B-LOC\nis VBZ B-VP O\n\n#fun NN B-NP O\n# SYM O O\n"


@pytest.mark.parametrize("gap", [" ", "\t"])
def test_conll_2003_has_its_last_column_as_the_tags_and_the_others_by_name_or_number(read, gap):
    assert read(CONLL_2003.replace(" ", gap), "tokens", "tags", "pos", "3", suffix="conll").to_pydict() == {
        "tokens": [["Oslo", "is"], ["#fun", "#"]],
        "tags": [["B-LOC", "O"], ["O", "O"]],
        "pos": [["NNP", "VBZ"], ["NN", "SYM"]],
        "3": [["B-NP", "B-VP"], ["B-NP", "O"]],
    }


@pytest.mark.parametrize(
    "text",
    ["word\ttag\nin\tO\n#\tB\n", "in -X- _ O\n# -X- _ B\n", "bc/x 0 0 in O * -\nbc/x 0 1 # B * -\n"],
    ids=["a header", "a # with a tag of its own", "OntoNotes"],
)
def test_other_layouts_give_their_words(read, text):
    assert read(text, "tokens", "tags", suffix="conll").to_pydict() == {"tokens": [["in", "#"]], "tags": [["O", "B"]]}


def test_numbers_before_the_words_are_not_the_words(read):
    rows = read("1\tin\tO\n2\tBonn\tB-LOC\n", "tokens", "tags", suffix="conll")
    assert rows.to_pydict() == {"tokens": [["in", "Bonn"]], "tags": [["O", "B-LOC"]]}


@pytest.mark.parametrize("name", ["a.txt", "a.tsv"])
@pytest.mark.parametrize("header", [None, "tokens,tags"])
def test_conll_under_another_name_keeps_its_sentences(tmp_path, name, header):
    (tmp_path / name).write_text("a\tDET\ndog\tNOUN\n\nruns\tVERB\n")
    columns = sentence_column() | tag_column()
    rows = read_rows(files([str(tmp_path / name)], Spec(header=header)), columns)
    assert rows["tags"].flatten()[0].to_pylist() == [["DET", "NOUN"], ["VERB"]]


def test_tags_that_prodigy_rejects_are_no_tags():
    rows = pa.table({"tags": [["A"], ["B"]], "answer": ["accept", "reject"]})
    assert read_rows(rows, tag_column())["tags"].flatten()[0].to_pylist() == [["A"], None]


def test_a_table_with_a_word_to_a_row_is_refused(command, tmp_path):
    (tmp_path / "a.csv").write_text("tokens,tags\n" + "a,DET\ndog,NOUN\n" * 20)
    assert (
        "one word in each row"
        in command("tag", "--labelled", tmp_path / "a.csv", "--out", tmp_path / "run", status=2).err
    )


def test_a_conll_file_may_have_words_alone(read):
    assert read("a\nb\n\nc\n", "tokens", suffix="conll")["tokens"].to_pylist() == [["a", "b"], ["c"]]


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        ("conllu", TREEBANK + "1\tcut\toff\n", "line 13: a word needs"),
        ("conllu", TREEBANK + word(1, "a").replace("\t", " "), "line 13: a word needs"),
        ("conllu", TREEBANK[:-1] + word(1, "a"), "line 12: the words' numbers do not rise"),
        ("conll", "a DET\nb NOUN B-NP\n", "line 2: a line needs"),
        ("conll", "a DET\n\nb\n", "line 3: a line needs"),
    ],
)
def test_a_bad_line_is_named_or_on_request_counted(read, suffix, text, message, monkeypatch):
    monkeypatch.setattr(lines, "BATCH_CHARACTERS", 60)
    with pytest.raises(InputError, match=f"a.{suffix}, {message}"):
        read(text, "tokens", suffix=suffix)
    rows = read(text, "tokens", "skipped_lines", suffix=suffix).to_pydict()
    assert sum(rows["skipped_lines"]) == 1
    assert list(filter(None, rows["tokens"])) == (TOKENS if suffix == "conllu" else [["a"]])


def test_tags_are_written_back_with_all_else_untouched(read):
    sources, tokens, tags = (column.combine_chunks() for column in read(TREEBANK, "conllu", "tokens", "tags").columns)
    new = pa.array([["1", "2"], ["3", "4", "5"]], tags.type)
    expected = TREEBANK.replace("AUX", "1").replace("PART", "2").replace("SYM", "3").replace("PUNCT", "5")
    assert format_conllu(sources, tokens, {"upos": new}).decode() == expected.replace(
        "York\tlemma\t_", "York\tlemma\t4"
    )
    assert read(format_conllu(sources, tokens, {"xpos": new}).decode(), "tags", "xpos").to_pydict() == {
        "tags": TAGS,
        "xpos": new.to_pylist(),
    }


def test_sentences_from_other_formats_get_bare_lines(read):
    lists = pa.large_list(pa.large_string())
    tokens, tags = pa.array([["a\tb", ""], [], ["c"]], lists), pa.array([["X", "Y"], [], ["Z"]], lists)
    written = read(format_conllu(pa.nulls(3), tokens, {"upos": tags}).decode(), "tokens", "tags").to_pydict()
    assert written == {"tokens": [["a b", "_"], ["c"]], "tags": [["X", "Y"], ["Z"]]}
    assert format_conllu(pa.nulls(0), tokens[:0], {"upos": tags[:0]}) == b""
