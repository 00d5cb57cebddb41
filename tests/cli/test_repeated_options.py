"""An option that is given twice loses no value."""

import shlex

import pytest

from softcount.cli.parser import parse


def job_of(line):
    return parse(shlex.split(line)).args[0]


def test_lists_and_pairs_add_up_and_a_value_may_be_repeated():
    job = job_of(
        "classify a.csv --keep-columns x y --rename-labels a=b --seed 3 --no-lowercase --encoding cp1252 "
        "--keep-columns z --rename-labels c=d a=b --seed=3 --no-lowercase --encoding cp1252"
    )
    assert (job.keep_columns, job.rename_labels) == (("x", "y", "z"), {"a": "b", "c": "d"})
    assert (job.seed, job.lowercase, job.encoding) == (3, False, "cp1252")


def test_data_may_follow_a_precision():
    job = job_of("classify --precision 0.9 corpus.csv")
    assert (job.data, job.precision) == (("corpus.csv",), 0.9)
    job = job_of("classify --precision 0.9 a.b=0.99 corpus --precision c=.8 year=2024/")
    assert (job.data, job.precision) == (("corpus", "year=2024/"), (0.9, "a.b=0.99", "c=0.8"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("classify a.csv --label-column a --label-column=b", "--label-column is given as both 'a' and 'b'."),
        ("topics a.csv --lowercase --no-lowercase", "--lowercase is given as both on and off."),
        ("classify a.csv --rename-labels a=b a=c", "both 'a=b' and 'a=c'"),
        ("evaluate run a.csv --columns label=a --columns label=b", "both 'label=a' and 'label=b'"),
        ("import a.csv --encoding cp1252 --encoding utf-16", "both 'cp1252' and 'utf-16'"),
        ("import a.csv --encoding cp1252 --encoding a.csv=utf-16", "both 'cp1252' and 'a.csv=utf-16'"),
        ("classify a.csv --class-mix a=1 b=2 --class-mix free", "both 'a=1 b=2' and 'free'"),
        ("save run --out a --out b", "--out is given as both"),
        ("run job.toml --workers 1 --workers 2", "--workers is given as both"),
        ("demo --out a --out b", "--out is given as both"),
        ("status a b", "status does not take 'b'"),
        ("cancel a b", "cancel does not take 'b'"),
        ("import a.csv --out b --out s3://me:secret@bucket/c", "holds credentials"),
    ],
)
def test_two_different_values_are_refused_in_one_line(command, line, message):
    error = command(*line.split(), status=2).err
    assert message in error
    assert error.count("\n") == 1
    assert "secret" not in error


@pytest.mark.parametrize("opening", ["", 'out = "o"\n[steps.one]\n'])
def test_both_spellings_of_a_key_count(command, tmp_path, opening):
    file = tmp_path / "job.toml"
    opening += 'verb = "classify"\n'
    file.write_text(opening + 'keep-columns = "a"\nkeep_columns = ["b"]\nmin-rows = 2\nmin_rows = 2')
    job = job_of(f"run {file}")
    assert (job.steps["one"] if hasattr(job, "steps") else job).keep_columns == ("a", "b")
    file.write_text(opening + "min-rows = 2\nmin_rows = 5")
    assert "--min-rows is given as both 2 and 5" in command("run", file, status=2).err


def test_a_flag_overrides_the_job_file(tmp_path):
    (tmp_path / "job.toml").write_text('verb = "classify"\nout = "a"\nworkers = 4')
    job = job_of(f"run {tmp_path}/job.toml --out b --workers 1")
    assert (job.out, job.workers) == ("b", 1)
