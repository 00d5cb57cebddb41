"""The page of `softcount label` in Chromium, served by the real command."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import toy
from playwright.sync_api import expect, sync_playwright

HOSTILE = '<img src=x onerror="document.title=1"><script>document.title=1</script> &amp;'
PATIENCE = 120_000  # milliseconds, since kernels may have to be compiled


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("There is no Chromium.")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


class Sitting:
    def __init__(self, context, folder):
        self.context, self.folder, self.faults, self.process = context, folder, [], None
        context.on("weberror", lambda error: self.faults.append(error.error))
        context.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or self.faults.append(sent.url))

    def start(self, rows, *options):
        pq.write_table(rows, self.folder / "corpus.parquet")
        command = [sys.executable, "-m", "softcount", "label", "corpus.parquet", "--out", "work", "--no-browser"]
        self.process = subprocess.Popen([*command, *options], cwd=self.folder, stdout=subprocess.PIPE, text=True)
        self.link = self.process.stdout.readline().strip()
        return self.tab()

    def tab(self):
        page = self.context.new_page()
        page.goto(self.link)
        expect(page.locator("#text")).not_to_be_empty()
        return page

    @property
    def lines(self):
        return list(csv.DictReader((self.folder / "work/labels.csv").open(encoding="utf-8-sig", newline="")))


@pytest.fixture
def sitting(browser, tmp_path):
    with browser.new_context() as context:
        yield (sitting := Sitting(context, tmp_path))
    sitting.process.kill()
    sitting.process.communicate()
    assert not sitting.faults


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settle(page)


def settle(page):
    expect(page.locator("body")).not_to_have_attribute("aria-busy", "true")


def enter(page, text):
    page.keyboard.type(text)
    press(page, "Enter")


def text_of(page):
    return page.locator("#text").text_content()


def test_a_sitting_by_keyboard_from_no_classes_to_the_report(sitting, one_worker):
    rows = toy.texts(150)
    truth = dict(zip(rows["text"].to_pylist(), rows["label"].to_pylist(), strict=True))
    page = sitting.start(rows.drop_columns("label"), "--keep-columns", "title", "--scheduler", one_worker)
    sent, names = [], []
    page.on("response", lambda response: "api/answer" in response.url and sent.append(response))
    expect(page.locator("#columns")).to_contain_text(" ".join(text_of(page).split()[:7]))
    for done in range(1, 16):
        if (name := truth[text_of(page)]) in names:
            press(page, str(names.index(name) + 1))
        else:
            names.append(name)
            enter(page, name)
        assert len(sitting.lines) == done
    expect(page.locator("#score")).to_contain_text("95% interval")
    assert all(truth[line["text"]] == line["label"] for line in sitting.lines)

    guessed = []
    for _ in range(6):
        guessed.append(page.locator("#guess").is_visible())
        if page.locator("#card.check").count():
            assert not page.locator("#text mark, .guessed, #confirm:enabled").count()
        enter(page, truth[text_of(page)][:2])
    assert any(guessed)
    checks = [row for response in sent for row in response.json()["rows"] if row["reason"] == "check"]
    assert {(row["guess"], row["label"]) for row in checks} == {(None, None)}

    shown = text_of(page)
    press(page, ".")
    assert (sitting.lines[-1]["text"], sitting.lines[-1]["skipped"]) == (shown, "yes")
    press(page, "Backspace")
    assert (text_of(page), len(sitting.lines)) == (shown, 21)

    page.get_by_role("button", name="Run on all 150 rows").click()
    with sitting.context.expect_page() as opened:
        page.get_by_role("link", name="Open the report").click(timeout=PATIENCE)
    expect(opened.value.locator("h1")).to_contain_text("check rows")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the predictions").click()
    assert len(Path(download.value.path()).read_text().splitlines()) == 151

    page.locator("#classes button", has_text="art").click()
    page.get_by_role("button", name="Change…").click()
    page.get_by_label("Merge it into").select_option("food")
    page.get_by_role("button", name="Merge").click()
    expect(page.locator("#classes li")).to_have_count(2)
    assert {line["label"] for line in sitting.lines} == {"food", "sport"}

    sitting.process.terminate()
    assert "21 labelled rows" in sitting.process.stdout.read()
    assert sitting.process.wait() == 0


def test_nothing_is_lost_to_two_tabs_a_reload_a_failed_write_or_a_kill(sitting):
    rows = pa.table({"text": [f"{HOSTILE} {number}" for number in range(9)]})
    first = sitting.start(rows, "--multi-label")
    second = sitting.tab()
    shown = [text_of(first), text_of(second)]
    first.reload()
    expect(first.locator("#text")).to_have_text(shown[0])
    enter(first, "<b>")
    press(first, "Enter")
    press(second, "Enter")
    assert [(line["text"], line["label"]) for line in sitting.lines] == [(shown[0], '["<b>"]'), (shown[1], "[]")]
    assert (first.title(), first.locator("img, b").count()) == ("softcount label", 0)

    shown, file = text_of(first), sitting.folder / "work/labels.csv"
    file.rename(aside := sitting.folder / "aside")
    file.mkdir()
    press(first, "Enter")
    expect(first.locator("#trouble")).to_contain_text("not saved")
    assert text_of(first) == shown
    file.rmdir()
    aside.rename(file)
    press(first, "Enter")
    expect(first.locator("#trouble")).to_be_hidden()

    sitting.process.kill()
    sitting.process.communicate()
    shown = text_of(first)
    press(first, "Enter")
    expect(first.locator("#trouble")).to_contain_text("not saved. The server does not answer")
    assert text_of(first) == shown
    expect(sitting.start(rows, "--multi-label", "--source", "bob").locator("#saved")).to_contain_text(
        "3 labels, saved as bob"
    )


def test_spans_are_marked_by_mouse_or_keys_and_counted_in_characters(sitting):
    text = "😀𝒳 Ada Lovelace\r\nزارت بالقاهرة"
    page = sitting.start(pa.table({"text": [text, "other"]}), "--entities")
    press(page, "/")
    enter(page, "LOVELACE")
    press(page, *["ArrowRight"] * 3, "Shift+ArrowRight")
    enter(page, "person")
    select = "text => { const node = text.lastChild; getSelection().setBaseAndExtent(node, 8, node, node.length) }"
    page.locator("#text").evaluate(select)
    page.wait_for_timeout(100)  # for the browser to announce the selection
    enter(page, "place")
    press(page, "Enter")
    (saved,) = map(json.loads, (sitting.folder / "work/labels.jsonl").read_text().splitlines())
    marked = [(text[span["start"] : span["end"]], span["label"]) for span in saved["spans"]]
    assert (marked, saved["how_chosen"]) == ([("Ada Lovelace", "person"), ("القاهرة", "place")], "searched #1")

    page.get_by_role("button", name="Earlier", exact=True).click()
    expect(page.locator("#text mark")).to_have_text(["Ada Lovelace", "القاهرة"])
