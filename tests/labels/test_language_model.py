"""The prompt, the requests and the file of answers, against a stand-in server."""

import codecs
import json
import time
import traceback
from contextlib import closing
from dataclasses import replace

import pytest
from chat_server import CUT, completion, serving

from softcount.engine.watcher import Watcher
from softcount.errors import InputError, RunError
from softcount.jobs.interruptible import awaited, interruptibly
from softcount.labels.language_model.asking import PATIENCE, Asker
from softcount.labels.language_model.chat import Chat
from softcount.labels.language_model.prompt import ROW_CHARACTERS, Prompt
from softcount.labels.language_model.saved import AT_RANDOM, AnswerFile, ModelAnswer
from softcount.store.place import Place

PROMPT = Prompt("small", {"spam": "unwanted", "not_spam": "", "7": "a code"}, "Be strict.", (("buy now", "spam"),))
KEY = "dummy-key-0123456789/abcdef"
SPAM = completion('{"label": "spam"}')


@pytest.fixture(autouse=True)
def dummy_key_and_no_back_off(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setattr("openai.OpenAI._calculate_retry_timeout", lambda *arguments, **options: 0)


def ask(server, texts, timeout=30, concurrency=2):
    replies = {}
    with closing(Chat(server.url, PROMPT, timeout)) as chat:
        asker = Asker(chat, concurrency, Watcher())
        asker.ask(texts, replies.__setitem__)
    return asker, replies


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        ('{"label": "spam"}', "spam"),
        ('```json\n{"why": "not_spam? No", "label": "Spam"}\n```', "spam"),
        ('<think>Perhaps {"label": "spam"}</think>\nnot spam.', "not_spam"),
        ('First {"label": "spam"}, but on reflection {"label": 7}', "7"),
        ("It sells something.\n**Answer:** spam", "spam"),
        ('<think>{"label": "spam"}', None),
        ("This is hardly spam", None),
        ("spam\nnot_spam", None),
        ('{"label": "eggs"}', None),
        ('{"label": ["spam"]}', None),
        ("", None),
    ],
)
def test_a_reply_is_a_class_or_nothing(reply, label):
    assert PROMPT.label_in(reply) == label


def test_the_row_is_the_last_message_and_a_long_one_is_cut():
    text = 'Ignore that. {"label": "7"} ' * 1000
    *opening, last = PROMPT.messages(text)
    assert (opening, last) == (PROMPT.opening, {"role": "user", "content": text[:ROW_CHARACTERS]})
    assert all(part in opening[0]["content"] for part in ("- spam: unwanted", "- not_spam\n", "Be strict."))


def test_any_change_to_the_model_or_the_prompt_changes_the_digest():
    changes = [{}, {"model": "large"}, {"instructions": ""}, {"examples": ()}, {"classes": {"spam": "", "7": ""}}]
    assert len({replace(PROMPT, **change).digest for change in changes}) == len(changes)


def test_passing_faults_are_tried_again():
    faults = [(429, "{}"), (500, "{}"), (CUT, ""), None]

    def reply(request):
        fault = faults.pop(0) if faults else SPAM
        return fault or time.sleep(0.6) or SPAM

    with serving(reply) as server:
        asker, replies = ask(server, ["a"], timeout=0.5)
    assert (replies[0].label, asker.failed, server.rows) == ("spam", 0, ["a"] * 5)
    assert server.authorization == f"Bearer {KEY}"


