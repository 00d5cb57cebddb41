"""A dry run of every verb, and the refusal of a job that cannot fit."""

import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from softcount.engine.workers import Workers
from softcount.jobs import memory
from softcount.jobs.options import LearningJob
from softcount.verbs.table import VERBS

OPTIONS = {"cluster": ["--clusters", 20], "topics": ["--topics", 20], "brown": ["--clusters", 20]}


@pytest.fixture
def job(command, one_worker, tmp_path):
    """On 200 rows with 100 words, in 20 classes."""
    texts = [f"word{row % 100} word{(row + 1) % 100}" for row in range(200)]
    columns = {"text": texts, "source": texts, "target": texts, "tags": [["A", "B"]] * 200}
    columns |= {"heads": [[2, 0]] * 200, "relations": [["det", "root"]] * 200}
    pq.write_table(pa.table(columns | {"label": [f"c{row % 20}" for row in range(200)]}), tmp_path / "rows.parquet")

    def run(verb, *more, status=0):
        where = ["--out", tmp_path / "run", "--scheduler", one_worker]
        usual = () if "--clusters" in more else OPTIONS.get(verb, ())
        result = command(verb, tmp_path / "rows.parquet", *usual, *more, *where, status=status)
        assert not (tmp_path / "run").exists()
        return result

    return run


@pytest.mark.parametrize("verb", [verb for verb, spec in VERBS.items() if issubclass(spec, LearningJob)])
def test_a_dry_run_of_any_verb_stops_with_an_estimate(job, verb):
    said = job(verb, "--dry-run").out
    assert re.search(r"Memory estimate: [01]\.\d GB", said)
    assert ("about 100 by 20" in said) == (verb in ("cluster", "topics"))  # classify adds pairs of words


@pytest.mark.parametrize("mode", [[], ["--dry-run"]])
@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["classify", "--max-vocabulary", 10], "200 labelled rows by 20 classes"),
        (["classify", "--multi-label"], "300 features by 20 classes"),
        (["cluster"], "100 features by 20.*--max-vocabulary"),
        (["topics"], "100 features by 20.*--max-vocabulary"),
        (["brown"], "a model of 20 clusters.*fewer clusters"),
    ],
)
def test_a_job_that_cannot_fit_is_told_what_to_change(job, words, cause, mode, monkeypatch):
    monkeypatch.setattr(Workers, "memory", lambda workers: (memory.LEAST_PROCESS_BYTES + 1000, float("inf")))
    assert re.search(cause, job(*words, *mode, status=2).err)


def test_a_model_must_fit_on_some_worker(job, monkeypatch):
    monkeypatch.setattr(Workers, "memory", lambda workers: (float("inf"), memory.LEAST_PROCESS_BYTES + 1000))
    assert "Each worker needs at least" in job("topics", status=2).err


def test_a_job_is_judged_by_the_vocabulary_that_it_has_and_not_by_its_limit(job, command, monkeypatch, tmp_path):
    monkeypatch.setattr(Workers, "memory", lambda workers: (memory.LEAST_PROCESS_BYTES + 200_000, float("inf")))
    command("cluster", tmp_path / "rows.parquet", "--clusters", 20, "--restarts", 1, "--out", tmp_path / "fits")
    assert "100 features by 100 clusters" in job("cluster", "--clusters", 100, status=2).err


def test_classify_is_held_to_a_lower_bound_without_folds(job, monkeypatch):
    monkeypatch.setattr(Workers, "memory", lambda workers: (memory.LEAST_PROCESS_BYTES + 100_000, float("inf")))
    assert "may not fit" in job("classify", "--folds", 0, "--dry-run").out
    assert "The job needs at least" in job("classify", status=2).err
