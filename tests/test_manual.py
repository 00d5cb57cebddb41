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
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
import sklearn.datasets
import toy

import softcount

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
JOBS = sorted((ROOT / "jobs").rglob("*.toml"))
TAGS = np.array(["DET", "NOUN", "VERB"])


def sentences(count, seed):
    """Words, whose tags go round in order."""
    return [
        [f"{'dnv'[at % 3]}{word}" for at, word in enumerate(row)]
        for row in np.random.default_rng(seed).integers(12, size=(count, 5))
    ]


def labelled(rows, seed):
    table = toy.texts(rows, seed)
    vectors = toy.counts(rows, seed, terms=6)[0].toarray()
    measured = {
        "vector": list(vectors),
        "age": vectors[:, 0],
        "income": vectors[:, 1],
        "zip": vectors[:, 2].astype(int),
    }
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | measured)


def write_input(path):
    """Whatever a file of this name would hold."""
    name, seed = path.name, len(path.name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if name == "seeds.csv":
        path.write_text("label,words\nart,w0 w3 w6\nfood,w1 w4 w7\nsport,w2 w5 w8\n")
    elif name.endswith((".csv", ".parquet")):
        few, answered = name.startswith("label"), name.startswith(("label", "test", "dev"))
        rows = labelled(15 if few else 120, seed).drop_columns([] if answered else ["label"])
        pq.write_table(rows, path) if path.suffix == ".parquet" else pyarrow.csv.write_csv(
            rows.drop_columns("vector"), path
        )
    elif name.endswith(".conllu"):
        line = "{}\t{}\t_\t{}\t{}\t_\t_\t_\t_\t_\n".format
        path.write_text(
            "\n".join(
                "".join(line(at + 1, word, *[TAGS[at % 3]] * 2) for at, word in enumerate(row))
                for row in sentences(40, seed)
            )
        )
    elif name.endswith(".mrg"):
        tree = "(S (NP (DT {}) (NN {})) (VP (VB {}) (NP (DT {}) (NN {}))))\n".format
        path.write_text("".join(tree(*row) for row in sentences(30, seed)))
    elif name == "pairs.txt":
        path.write_text("".join(f"{' '.join(row)} ||| {' '.join(row).upper()}\n" for row in sentences(60, seed)))
    else:
        path.write_text("".join(" ".join(row) + "\n" for row in sentences(150, seed)))


def newsgroups(subset, remove):
    rows = toy.texts(150, len(subset))
    return SimpleNamespace(data=rows["text"].to_pylist(), target=np.arange(150) % 3, target_names=list(toy.NAMES))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if re.search("```(sh|python)", page.read_text())], ids=lambda page: page.name
)
def test_a_pages_commands_run(page, command, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sklearn.datasets, "fetch_20newsgroups", newsgroups)
    names = "corpus.parquet labels.csv labels.parquet test.parquet seeds.csv sentences.txt pairs.txt trees.mrg"
    for name in [*names.split(), "train.conllu", "dev.conllu", "test.conllu"]:
        write_input(tmp_path / name)
    variables = {"softcount": softcount}
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", page.read_text(), re.DOTALL):
        if language == "python":
            exec(block, variables)
            continue
        for line in block.replace("\\\n", " ").splitlines():
            program, *arguments = shlex.split(line, comments=True)
            assert program == "softcount", line
            command(*arguments)


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.stem)
def test_a_job_file_runs(job, command, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    earlier = tomllib.loads(job.read_text()).get("run")
    for file in [ROOT / "jobs" / f"{Path(earlier).name}.toml", job] if earlier else [job]:
        for name in re.findall(r'"(data/[^"]+)"', file.read_text()):
            if not Path(name).exists():
                write_input(Path(name))
        assert command("run", file).out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall("^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_option_reference_is_current():
    assert (ROOT / "docs/options.md").read_text() == runpy.run_path(ROOT / "docs/make_options.py")["page"](), (
        "make options"
    )


def test_help_imports_nothing_heavy():
    script = "import sys, softcount.cli; softcount.cli.parser.verbs(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "softcount.tasks.classify.spec" in modules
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
