"""A verb needs its own folder, and one line in the table."""

import sys

import pyarrow.parquet as pq
import pytest
import toy

import softcount
import softcount.verbs
from softcount.verbs import table

FILES = {
    "spec.py": '''
from dataclasses import dataclass
from softcount.jobs.costs import GB, Costs
from softcount.jobs.options import LearningJob

@dataclass(frozen=True, kw_only=True)
class Spec(LearningJob):
    """Count the rows."""

    verb = "tally"
    trainer = "softcount.verbs.tally.task:learn"
    estimator = "softcount.verbs.tally.estimator:Tallier"
    costs = Costs(thread=50 * GB)
    leading = ("out",)
''',
    "task.py": """
from softcount.features.text.tokeniser import Tokeniser
from softcount.jobs.memory import Outline
from softcount.jobs.workspace import Learned
from softcount.report.summary import Summary

def learn(job, workspace):
    corpus = workspace.corpus({})
    workspace.foresee(Outline(corpus))
    return Learned(Tokeniser(), {"rows": corpus.rows}, Summary(f"There are {corpus.rows} rows."), None)
""",
    "estimator.py": """
from softcount.api.base.estimator import Estimator
from softcount.api.parameters import LearningParameters
from softcount.verbs.tally.spec import Spec

class Tallier(LearningParameters, Estimator):
    spec = Spec
""",
}


@pytest.fixture
def new_verb(tmp_path, monkeypatch):
    (folder := tmp_path / "verbs/tally").mkdir(parents=True)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    monkeypatch.setattr(softcount.verbs, "__path__", [*softcount.verbs.__path__, str(folder.parent)])
    monkeypatch.setattr(table, "NAMES", (*table.NAMES, "tally"))
    yield
    for name in [name for name in sys.modules if name.startswith("softcount.verbs.tally")]:
        del sys.modules[name]


def test_a_new_verb_runs_is_estimated_and_loads(new_verb, command, one_worker, tmp_path):
    pq.write_table(toy.texts(30), tmp_path / "rows.parquet")
    job = ["tally", tmp_path / "rows.parquet", "--out", tmp_path / "run", "--scheduler", one_worker]
    assert "Memory estimate: 50." in command(*job, "--dry-run").out
    assert "There are 30 rows." in command(*job).out
    loaded = softcount.load(tmp_path / "run")
    assert (type(loaded).__name__, loaded.metrics_["rows"]) == ("Tallier", 30)


def test_each_spec_has_the_name_under_which_it_is_listed():
    assert [spec.verb for spec in table.VERBS.values()] == list(table.NAMES)
