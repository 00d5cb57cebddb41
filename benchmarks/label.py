"""`softcount label`, with true labels standing in for the user: how fast it is, and what its picks gain.

    python benchmarks/label.py speed SET [--answers 300] [--pause 0.2] [--search TEXT]
    python benchmarks/label.py accuracy SET [--answers 300] [--draws 3] [--rows N]

A SET is a folder with train.parquet and test.parquet, which have `text` and `label`. The texts of the first are the
corpus, or with --rows so many of them. A sitting starts with no labels and no classes. `speed` needs Chromium.
Where a row has no true label, `speed` gives it one at random, and `accuracy` leaves the row out.
"""

import argparse
import json
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from urllib.request import urlopen

import numpy as np
import pandas as pd
import psutil
from timing import print_table
from timing import softcount as command

import softcount

ROUND = 60  # rows from each `suggest`
BETWEEN_REFITS = 5  # answers, for `accuracy`. A person gives the model time to refit after each one

# From Enter to the frame that shows the next row. `spoken` is written as each row is shown.
STOPWATCH = """
window.waits = [];
let pressed = null;
addEventListener("keydown", (event) => { if (event.key === "Enter") pressed = event.timeStamp }, true);
new MutationObserver(() => {
  const since = pressed;
  pressed = null;
  if (since) requestAnimationFrame(() => waits.push((performance.now() - since) / 1000));
}).observe(document.getElementById("spoken"), { childList: true });
"""


class Watch(Thread):
    """Notes when the model has learned from each number of labels, and the server's memory."""

    def __init__(self, link: str, pid: int) -> None:
        super().__init__()
        self.address, self.process, self.ended = link.replace("/?", "/api/state?"), psutil.Process(pid), Event()
        self.learned: list[tuple[float, int]] = []
        self.state, self.gigabytes = {}, 0.0
        self.start()

    def run(self) -> None:
        while not self.ended.wait(0.1):
            self.state = json.load(urlopen(self.address, b'{"tab": "watch"}'))
            self.learned.append((time.perf_counter(), self.state["learned"]))
            self.gigabytes = max(self.gigabytes, self.process.memory_info().rss / 1e9)


def speed(train: pd.DataFrame, folder: Path, options: argparse.Namespace) -> None:
    from playwright.sync_api import sync_playwright

    labels = train["label"].fillna(pd.Series(np.random.default_rng(0).choice(train["label"].dropna(), len(train))))
    truth, answered = dict(zip(train["text"], labels, strict=True)), []
    arguments = command("label", folder / "corpus.parquet", "--out", folder / "work", "--no-browser")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        server = subprocess.Popen(list(map(str, arguments)), stdout=subprocess.PIPE, text=True)
        try:
            page.goto(link := server.stdout.readline().strip())
            page.locator("#text:not(:empty)").wait_for()
            first_row, watch = time.perf_counter() - start, Watch(link, server.pid)
            page.evaluate(STOPWATCH)
            for _ in range(options.answers):
                page.locator("#name").fill(truth[page.locator("#text").text_content()])
                answered.append(time.perf_counter())
                page.keyboard.press("Enter")
                time.sleep(options.pause)
                page.locator("body:not([aria-busy])").wait_for()
            searched = time.perf_counter()
            urlopen(link.replace("/?", "/api/search?"), json.dumps({"tab": "a", "text": options.search}).encode())
            search = time.perf_counter() - searched
            while watch.state["learned"] < options.answers or watch.state["isJudging"]:
                time.sleep(0.1)
            judged, waits = time.perf_counter() - answered[-1], page.evaluate("waits")
            watch.ended.set()
            watch.join()
        finally:
            server.terminate()
            with suppress(subprocess.TimeoutExpired):
                server.wait(10)
    times, learned = np.array(watch.learned).T
    lags = times[np.searchsorted(learned, 1 + np.arange(options.answers))] - answered
    rows = [
        ["From the command to the first row", f"{first_row:.1f} s"],
        [
            "From a key to the next row: median; 95th percentile",
            "{:.3f} s; {:.3f} s".format(*np.percentile(waits, [50, 95])),
        ],
        [
            "From an answer to a model that has it: the same",
            "{:.1f} s; {:.1f} s".format(*np.percentile(lags, [50, 95])),
        ],
        ["From the last answer to figures that have it", f"{judged:.0f} s"],
        ["A search", f"{search:.1f} s"],
        ["Memory", f"{watch.gigabytes:.2f} GB"],
    ]
    print_table(["", f"{len(train):,} rows, {len(watch.state['classes'])} classes met"], rows)


