"""The column of labels, where a row may have several."""

import pyarrow as pa
import pytest

from softcount.corpus.columns.column import select
from softcount.corpus.columns.label_sets import LabelSet
from softcount.errors import InputError


def read(cells, **options):
    column = LabelSet(("label",), "--label-column", **options)
    return select(pa.table({"label": cells}), {"label": column}, "a.csv", 0, 0)["label"].to_pylist()


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        ("a, b c,", ["a", "b c"]),
        ('["a,b", "é"]', ["a,b", "é"]),
        ("""['a' "it's"]""", ["a", "it's"]),
        ("('a',)", ["a"]),
        ("[a, b]", ["a", "b"]),
        ("[1, 2.0]", ["1", "2"]),
        ("[3 4]", ["3", "4"]),
        ("3,0", ["3", "0"]),
        ("[]", []),
        (" ", None),
        (None, None),
        (2.0, ["2"]),
        (["a;b", " c"], ["a;b", "c"]),
        ([], []),
    ],
)
def test_a_cell_is_read_as_its_labels(cell, labels):
    assert read([cell]) == [labels]


def test_options_apply_to_each_label():
    options = {"separator": "|", "lowercase": True, "missing": ("-1", "[]"), "renamed": (("old", "new"),)}
    assert read(["A, b|Old", "-1", "c|-1", "[]"], **options) == [["a, b", "new"], None, ["c"], None]
    assert read(pa.array([["x"], [], None, ["-1"], ["y"]])[1:], **options) == [None, None, None, ["y"]]


@pytest.mark.parametrize(
    ("cells", "message"),
    [(["a", "a;b"], "row 2.*--label-separator"), ([[0, 1, 0]], "0 or 1 for each label"), (['[["a"]]'], "plain list")],
)
def test_cells_that_would_be_misread_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        read(cells)
