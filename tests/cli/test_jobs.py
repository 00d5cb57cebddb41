"""Job files, chains, trials and dry runs."""

import json
import re
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

CHAIN = """
out = "runs"

[steps.corpus]
verb = "import"
data = "rows.csv"

[steps.fit]
verb = "classify"
data = "{corpus}"
method = "em"
rounds = 2
tolerance = 0
folds = 0

[steps.score]
verb = "evaluate"
run = "{fit}"
data = "rows.csv"
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """2,000 rows, sorted by topic, of which one in 200 is labelled."""
    monkeypatch.chdir(tmp_path)
    topics = ["sport"] * 1000 + ["money"] * 1000
    rows = (f"{topic} {topic}{row % 7} the,{'' if row % 200 else topic}\n" for row, topic in enumerate(topics))
    (tmp_path / "rows.csv").write_text("text,label\n" + "".join(rows))
    (tmp_path / "job.toml").write_text(CHAIN)
    return tmp_path


@pytest.fixture
def classify(command, one_worker):
    job = ["classify", "rows.csv", "--method", "em", "--rounds", 2, "--folds", 0, "--scheduler", one_worker]
    return lambda *more, **status: command(*job, *more, **status)


def test_a_chain_does_only_the_steps_that_need_doing(command, one_worker, folder, metrics):
    def steps_done(*more):
        lines = command("run", "job.toml", "--scheduler", one_worker, *more).err.splitlines()
        return [line.split()[1][:-1] for line in lines if line.startswith("Step") and ":" in line]

    assert steps_done() == ["corpus", "fit", "score"]
    assert '"accuracy": 1.0' in command("run", "job.toml").out
    assert steps_done() == steps_done("--overwrite") == []

    (folder / "job.toml").write_text(CHAIN.replace("rounds = 2", "rounds = 3"))
    assert steps_done() == ["fit", "score"]
    (folder / "runs/fit/metrics.json").unlink()
    assert steps_done() == ["fit", "score"]
    assert len(metrics("runs/fit")["rounds"]) == 3

    (folder / "job.toml").write_text(CHAIN.replace("rounds = 2", "seed = 1"))
    assert "--overwrite" in command("run", "job.toml", "--scheduler", one_worker, status=2).err
    assert steps_done("--overwrite") == ["fit", "score"]
    assert json.loads(command("status", "runs", "--json").out)["state"] == "finished"


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("rounds", "ruonds", "in step 'fit', classify has no option 'ruonds'. Did you mean 'rounds'?"),
        ("out =", "ouy =", "Did you mean 'out'?"),
        ("[steps.fit]", "[step.fit]", "Did you mean 'steps'?"),
        ('"classify"', '"clasify"', "Did you mean 'classify'?"),
        ("{corpus}", "{corpsu}", "Did you mean 'corpus'?"),
        ("{corpus}", "{score}", "{score} names no earlier step"),
        ("steps.fit", 'steps."../fit"', "names a folder"),
        ("folds = 0", "workers = 2", "belongs at the top"),
        ('out = "runs"', 'out = "."', "was not written by a chain"),
    ],
)
def test_a_faulty_chain_is_refused_before_any_step(command, folder, right, wrong, message):
    (folder / "job.toml").write_text(CHAIN.replace(right, wrong))
    assert message in command("run", "job.toml", status=2).err
    assert sorted(path.name for path in folder.iterdir()) == ["job.toml", "rows.csv"]


def test_a_dry_run_plans_and_writes_nothing(classify, command, folder):
    said = classify("--out", "run", "--dry-run", "--detach").out
    assert "2,000 rows in 1 shard" in said
    assert "Memory estimate" in said
    assert "once there is the output of corpus" in command("run", "job.toml", "--dry-run").out
    assert sorted(path.name for path in folder.iterdir()) == ["job.toml", "rows.csv"]


def test_a_sample_spans_the_corpus_and_keeps_its_labels_and_ids(classify, metrics):
    classify("--out", "run", "--sample", 100)
    predictions = pq.read_table("run/predictions")
    ids = predictions["id"].to_numpy()
    assert (len(ids), metrics("run")["rows"]["labelled"]) == (100, 10)
    assert (np.diff(ids) > 0).all()
    assert 30 < np.sum(ids < 1000) < 70
    assert predictions["prediction"].cast(pa.string()).to_pylist() == np.where(ids < 1000, "sport", "money").tolist()
    assert "sample was 100" in classify("--out", "run", status=2).err


def test_a_profile_shows_the_passes_and_needs_no_network(classify, folder):
    classify("--out", "run", "--profile")
    page = (folder / "run/profile.html").read_text()
    assert "e-step" in page
    assert not re.search("<(script|link)[^>]*(src|href)=.http", page)


@pytest.mark.parametrize(
    "url", ["s3://me:hunter2@bucket/a.csv", "s3://me:a/hunter2@bucket/a.csv", "az://box/a.csv?sv=1&sig=hunter2"]
)
def test_a_url_with_credentials_is_refused_and_not_repeated(command, url):
    message = command("classify", url, "--out", "run", status=2).err
    assert "credentials" in message
    assert "hunter2" not in message


@pytest.mark.parametrize("verb", ["status", "cancel"])
def test_a_folder_without_a_job_has_no_status(command, verb):
    assert "No job has run" in command(verb, ".", status=2).err


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "softcount", "classify", "--help"]
    imported = {
        line.split("|")[-1].strip()
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "softcount.cli.parser" in imported
    assert not imported & {"numpy", "pyarrow", "dask", "numba", "fsspec"}
