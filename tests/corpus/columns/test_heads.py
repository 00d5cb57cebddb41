import numpy as np
import pyarrow as pa
import pytest
from toy_trees import conllu, is_tree, trees

from softcount.corpus.columns.heads import head_faults
from softcount.corpus.corpus import read_rows
from softcount.errors import InputError
from softcount.jobs.sources import files
from softcount.labels.tags.columns import SKIPPING, sentence_column
from softcount.labels.trees import read_trees, tree_columns
from softcount.models.sequences import offsets_of

COLUMNS = {**sentence_column(), **tree_columns()}
GOOD = {"tokens": list("abcd"), "tags": list("XYXY"), "heads": [2, 0, 2, 3], "relations": ["x", "root", "y", "z"]}
BAD = [
    ({"heads": [2, 0, 4, 3]}, 3, "cycle"),
    ({"heads": [2, 0, 2, 4]}, 4, "cycle"),
    ({"heads": [2, 3, 4, 2]}, 2, "cycle"),
    ({"heads": [2, 0, 0, 3]}, 3, "has a root already"),
    *(({"heads": [2, 0, head, 3]}, 3, "the head must be 0, or") for head in (5, -1, "_", "x", 2.5, "9" * 30)),
]


def test_a_sentence_has_a_fault_just_when_it_is_no_tree():
    random = np.random.default_rng(0)
    rows = [random.integers(length + 2, size=length).tolist() for length in random.integers(1, 6, 2000)]
    offsets = offsets_of(np.array(list(map(len, rows))))
    faults = head_faults(pa.array([str(head) for row in rows for head in row]), offsets)
    is_faulty = np.logical_or.reduceat(np.logical_or.reduce(list(faults.values())), offsets[:-1])
    assert is_faulty.tolist() == [not is_tree(row) for row in rows]


@pytest.mark.parametrize(("change", "word", "fault"), [*BAD, ({"relations": list("xy_z")}, 3, "needs a relation")])
def test_a_bad_tree_is_refused_by_file_and_line_or_else_skipped(change, word, fault, tmp_path):
    (file := tmp_path / "bad.conllu").write_text(conllu([GOOD, GOOD | change, GOOD]))
    with pytest.raises(InputError, match=f"bad.conllu, line {5 + word}: .*{fault}"):
        read_rows(files([str(file)]), COLUMNS)
    assert len(read_rows(files([str(file)]), sentence_column())) == 3  # Only a reader of trees looks at them.
    rows = read_rows(files([str(file)]), COLUMNS | SKIPPING)
    assert read_trees(rows, "", pa.array([], pa.large_string())).heads.tolist() == 2 * GOOD["heads"]


def test_a_tree_that_has_lost_a_line_is_refused(tmp_path):
    (file := tmp_path / "bad.conllu").write_text(conllu([GOOD]).replace("3\tc\t_\tX\t_\t_\t2\ty\t_\t_\n", ""))
    with pytest.raises(InputError, match=r"line 3: .*numbered 1, 2, 3"):
        read_rows(files([str(file)]), COLUMNS)


@pytest.mark.parametrize(("change", "word", "fault"), BAD)
def test_a_bad_tree_in_a_table_is_refused_by_row(change, word, fault):
    rows = [row | {"heads": " ".join(map(str, row["heads"]))} for row in (GOOD, GOOD | change)]
    with pytest.raises(InputError, match=f"row 2, column 'heads': at word {word}, .*{fault}"):
        read_rows(pa.Table.from_pylist(rows), COLUMNS)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"heads": [2, 0]}, "4 tokens but 2 heads"),
        ({"tags": ["X"]}, "4 tokens but 1 tags"),
        ({"relations": list("vwxyz")}, "4 tokens but 5 relations"),
        ({"relations": None}, "needs a relation"),
    ],
)
def test_a_row_of_a_table_needs_as_many_of_each_as_it_has_tokens(change, fault):
    rows = read_rows(pa.Table.from_pylist([*trees(2, 0), GOOD | change]), COLUMNS)
    with pytest.raises(InputError, match=f"row 3: .*{fault}"):
        read_trees(rows, "The set", pa.array([], pa.large_string()))
