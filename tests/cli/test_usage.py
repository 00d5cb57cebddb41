"""The slips that people make in typing a command, and how a summary is printed."""

import pyarrow.parquet as pq
import pytest
import toy

from softcount.cli.terminal import show
from softcount.report.summary import Summary, Table


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("clasify a.csv", "There is no verb 'clasify'. Did you mean 'classify'?"),
        ("classify a.csv --labels b.csv", "'--labelled'"),
        ("classify a.csv -x", "classify does not take '-x'. See `softcount classify --help`."),
        (
            "classify a.csv --precision 90",
            "--precision cannot be '90'. Expected a number between 0 and 1, such as 0.9.",
        ),
        ("classify a.csv --rounds ten", "--rounds cannot be 'ten'. Expected a whole number."),
        ("classify a.csv --workers two", "--workers cannot be 'two'. Expected a whole number."),
    ],
)
def test_a_slip_in_the_arguments_is_told_with_its_mend(command, line, message):
    assert message in command(*line.split(), status=2).err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("classify rows.parquet --features owner/model", "--features embedding:owner/model"),
        ("classify rows.parquet --teacher owner/model", "give --teacher embedding:MODEL"),
        ("predict rows.parquet run", "rows.parquet is a file of data, not a model"),
    ],
)
def test_a_model_that_is_named_wrongly_is_told_with_its_mend(command, one_worker, monkeypatch, tmp_path, line, message):
    monkeypatch.chdir(tmp_path)
    pq.write_table(toy.texts(30), "rows.parquet")
    assert message in command(*line.split(), "--out", "out", "--scheduler", one_worker, status=2).err


def test_a_printed_table_keeps_long_labels_and_its_title_whole(capsys):
    label, title = "balance_not_updated_after_cheque_or_cash_deposit", "A title that is wider than its table"
    wide = Table("Rows", ["label", "text"], [[label, "word " * 60], ["x" * 200 + "END", ""]])
    show(Summary("Done.", tables=[wide, Table(title, ["a"], [["b"]])]))
    shown = capsys.readouterr().out
    assert label in shown
    assert "…" not in shown
    assert title in shown
