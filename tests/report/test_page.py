"""The report in a real browser."""

import os
import shutil
import subprocess
from html.parser import HTMLParser

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import toy

from softcount.report.drawing import draw
from softcount.report.figures import Cell, ClusterTree, Curve, Estimate, Grid, Intervals, Node, Parse
from softcount.report.page import render
from softcount.report.summary import Summary, Table

MARKUP = """"></text></svg><script>document.write("ran")</script><img src=x>"""
TREE = Node(MARKUP, [Node("NP", [Node(MARKUP)]), Node("b")])
FIGURES = [
    Curve(MARKUP, [(1, 0.5), (2, 0.5)], MARKUP, [(1, 0.5), (2, 0.5)], MARKUP, shares=True),
    Curve("", [(1, -1e9), (2, -1e9 + 1), (300, -1e9 + 2)], ""),
    Intervals(MARKUP, [Estimate(MARKUP, 1, (1, 1), chosen=True)]),
    Grid(MARKUP, [MARKUP], [MARKUP], {(0, 0): Cell(1, MARKUP)}, MARKUP),
    ClusterTree(MARKUP, TREE),
    ClusterTree("", Node("alone", height=0)),
    Parse(MARKUP, TREE),
]


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, text):
        self.texts.append(text)


@pytest.fixture
def browse(tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    command = [browser, *flags.split(), "--disable-component-update", f"--user-data-dir={tmp_path / 'profile'}"]
    command += ["--host-resolver-rules=MAP * ~NOTFOUND", "--dump-dom"]
    command += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    return lambda file: Page(
        subprocess.run([*command, file.as_uri()], capture_output=True, text=True, timeout=120).stdout
    )


def assert_inert(page):
    assert not {"script", "img", "link", "iframe"} & set(page.tags)
    assert not {"src", "href"} & page.attributes
    assert any(MARKUP in text for text in page.texts)


def test_markup_stays_text_in_every_part_of_a_page():
    summary = Summary(MARKUP, [MARKUP], [Table(MARKUP, [MARKUP], [[MARKUP]])], FIGURES)
    page = Page(render("classify", summary, {}, MARKUP))
    assert_inert(page)
    assert page.tags.count("svg") == len(FIGURES)


def test_a_command_is_set_as_code_and_stays_text():
    page = Page(render("classify", Summary(f"Done.\nNext: `{MARKUP}`.", ["A lone ` stays."]), {}, ""))
    assert_inert(page)
    assert page.tags.count("code") == 1
    assert {"Next: ", MARKUP, "A lone ` stays."} <= set(page.texts)


@pytest.mark.parametrize("figure", FIGURES, ids=lambda figure: type(figure).__name__)
def test_every_line_lies_within_its_drawing(figure):
    drawing = draw(figure)
    points = [point.split(",") for _, shape, _ in drawing.shapes for point in shape.get("points", "").split()]
    assert all(0 <= float(x) <= drawing.width and 0 <= float(y) <= drawing.height for x, y in points)
    assert drawing.shapes


def test_a_classifiers_report_opens_with_the_answer_in_chromium(browse, command, one_worker, tmp_path):
    for name, rows in (("corpus", toy.texts(300)), ("labelled", toy.texts(9, 1)), ("test", toy.texts(200, 2))):
        labels = [label.replace("art", MARKUP) for label in rows["label"].to_pylist()]
        texts = [f"{MARKUP} {text}" for text in rows["text"].to_pylist()]
        pq.write_table(pa.table({"text": texts, "label": labels}), tmp_path / f"{name}.parquet")
    job = [word for name in ("labelled", "test") for word in (f"--{name}", tmp_path / f"{name}.parquet")]
    job += ["--method", "em", "--scheduler", one_worker, "--out", tmp_path / "run"]
    answer = command("classify", tmp_path / "corpus.parquet", *job).out.splitlines()[0]
    page = browse(tmp_path / "run" / "report.html")
    assert_inert(page)
    assert [text for text in page.texts if text.strip()][3] == answer
    assert {"Test accuracy by round", "Confusion on the test rows", "Accuracy by confidence", "telling words"} <= set(
        page.texts
    )
