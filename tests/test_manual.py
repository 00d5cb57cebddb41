"""The manual's commands and code, and every file in jobs/, run on small invented files.

Blocks marked `sh` or `python` are run in the order of their page. Those marked `console` need something that a test
does not have, such as a cluster or a download.
"""

import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas
import pyarrow.csv
import pytest
import toy
from chat_server import serving
from samples import write_input
from tiny_encoder import write_encoder

import softcount

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
JOBS = sorted((ROOT / "jobs").rglob("*.toml"))


@pytest.fixture
def with_stand_in(monkeypatch, tmp_path):
    """Puts a stand-in server's address in a text, for that of the manual's language model."""
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("SOFTCOUNT_CACHE", str(tmp_path / "cache"))
    with serving() as server:
        yield lambda text: text.replace("http://localhost:8080/v1", server.url)


def page_name(page):
    return page.relative_to(ROOT).as_posix()


def write_stand_ins(folder):
    """For what the pages download: Banking77's files, and an encoder in a folder that has the real one's name."""
    for name in ("train.csv", "test.csv"):
        pyarrow.csv.write_csv(
            toy.texts(150, len(name)).select(["text", "label"]).rename_columns(["text", "category"]), folder / name
        )
    topics = np.eye(4)[:3]
    words = {f"w{number}": topics[number % 3] + [0, 0, 0, number / 100] for number in range(90)}
    write_encoder(
        folder / "Xenova/all-MiniLM-L6-v2", {"?": np.ones(4)} | words | dict(zip(toy.NAMES, topics, strict=True))
    )
    (folder / "names.csv").write_text("\n".join(["label", *toy.NAMES]))


def run_as_a_person(command, arguments):
    """Whoever runs `label` answers its rows, and whoever draws check.csv fills it in."""
    if arguments[0] == "label":
        write_input(Path(arguments[-1], "labels.csv"))
        return
    command(*arguments)
    if arguments[-1] == "check.csv":
        rows = pandas.read_csv("check.csv")
        rows.assign(label=np.resize(toy.NAMES, len(rows))).to_csv("check.csv", index=False)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if re.search("```(sh|python)", page.read_text())], ids=page_name
)
def test_a_pages_commands_run(page, command, with_stand_in, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SOFTCOUNT_CACHE", str(tmp_path / "vectors"))
    write_stand_ins(tmp_path)
    names = "corpus.parquet labels.csv dev.csv labels.parquet test.parquet seeds.csv sentences.txt pairs.txt trees.mrg"
    for name in [
        *names.split(),
        "votes.csv",
        "june.parquet",
        "train.conllu",
        "dev.conllu",
        "test.conllu",
        "entities.jsonl",
        "test-entities.jsonl",
    ]:
        write_input(tmp_path / name)
    variables = {"softcount": softcount}
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", with_stand_in(page.read_text()), re.DOTALL):
        if language == "python":
            exec(block, variables)
            continue
        for line in block.replace("\\\n", " ").splitlines():
            if line.startswith("#"):
                continue
            program, *arguments = shlex.split(line, comments=True)
            assert program == "softcount", line
            run_as_a_person(command, arguments)


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.stem)
def test_a_job_file_runs(job, command, with_stand_in, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    earlier = tomllib.loads(job.read_text()).get("run")
    for file in [ROOT / "jobs" / f"{Path(earlier).name}.toml", job] if earlier else [job]:
        for name in re.findall(r'"(data/[^"]+)"', file.read_text()):
            if not Path(name).exists():
                write_input(Path(name))
        Path(file.name).write_text(with_stand_in(file.read_text()))
        assert command("run", file.name).out


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_a_pages_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall("^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_what_make_options_writes_is_current():
    options, module = (runpy.run_path(ROOT / f"scripts/make_{name}.py") for name in ("options", "parameters"))
    written = [ROOT / "docs/reference/options.md", *ROOT.glob("docs/reference/verbs/*")]
    assert {file: file.read_text() for file in written} == options["pages"](), "make options"
    assert (ROOT / "pipeline/softcount/api/parameters.py").read_text() == module["module"](), "make options"


def test_help_imports_nothing_heavy():
    script = "import sys, softcount.cli.parser; softcount.cli.parser.parsers(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "softcount.verbs.classify.spec" in modules
    assert not {"numpy", "pyarrow", "dask", "rich", "fsspec"} & set(modules)


def test_fitting_works_in_a_script_with_no_main_guard_and_inside_an_event_loop_as_in_a_notebook(tmp_path):
    (tmp_path / "script.py").write_text(
        "import asyncio, softcount\n"
        "def fit():\n"
        "    model = softcount.Classifier(method='em').fit(['wine', 'car', 'wine list'], ['food', 'cars', None])\n"
        "    print(*model.predict(['a list']))\n"
        "async def cell():\n"
        "    fit()\n"
        "fit()\n"
        "asyncio.run(cell())\n"
    )
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True, timeout=200)
    assert (done.stdout, done.stderr) == ("food\nfood\n", "")
