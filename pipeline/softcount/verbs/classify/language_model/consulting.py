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
from softcount.jobs.interruptible import awaited
from softcount.jobs.workspace import Workspace
from softcount.labels.language_model.asking import Asker
from softcount.labels.language_model.chat import Chat, Reply
from softcount.labels.language_model.prompt import ROW_CHARACTERS
from softcount.labels.language_model.saved import AT_RANDOM, TO_MEASURE, UNSURE, ModelAnswer
from softcount.verbs.classify.language_model.questions import Questions
from softcount.verbs.classify.language_model.rounds import NO_LABEL, UNASKED, Said, Unasked, spend
from softcount.verbs.classify.spec import Spec
from softcount.verbs.shared.encoding import Encoded

ROW_ID = KEPT + "id"


@dataclass(frozen=True)
class Consultation:
    pool: Unasked
    said: Said
    on_peoples: Ints  # for each of people's labelled rows: the class that the model gave it, NO_LABEL or UNASKED
    metrics: dict[str, Any]
    notes: list[str]


def consult(job: Spec, workspace: Workspace, data: Encoded) -> Consultation:
    questions, watcher = Questions.of(job, data.labels, data.inputs, data.corpus.rows), workspace.cluster.watcher
    pool = Unasked.of(data, data.corpus.read(ROW_ID, *data.inputs), questions.eligibility)
    if not len(pool.keys):
        raise InputError("DATA has no unlabelled row with a known word, so there is nothing to ask the language model.")
    for note in questions.notes:  # before anything is paid for
        watcher.note(note)

    saved, keys = questions.saved.answers, [*pool.keys.tolist(), *questions.keys(questions.measured)]
    reused = sum(key in saved for key in keys)
    at_random = np.array([key in saved and saved[key].asked == AT_RANDOM for key in pool.keys.tolist()])
    with closing(Chat(str(job.endpoint), questions.prompt, job.request_timeout)) as chat:
        session = _Session(job, questions, Asker(chat, job.concurrency, watcher))
        questions.saved.make_room()
        session.copy_saved(pool.table)
        session.copy_saved(questions.measured)

        def ask(places: Ints, is_random: bool) -> Ints:
            return session.ask(pool.table.take(places), AT_RANDOM if is_random else UNSURE)

        with workspace.during("asking the language model"):
            said = spend(data, pool, Said(session.labels(pool.table), at_random), questions.budget, ask, job.seed)
            session.ask(questions.unanswered(questions.measured), TO_MEASURE)
    answers = [saved[key] for key in keys if key in saved]
    invalid = sum(one.answer is None for one in answers)
    if session.asker.failed + session.asker.invalid > len(answers) - invalid:
        raise session.asker.why_unlabelled()
    if 2 * invalid > len(answers) or not np.any(said.labels >= 0):
        raise InputError(f"Most of the saved answers are none of the classes. To ask again, remove {questions.saved}.")

    metrics = {
        "name": job.teacher,
        "file": str(questions.saved.files[0]),
        "rows": len(answers),
        "requests": session.asker.sent,
        "reused": reused,
        "invalid": invalid,
        "failed": session.asker.failed,
        "cut": sum(len(text) > ROW_CHARACTERS for text in questions.texts(pool.table.filter(said.labels >= 0))),
    }
    is_measured = (
        np.isin(questions.keys(data.labels.labelled), questions.keys(questions.measured)) & ~data.labels.is_seed
    )
    on_peoples = np.where(is_measured, session.labels(data.labels.labelled), UNASKED)
    notes = [f"To ask afresh, as after a change to the model itself, remove {questions.saved}."] if reused else []
    return Consultation(pool, said, on_peoples, metrics, questions.notes or notes)


@dataclass(frozen=True)
class _Session:
    job: Spec
    questions: Questions
    asker: Asker

    def ask(self, table: pa.Table, why: str) -> Ints:
        """Each row's class, or NO_LABEL. A row whose request failed is not saved, so the next run may try it again."""
        questions = self.questions
        keys, cells = questions.keys(table), self._cells(table)

        def keep(place: int, reply: Reply) -> None:
            answer = ModelAnswer(str(keys[place]), reply.label, why, reply.quoted, questions.examples)
            questions.saved.add({answer: cells[place]})

        with awaited():
            self.asker.ask(questions.texts(table), keep)
        return np.maximum(self.labels(table), NO_LABEL)

    def copy_saved(self, table: pa.Table) -> None:
        """Give the run's file and the cache whichever answers about these rows only the other has."""
        saved, table = self.questions.saved, table.filter(self.labels(table) != UNASKED)
        saved.add(
            dict(zip([saved.answers[key] for key in self.questions.keys(table)], self._cells(table), strict=True))
        )

    def labels(self, table: pa.Table) -> Ints:
        """By the saved answers: each row's class, NO_LABEL or UNASKED."""
        saved, keys = self.questions.saved.answers, self.questions.keys(table)
        numbers: dict[str | None, int] = {name: at for at, name in enumerate(self.questions.prompt.classes)}
        return np.array(
            [numbers.get(saved[key].answer, NO_LABEL) if key in saved else UNASKED for key in keys], np.int64
        )

    def _cells(self, table: pa.Table) -> list[dict[str, Any]]:
        ids = {self.job.id_column: table[ROW_ID]} if ROW_ID in table.column_names else {}
        return list(pa.table(ids | as_in_files(table, self.questions.eligibility.inputs)).to_pylist())
