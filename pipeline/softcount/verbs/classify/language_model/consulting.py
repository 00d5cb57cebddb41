"""Getting a job's model-labelled rows: from its saved answers, and by asking about more until the budget is spent."""

from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.arrays import Ints
from softcount.corpus.columns.column import as_in_files
from softcount.corpus.corpus import KEPT
from softcount.errors import InputError
from softcount.jobs.dry_run import Planned
from softcount.jobs.workspace import Workspace
from softcount.labels.keys import row_keys
from softcount.labels.language_model.asking import Asker
from softcount.labels.language_model.chat import Chat, Reply
from softcount.labels.language_model.prompt import ROW_CHARACTERS
from softcount.labels.language_model.saved import AT_RANDOM, TO_MEASURE, UNSURE, ModelAnswer
from softcount.verbs.classify.encoding import encode
from softcount.verbs.classify.language_model.dry_run import with_requests
from softcount.verbs.classify.language_model.questions import Questions
from softcount.verbs.classify.language_model.rounds import NO_LABEL, UNASKED, Said, Unasked, spend
from softcount.verbs.classify.sources import Weighed, weigh_sources
from softcount.verbs.classify.spec import Spec
from softcount.verbs.shared.encoding import Encoded

ROW_ID = KEPT + "id"


@dataclass(frozen=True)
class Consultation:
    people: Encoded  # the job with their labels alone
    weighed: Weighed | None
    pool: Unasked
    said: Said
    on_checks: dict[int, int]  # by a check row's key: the class that the model gave it, or NO_LABEL
    metrics: dict[str, Any]
    notes: list[str]


def consult(job: Spec, workspace: Workspace) -> Consultation:
    try:
        data, weighed = weigh_sources(job, workspace, encode(job, workspace))
    except Planned as planned:
        raise Planned(with_requests(planned.args[0], job, workspace)) from None
    questions, watcher = Questions.of(job, data.labels, data.inputs, data.corpus.rows), workspace.cluster.watcher
    pool = Unasked.of(data, data.corpus.read(ROW_ID, *data.inputs), questions.sieve)
    if not len(pool.keys):
        raise InputError("DATA has no unlabelled row with a known word, so there is nothing to ask the language model.")
    for note in questions.notes:  # before anything is paid for
        watcher.note(note)

    saved, check_keys = questions.saved.answers, row_keys(questions.checks, data.inputs).tolist()
    keys = [*pool.keys.tolist(), *check_keys]
    reused = sum(key in saved for key in keys)
    at_random = np.array([key in saved and saved[key].asked == AT_RANDOM for key in pool.keys.tolist()])
    with closing(Chat(str(job.endpoint), questions.prompt, job.request_timeout)) as chat:
        session = _Session(job, questions, Asker(chat, job.concurrency, watcher))

        def ask(places: Ints, is_random: bool) -> Ints:
            return session.ask(pool.table.take(places), AT_RANDOM if is_random else UNSURE)

        with workspace.during("asking the language model"):
            said = spend(data, pool, Said(session.labels(pool.table), at_random), questions.budget, ask, job.seed)
            session.ask(questions.checks.take(questions.unanswered(questions.checks)), TO_MEASURE)
    answers = [saved[key] for key in keys if key in saved]
    invalid = sum(one.answer is None for one in answers)
    if session.asker.failed + session.asker.invalid > len(answers) - invalid:
        raise session.asker.why_unlabelled()
    if 2 * invalid > len(answers) or not np.any(said.labels >= 0):
        raise InputError(
            f"Most of the answers in {questions.saved.file} are none of the classes. Remove it to ask again."
        )

    on_checks = dict(zip(check_keys, session.labels(questions.checks).tolist(), strict=True))
    metrics = {
        "name": job.teacher,
        "file": str(questions.saved.file),
        "rows": len(answers),
        "requests": session.asker.sent,
        "reused": reused,
        "invalid": invalid,
        "failed": session.asker.failed,
        "cut": sum(len(text) > ROW_CHARACTERS for text in questions.texts(pool.table.filter(said.labels >= 0))),
    }
    on_checks = {key: label for key, label in on_checks.items() if label != UNASKED}
    return Consultation(data, weighed, pool, said, on_checks, metrics, questions.notes)


@dataclass(frozen=True)
class _Session:
    job: Spec
    questions: Questions
    asker: Asker

    def ask(self, table: pa.Table, why: str) -> Ints:
        """Each row's class, or NO_LABEL. A row whose request failed is not saved, so the next run may try it again."""
        inputs = self.questions.sieve.inputs
        keys, ids = row_keys(table, inputs), {self.job.id_column: table[ROW_ID]} if ROW_ID in table.column_names else {}
        cells = pa.table(ids | as_in_files(table, inputs)).to_pylist()

        def keep(place: int, reply: Reply) -> None:
            answer = ModelAnswer(str(keys[place]), reply.label, why, reply.quoted)
            self.questions.saved.add(answer, cells[place], self.job.label_column)

        self.asker.ask(self.questions.texts(table), keep)
        return np.maximum(self.labels(table), NO_LABEL)

    def labels(self, table: pa.Table) -> Ints:
        """By the saved answers: each row's class, NO_LABEL or UNASKED."""
        saved, keys = self.questions.saved.answers, row_keys(table, self.questions.sieve.inputs).tolist()
        numbers: dict[str | None, int] = {name: at for at, name in enumerate(self.questions.prompt.classes)}
        return np.array(
            [numbers.get(saved[key].answer, NO_LABEL) if key in saved else UNASKED for key in keys], np.int64
        )