def by_label(train: pd.DataFrame, folder: Path, answers: int, draw: int) -> list[Path]:
    with softcount.Labeller(folder / "corpus.parquet", out=folder / f"work-{draw}", seed=draw) as labeller:
        labeller.study.judging.stop(0)  # To save time, the model is judged only twice.
        for done in range(answers):
            if done % BETWEEN_REFITS == 0:
                labeller.wait(figures=False)
            if done in (answers // 5, answers // 2):
                labeller.study.judge()
            (row,) = labeller.next_rows()
            if (label := train["label"][row.id]) not in labeller.classes:
                labeller.add_class(label)
            labeller.answer(row, label)
    return [labeller.file]


def by_suggest(train: pd.DataFrame, folder: Path, answers: int, draw: int) -> list[Path]:
    """The first round is drawn at random, since there is no model yet. The fits between rounds use --folds 0."""
    corpus, run, sheets = folder / "corpus.parquet", folder / "run", []
    for done in range(0, answers, ROUND):
        choice = {"out": (sheet := folder / f"{draw}-{done}.jsonl"), "count": min(ROUND, answers - done), "seed": draw}
        if sheets:
            softcount.Classifier(folds=0, keep_labels="*", out=run, overwrite=True).fit(corpus, labelled=sheets)
            softcount.suggest(run, **choice)
        else:
            softcount.suggest(corpus, random=True, **choice)
        picks = pd.read_json(sheet, lines=True)
        picks.assign(label=train["label"][picks["id"]].to_numpy()).to_json(sheet, orient="records", lines=True)
        sheets.append(sheet)
    return sheets


def accuracy(train: pd.DataFrame, folder: Path, options: argparse.Namespace) -> None:
    test, rows = options.set / "test.parquet", []
    for draw in range(options.draws):
        scores = []
        for way in (by_label, by_suggest):
            labelled = way(train, folder, options.answers, draw)
            model = softcount.Classifier(keep_labels="*").fit(folder / "corpus.parquet", labelled=labelled, test=test)
            scores.append(100 * model.metrics_["test"]["accuracy"])
        rows.append(scores)
        print(f"Draw {draw}: {scores[0]:.1f} against {scores[1]:.1f}", flush=True)
    summaries = {"mean": np.mean(rows, axis=0), "worst": np.min(rows, axis=0)}
    print_table(["", "`label`", "`suggest`"], [[name, *pair.round(1)] for name, pair in summaries.items()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["speed", "accuracy"])
    parser.add_argument("set", type=Path)
    for name, default in (("answers", 300), ("draws", 3), ("rows", None)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--pause", type=float, default=0.2, help="seconds after each answer")
    parser.add_argument("--search", default="Money back")
    options = parser.parse_args()
    train = pd.read_parquet(options.set / "train.parquet", columns=["text", "label"])
    train = train.dropna() if options.measure == "accuracy" else train
    train = (train.sample(options.rows, random_state=0) if options.rows else train).reset_index(drop=True)
    with TemporaryDirectory() as name:
        train[["text"]].to_parquet(Path(name, "corpus.parquet"), row_group_size=100_000)
        (speed if options.measure == "speed" else accuracy)(train, Path(name), options)


if __name__ == "__main__":
    main()
