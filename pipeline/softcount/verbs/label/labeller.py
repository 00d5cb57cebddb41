"""`softcount.Labeller`."""

import getpass
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any, Self

import pyarrow as pa

from softcount.active.folder import Folder
from softcount.active.learners import LabelSetLearner, OneClassLearner, QuickLearner
from softcount.active.loop import LabellingLoop
from softcount.active.pool import Pool
from softcount.active.span_learner import SpanLearner
from softcount.active.stock import SAMPLE_BYTES, TEXT, Stock, as_texts, distinct
from softcount.active.study import Wiring
from softcount.api.inputs.rows import as_paths, as_source, is_dask, refuse_file_names
from softcount.corpus.corpus import open_corpus
from softcount.engine.here import Here
from softcount.engine.watcher import Watcher
from softcount.errors import Cancelled, InputError
from softcount.features.kinds import is_encoder, kind_of
from softcount.jobs.options import TEACHER_BYTES
from softcount.jobs.sources import files, output_folder
from softcount.jobs.values import make_job, paths, resolved
from softcount.jobs.workspace import Workspace
from softcount.models.rows import Rows, View
from softcount.store.checkpoints import Checkpoints
from softcount.verbs.label.full_run import FullRun
from softcount.verbs.label.jobs import feature_job, learning_job
from softcount.verbs.label.judging import judge
from softcount.verbs.label.reading import answers_file, corpus_columns, given_answers, layout_of, with_class_names
from softcount.verbs.label.spec import Spec
from softcount.verbs.shared.feature_choice import feature_names
from softcount.verbs.shared.featurising import featuriser

READING_THREADS = 2
SMALL_POOL = 1000  # rows, among which even a word that occurs once is worth keeping


class Labeller(LabellingLoop):
    """The loop of `softcount label`, whose options it takes. `data` and `labelled` may also be rows in memory.

    with softcount.Labeller("corpus.parquet", out="work") as labeller:
        labeller.add_class("spam")
        (row,) = labeller.next_rows()
        labeller.answer(row, "spam")
    """

    def __init__(self, data: Any, *, out: str | PathLike[str], **options: Any) -> None:
        given = {"data": data, **{name: options.pop(name, None) for name in ("labelled", "class_names")}}
        named = {name: as_paths(rows) for name, rows in given.items()}
        job = make_job(Spec, {"out": out} | named | options)
        in_memory = {
            name: _table(job, name, rows) for name, rows in given.items() if not named[name] and rows is not None
        }
        self._begin(resolved(job), in_memory)
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            self.wait(figures=False)  # A page asks again for the first picks, but a program would go on without them.
            on_failure.pop_all()

    @classmethod
    def of(cls, job: Spec) -> Self:
        labeller = cls.__new__(cls)
        labeller._begin(resolved(job), {})
        return labeller

    def _begin(self, job: Spec, in_memory: dict[str, pa.Table]) -> None:
        feature_names(feature_job(job))  # It refuses unknown ones.
        self.notes: list[str] = []  # on how the input was read
        self._stopping = _Stopping()
        sources = {name: files(given, job, self.notes.append) for name, given in paths(job, "data").items()} | in_memory
        if "data" not in sources:
            files(())  # It refuses a job that names no DATA.
        with ExitStack() as on_failure:
            folder = Folder(output_folder(job), layout_of(job), partial(answers_file, job))
            on_failure.callback(folder.close)
            work = folder.load()
            workspace = Workspace(learning_job(job), sources, Here(READING_THREADS), Checkpoints(), folder.scratch)
            corpus = open_corpus(workspace.data, corpus_columns(job), workspace.cluster, folder.scratch / "corpus")
            answers, notes = given_answers(job, folder.layout, workspace, corpus)
            is_slow = any(map(is_encoder, job.features))
            stock = Stock(corpus, (job.seed, len(work.answers)), TEACHER_BYTES // 2 if is_slow else SAMPLE_BYTES)
            folder.save(with_class_names(work, workspace).with_imported(answers))

            runner = Here()
            runner.watcher = self._stopping
            wiring = Wiring(
                partial(_pool, job, stock, folder), partial(_learner, job), partial(judge, job, stock, folder, runner)
            )
            super().__init__(stock, folder, wiring, (job.source or getpass.getuser()).strip())
            on_failure.pop_all()
        self.notes += notes
        self.full_run = FullRun(job, folder, in_memory.get("data"))

    def run(self) -> None:
        """Start the full job on the whole corpus, in a process of its own. `full_run` tells how it is going."""
        self.full_run.start(self.refreshed())

    def close(self) -> None:
        self._stopping.is_due = True
        self.full_run.stop()
        super().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class _Stopping(Watcher):
    """Ends the judging of a closed sitting, at its next stage or round."""

    is_due = False

    def begin(self, stage: str) -> None:
        self.check()

    def rounds(self, name: str, done: int, total: int) -> None:
        self.check()

    def check(self) -> None:
        if self.is_due:
            raise Cancelled


def _table(job: Spec, option: str, rows: Any) -> pa.Table:
    if is_dask(rows):
        raise InputError("A Dask frame cannot be searched row by row. Save it as Parquet, and name its folder.")
    refuse_file_names(rows)
    return as_source(rows, "label" if option == "class_names" else layout_of(job).text.names[0])


def _pool(job: Spec, stock: Stock, folder: Folder) -> Pool:
    table, reading = distinct(stock.sample), feature_job(job)
    if len(table) < SMALL_POOL:
        reading = replace(reading, min_rows=1)
    names = feature_names(reading)
    beside = ["words"] if any(kind_of(name).words_beside for name in names) else []
    workspace = Workspace(reading, {}, Here(), Checkpoints(), folder.scratch)
    corpus = open_corpus(as_texts(table["text"]), TEXT, workspace.cluster, folder.scratch)
    encoder, rows = featuriser(reading, corpus, workspace).encode([*names, *beside])
    return Pool(table, encoder, View(names), Rows.joined(list(rows.fetch("encode"))), job.seed)


def _learner(job: Spec, pool: Pool) -> QuickLearner:
    return SpanLearner(pool) if job.entities else LabelSetLearner(pool) if job.multi_label else OneClassLearner(pool)
