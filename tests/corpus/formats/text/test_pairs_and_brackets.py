import gzip

import pyarrow as pa
import pytest

from softcount import InputError
from softcount.corpus.corpus import read_rows
from softcount.corpus.formats.text import lines, pairs
from softcount.jobs.sources import files
from softcount.trained.aligner import link_columns, pair_columns
from softcount.trained.grammar import Reader

PAIRS, TREES = pair_columns("source", "target"), Reader("text", "tree", "whitespace").answers


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "BATCH_CHARACTERS", 12)
    monkeypatch.setattr(pairs, "BATCH_LINES", 2)

    def call(columns, contents):
        for name, text in contents.items():
            (tmp_path / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
        rows = read_rows(files([str(tmp_path / name) for name in contents]), columns)
        return [tuple(row.values()) for row in rows.select(list(columns)).to_pylist()]

    return call


@pytest.mark.parametrize(
    "contents",
    [
        {"all.fr-en": "\ufeffa b ||| x\r\n\r\n ||| y\r\nc|||z"},
        {"1.txt": "a b ||| x\n|||\n", "2.txt": "||| y\nc ||| z\n"},
        {"corpus.fr.gz": "a b\n\n\nc\n\n\n", "corpus.en": "x\n\ny\nz"},
    ],
)
def test_every_form_of_pairs_gives_the_same_rows(read, contents):
    assert read(PAIRS, contents) == [("a b", "x"), ("", ""), ("", "y"), ("c", "z")]


@pytest.mark.parametrize("contents", [{"a.txt": "a ||| x ||| 0-0 0?0"}, {"a.f": "a", "a.e": "x", "a.a": "0-0 0?0"}])
def test_links_come_third(read, contents):
    assert read({**PAIRS, **link_columns("links")}, contents) == [("a", "x", "0-0 0?0")]


def test_trees_may_span_or_share_lines(read):
    text = "*x* (notice *x*\n( (S\n  (NNP New York City)\n  (# #)))\n\n(A a) (B\nb)\n"
    trees = [" ".join(tree.split()) for (tree,) in read(TREES, {"a.mrg": text})]
    assert trees == ["( (S (NNP New) (NNP York) (NNP City) (# #)))", "(A a)", "(B b)"]


@pytest.mark.parametrize(
    ("columns", "contents", "message"),
    [
        (PAIRS, {"a.txt": "a ||| x\nb ||| y\nc z\n"}, r"a.txt, line 3: there is no \|\|\|"),
        (PAIRS, {"a.txt": "a ||| x\nb ||| y ||| z\n"}, "a.txt, line 2: only links"),
        (PAIRS, {"a.f": "a\nb\nc\nd\n", "a.e": "x\ny\nz\n"}, "a.e ends at line 3, but .*a.f goes on to line 4"),
        (PAIRS, {"a.f": "a\n", "a.e": "x\n", "b.f": "b\n"}, "b.f, line 1: a third file must hold links"),
        (link_columns("links"), {"a.csv": "links\n0-0\n0:1\n"}, "row 2, column 'links': '0:1' is not a list of links"),
        (TREES, {"a.ptb": "(A a)\n\n(S (A a)\n(S (B b))\n(S (B b))\n"}, "a.ptb, line 3: .* not a whole tree"),
        (TREES, {"a.ptb": "(A a)\n(S (B b))\n(S (B b))\n(A a))\n"}, "a.ptb, line 4: a bracket is closed"),
        (TREES, {"a.txt": "(A a)\n(S (A a) b)\n"}, "a.txt, row 2, .* not one tree"),
        (TREES, {"a.txt": "Dogs bark.\n"}, "a.txt, line 1: .* not a whole tree"),
    ],
)
def test_a_fault_is_named_with_its_place(read, columns, contents, message):
    with pytest.raises(InputError, match=message):
        read(columns, contents)


@pytest.mark.parametrize("tree", ["(A a) (B b)", "(S (A a)", "(A a))", "words", ")(", "(A a) b"])
def test_a_cell_holds_one_tree(tree):
    with pytest.raises(InputError, match="row 3, column 'tree'"):
        read_rows(pa.table({"tree": ["(A a)", None, tree, "(A a)"]}), TREES)
