"""Footers and other passages that recur in many rows."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from softcount.features.text.bags import Analyser
from softcount.features.text.passages import Passages
from softcount.features.text.repeats import groups_of_repeats
from softcount.features.text.tokeniser import Tokeniser
from softcount.trained.saved import load_model

NOTICE = (
    "This letter is private and is for the person named above alone. Should it have come to you wrongly, kindly tell "
    "us, then destroy every copy. Our firm takes no blame for viruses, delays or views that its staff may express."
)
QUOTE = "The desk wrote:\n> We have your request and will look\n> into it before the week is out."
FOOTERS = [NOTICE, QUOTE, "Typed on a tablet"]


def array(texts):
    return pa.array(texts, pa.large_string())


def messages(rows, length=8, words=2000, prefix="w"):
    drawn = np.random.default_rng([length, *prefix.encode()]).integers(words, size=(rows, length))
    return [" ".join(f"{prefix}{word}" for word in row) for row in drawn]


def with_footers(texts, footers=FOOTERS, form="{text}\n\n{footer}"):
    chosen = np.random.default_rng(0).choice(footers, len(texts))
    return [form.format(text=text, footer=footer) for text, footer in zip(texts, chosen, strict=True)]


def found_in(texts):
    return Passages.among(*Tokeniser().tokenise_lines(array(texts)))


def left(texts, passages):
    tokens = Analyser(Tokeniser(), passages=passages).tokens(array(texts))
    return [" ".join(row) for row in tokens.by_row(tokens.running).to_pylist()]


@pytest.mark.parametrize(
    ("footers", "form"),
    [
        (FOOTERS, "{text}\n\n{footer}"),
        (FOOTERS, "{text}\r\n{footer}\r\n" + QUOTE),
        ([NOTICE, QUOTE.replace("\n", " ")], "{text} {footer}"),
        ([NOTICE, QUOTE], "{footer}\n{text}"),
        (["本邮件及其附件含有保密信息，仅供指定的收件人使用，请勿转发。"], "{text}\n{footer}"),
    ],
)
def test_rows_lose_their_footers_and_nothing_else(footers, form):
    texts = messages(90)
    mails = with_footers(texts, footers, form)
    passages = found_in(mails[:60])
    assert left([*mails, ""], passages) == [*texts, ""]
    assert left(mails[-1:], passages) == texts[-1:]


def test_a_brief_message_and_a_stock_one_lose_a_footer_too():
    for texts in (messages(120, 3), messages(12, 9) * 10):
        mails = with_footers(texts, [NOTICE, QUOTE])
        assert left(mails, found_in(mails)) == texts


def test_a_row_that_is_all_passage_stays_whole():
    assert left([NOTICE], found_in(with_footers(messages(60)))) == left([NOTICE], None)


def test_a_template_with_slots_stays_whole_and_is_one_group_of_repeats():
    slots = zip(messages(100, 2, 30, "name"), messages(100, 2, 30, "item"), strict=True)
    texts = [f"Dear {name}, your order of {item} is on its way. {NOTICE}" for name, item in slots]
    texts += messages(100)
    assert found_in(texts) is None
    assert len(set(groups_of_repeats(array(texts))[:100])) <= 3


@pytest.mark.parametrize(
    "form",
    [
        "{} and so on and so forth",
        "I would like to close my account with you. {}",
        "{}我想申请退款",
        "Product: Tea\n{}",
    ],
)
def test_a_stock_phrase_or_opening_is_no_passage(form):
    assert found_in([form.format(text) for text in messages(60)]) is None


def test_no_rows_and_empty_rows_have_no_passages():
    assert found_in([]) is found_in(["", "\n", None]) is None


def test_a_footer_neither_makes_repeats_nor_hides_them():
    texts = messages(60, 5)
    groups = groups_of_repeats(array([*with_footers(texts, [NOTICE]), *with_footers(texts, [QUOTE])]))
    assert len(set(groups)) == 60
    np.testing.assert_array_equal(groups[:60], groups[60:])


def test_labels_keep_the_passages_that_tell_of_a_class():
    stock = ["the courier could not find the house and went away", "the bank has turned down the card that was given"]
    classes = np.arange(120) % 4  # The first sentence is one class's, and the second is shared by two.
    endings = [stock[0], stock[1], stock[1], "x"]
    texts = [f"{text} {endings[one]}" for text, one in zip(messages(120), classes, strict=True)]
    mails = with_footers(texts, [NOTICE, QUOTE])
    labelled = Tokeniser().tokenise_lines(array(mails[:24]))
    assert left(mails, found_in(mails).unrelated_to(classes[:24], *labelled)) == texts
    assert found_in(mails).unrelated_to(np.zeros(24, int), *labelled) is None


@pytest.fixture
def mails(tmp_path):
    texts = [text for subject in "ab" for text in messages(60, 6, 25, subject)]
    table = pa.table({"text": with_footers(texts), "label": ["a"] * 60 + ["b"] * 60})
    pq.write_table(table, tmp_path / "mails.parquet")
    return table


def test_clusters_follow_the_subject_and_the_saved_model_agrees(mails, command, one_worker, tmp_path):
    file, run = tmp_path / "mails.parquet", tmp_path / "run"
    command("cluster", file, "--clusters", 2, "--test", file, "--out", run, "--scheduler", one_worker)
    assert json.loads((run / "metrics.json").read_text())["test"]["v_measure"] == pytest.approx(1)
    terms = load_model(str(run)).model.encoder.steps["words"]
    assert len(terms.vocabulary) == 50
    assert len(terms.word_ids(pa.table({"text": array([f"a1 a2 a3 a4 a5\n{NOTICE}"])})).ids) == 5


def test_a_classifier_has_no_word_of_a_footer(mails, command, one_worker, tmp_path):
    options = "--method", "supervised", "--out", tmp_path / "run", "--scheduler", one_worker
    command("classify", tmp_path / "mails.parquet", *options)
    (step,) = load_model(str(tmp_path / "run")).model.encoder.steps.values()
    assert len(step.words.vocabulary) == 50


def test_topics_have_no_word_of_a_footer(mails, command, one_worker, tmp_path):
    options = "--topics", 2, "--rounds", 1, "--out", tmp_path / "run", "--scheduler", one_worker
    command("topics", tmp_path / "mails.parquet", *options)
    assert len(load_model(str(tmp_path / "run")).model.terms.vocabulary) == 50
