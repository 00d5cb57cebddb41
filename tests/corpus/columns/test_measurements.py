import openpyxl
import pyarrow as pa
import pytest

from softcount.corpus.columns.labels import Label
from softcount.corpus.columns.measurements import Category, Number, Vector, Weight
from softcount.corpus.corpus import read_rows
from softcount.corpus.inspection import other_names, table_columns, vector_column
from softcount.errors import InputError
from softcount.jobs.sources import files


def read(cells, categorical=(), mark=None, **others):
    table = pa.table({"x": cells} | others)
    return read_rows(table, table_columns(table, table.column_names, categorical, mark))["x"].to_pylist()


def vectors(cells):
    table = pa.table({"v": cells})
    return read_rows(table, {"v": vector_column(table, Vector(("v",), "--vector-column"))})["v"].to_pylist()


@pytest.mark.parametrize(
    "cells",
    [
        [1234.5, -0.25, float("nan"), 2000.0],
        ["1234.5", "-.25", "", "2e3"],
        ["1,234.5", "-0.25", "NA", "2,000"],
        ["1234,5", "-0,25", "?", "2000"],
        ["1.234,50 €", "−0,25 €", "-", "2.000 €"],
        [" 1\u00a0234,5", "-25%", None, "2 000"],
        ["１２３４．５", "(0.25)", "", "2000"],
        ["1234,5", "0,25-", "", "2000"],
        ["$1'234.50", "-$0.25", "#N/A", "+2000"],
    ],
)
def test_numbers_are_the_same_however_written(cells):
    assert read(cells) == [1234.5, -0.25, None, 2000]


@pytest.mark.parametrize(("cell", "point", "comma"), [("1,500", 1500, 1.5), ("1.500", 1.5, 1500)])
def test_an_ambiguous_number_is_settled_by_the_option_or_another_column_and_never_guessed(cell, point, comma):
    with pytest.raises(InputError, match="--decimal-mark"):
        read([cell, "2"])
    assert read([cell, "2"], mark="point") == read([cell, "2"], y=["0.5", "1"]) == [point, 2]
    assert read([cell, "2"], mark="comma") == read([cell, "2"], y=["0,5", "1"]) == [comma, 2]


@pytest.mark.parametrize("cell", ["1O", "inf", "1e999"])
def test_a_stray_cell_among_numbers_is_refused_by_row(cell):
    with pytest.raises(InputError, match=f"row 10, column 'x': '{cell}'"):
        read([*"123456789", cell])


def test_categories_are_found_or_declared():
    assert read(["2", "3", "4", "5more"]) == ["2", "3", "4", "5more"]
    assert read([" Red", "RED", "n/a", ""]) == ["red", "red", None, None]
    assert read([1.0, 2.0], ["X"]) == read(pa.array([1, 2]).dictionary_encode()) == ["1", "2"]
    table = pa.table({"flag": [True, False], "blank": ["", ""]})
    assert list(map(type, table_columns(table, table.column_names, (), None).values())) == [Category, Number]


def test_a_frames_row_numbers_are_no_features():
    table = pa.table({name: [1] for name in ("", "Unnamed: 0", "__index_level_0__", "Label", "size")})
    assert other_names(table, {"label": Category(("label",), "")}) == ["size"]


@pytest.mark.parametrize(
    "cells",
    [
        [[0.5, -1], None],
        pa.array([[0.5, -1], None], pa.list_(pa.float32(), 2)),
        ["[0.5, -1]", ""],
        ["0.5,-1", None],
        ["[ 0.5 -1. ]", " "],
        ["0,5;-1", ""],
    ],
)
def test_vectors_are_the_same_however_written(cells):
    assert vectors(cells) == [[0.5, -1], None]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([[1.0], [1, 2], [3, 4]], "row 1, .* has 1 numbers, not 2"),
        ([[1.0, 2], [], [3, 4]], "row 2, .* has 0 numbers"),
        ([[1, 2], [3, float("nan")]], "row 2, .* holds 'nan'"),
        ([[1, 2], [1e60, 0]], "row 2, .* not a finite number"),
        ([[1, 2], [None, 0]], "row 2, .* a gap"),
        (["1 2", "1 two"], "row 2, .* 'two'"),
        ([1.0, 2.0], "cannot serve as the vector"),
        ([[[1.0]], [[2.0]]], "cannot serve as the vector"),
        ([None, None], "holds no vectors"),
    ],
)
def test_bad_vectors_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        vectors(cells)


def weights(cells, mark=None):
    return read_rows(pa.table({"w": cells}), {"w": Weight(("w",), "--weight-column", mark=mark)})["w"].to_pylist()


def test_weights_are_read_as_other_numbers_are():
    assert weights(["0,5", "", "NaN", "25%", "1.250,0"]) == [0.5, 1, 1, 0.25, 1250]
    assert weights([1.125, None, 1e-7], "comma") == [1.125, 1, 1e-7]
    assert weights(["1,000", "2"], "point") == [1000, 2]


@pytest.mark.parametrize(
    ("cell", "message"), [("1,000", "--decimal-mark"), *((cell, "from 0 to") for cell in ("-1", "much", "-", "1e60"))]
)
def test_a_doubtful_weight_is_refused(cell, message):
    with pytest.raises(InputError, match=f"row 2.*{message}"):
        weights(["2", cell])


def test_a_workbooks_own_numbers_have_no_decimal_mark_to_settle(tmp_path):
    book = openpyxl.Workbook()
    for row in (["x", "w", "label"], [1.125, 1.375, 1.125], [2, 2, 2]):
        book.active.append(row)
    book.save(tmp_path / "rows.xlsx")
    source = files([str(tmp_path / "rows.xlsx")])
    others = {"w": Weight(("w",), "", mark="comma"), "label": Label(("label",), "")}
    for mark in (None, "comma"):
        rows = read_rows(source, {**table_columns(source, ["x"], (), mark), **others}).drop_columns("row")
        assert rows.to_pydict() == {"x": [1.125, 2], "w": [1.375, 2], "label": ["1.125", "2"]}