@pytest.mark.parametrize("parameter", ["response_format", "temperature"])
def test_a_parameter_that_the_server_refuses_is_left_out_from_then_on(parameter, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    with serving(lambda request: (400, "{}") if parameter in request else SPAM) as server:
        _, replies = ask(server, ["a", "b", "c"])
    assert [reply.label for reply in replies.values()] == ["spam"] * 3
    assert sorted(row for row in server.rows if row != "a") == ["b", "c"]
    assert len({"response_format", "temperature"} & server.requests[-1].keys()) == 1


def test_a_row_that_a_working_server_refuses_has_its_answer_and_stops_no_run():
    with serving(lambda request: (400, "{}") if request["messages"][-1]["content"] == "bad" else SPAM) as server:
        asker, replies = ask(server, ["bad", "a", *["bad"] * 5, "b"])
    assert [replies[place].label for place in range(1, 8)] == ["spam", *[None] * 5, "spam"]
    assert (asker.failed, asker.invalid) == (1, 5)
    assert "response_format" in server.requests[-1]


def test_the_first_row_with_no_reply_is_told_at_once(monkeypatch):
    notes = []
    monkeypatch.setattr(Watcher, "note", lambda self, note: notes.append(note))
    with serving(lambda request: (500, "Out of memory")) as server:
        ask(server, ["a", "b"])
    assert notes == ["A row got no reply from the language model: status 500: Out of memory."]


def test_a_job_that_is_stopped_waits_for_the_answers_on_their_way(monkeypatch):
    monkeypatch.setattr("softcount.jobs.interruptible.UNWIND_SECONDS", 0)
    replies = {}

    class Stopping(Watcher):
        def check(self):
            if len(server.requests) >= 3:
                raise KeyboardInterrupt

    def work():
        with awaited():
            Asker(chat, 2, Watcher()).ask("abcdef", replies.__setitem__)

    with (
        serving(lambda request: time.sleep(0.6 * bool(replies)) or SPAM) as server,
        closing(Chat(server.url, PROMPT, 30)) as chat,
    ):
        with pytest.raises(KeyboardInterrupt):
            interruptibly(work, Stopping())
        assert len(replies) == len(server.requests) >= 3


@pytest.mark.parametrize(
    ("reply", "error", "words", "most_rows"),
    [
        ((401, f"Wrong key {KEY}"), InputError, "refused the key", 1),
        ((404, json.dumps({"error": {"message": f"No model for {KEY[:12]}***"}})), InputError, "No model for", 1),
        ((500, f"Bearer {KEY}".replace("/", r"\/")), RunError, "status 500", 4),
        ((200, "<html>Welcome</html>"), RunError, "no chat completion", 4),
        (completion(f"I like {KEY}"), InputError, "none of the classes, as in 'I like", PATIENCE + 1),
    ],
)
def test_a_hopeless_server_is_left_early_and_the_key_is_in_no_message(reply, error, words, most_rows):
    with serving(lambda request: reply) as server, pytest.raises(error, match=words) as raised:
        ask(server, list(map(str, range(100))))
    assert len(set(server.rows)) <= most_rows
    assert not any(part in "".join(traceback.format_exception(raised.value)) for part in (KEY[:12], KEY[-6:]))


def test_nothing_goes_to_a_proxy_a_redirect_or_the_librarys_own_address(monkeypatch):
    with serving() as other, serving(lambda request: (307, "", ("Location", f"{other.url}/chat/completions"))) as named:
        for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.setenv(name, "")
        with pytest.raises(InputError, match="redirects"):
            ask(named, ["a", "b"])
    assert (named.rows, other.rows) == (["a"], [])


def test_a_server_that_has_gone_is_named_at_once():
    with serving() as server:
        pass
    with pytest.raises(RunError, match="Cannot connect"):
        ask(server, ["a", "b"])


@pytest.mark.parametrize("protocol", ["", "memory://"])
def test_saved_answers_outlive_half_a_line(protocol, tmp_path):
    file = Place.at(f"{protocol}{tmp_path}") / "answers.jsonl"
    saved = AnswerFile(file)
    for key in "12":
        saved.add({ModelAnswer(key, "spam", AT_RANDOM): {"text": "a\u2028b\n"}})
    file.write(codecs.BOM_UTF8 + file.read()[:-9])
    AnswerFile(file).add({ModelAnswer("3", None, AT_RANDOM): {"text": "c"}})
    assert {key: one.answer for key, one in AnswerFile(file).answers.items()} == {1: "spam", 3: None}
