"""What a learning verb is given, and what it gives back."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

import pyarrow as pa

from softcount.corpus.columns.column import Columns
from softcount.corpus.corpus import Corpus, Source, open_corpus, read_rows
from softcount.corpus.plan import SHARD_BYTES
from softcount.corpus.sample import sampled
from softcount.engine.here import Here
from softcount.engine.shards import Runner, Shards
from softcount.jobs.costs import Costs
from softcount.jobs.encoders import shard_bytes_for
from softcount.jobs.estimate import refuse_too_large
from softcount.jobs.memory import Outline
from softcount.jobs.options import LearningJob
from softcount.jobs.sources import carried, files
from softcount.jobs.values import values_of
from softcount.methods.rounds import Loop
from softcount.report.summary import Summary
from softcount.store.checkpoints import Checkpoints, StageResults
from softcount.store.place import Place
from softcount.trained.model import Model

T = TypeVar("T")


@dataclass(frozen=True)
class Workspace:
    job: LearningJob
    sources: Mapping[str, Source]  # by option: data, labelled, test, ...; only those that were given
    cluster: Runner
    checkpoints: Checkpoints
    scratch: Place  # emptied when the run ends
    stages: StageResults = field(default_factory=StageResults)
    cut_rows: dict[str, int] = field(default_factory=dict)  # by option: the rows that are longer than an encoder reads

    @property
    def data(self) -> Source:
        return self.sources["data"] if "data" in self.sources else files(())

    def corpus(self, columns: Columns, shard_bytes: int = SHARD_BYTES) -> Corpus:
        """DATA, with these columns beside the ones that are carried through."""
        shard_bytes = min(shard_bytes, shard_bytes_for(values_of(self.job)))
        corpus = open_corpus(self.data, {**carried(self.job), **columns}, self.cluster, self.scratch, shard_bytes)
        return sampled(corpus, self.job.sample, self.job.seed, shard_bytes) if self.job.sample else corpus

    def foresee(self, outline: Outline) -> None:
        """Every verb calls this before any real work on its corpus. A dry run stops here, as does too large a job."""
        if not isinstance(self.cluster, Here):
            refuse_too_large(self.costs(outline), self.cluster.workers, outline)

    def costs(self, outline: Outline) -> Costs:
        return self.job.costs_with(outline.labelled_rows, outline.unlabelled_rows)

    def rows(self, option: str, columns: Columns) -> pa.Table | None:
        """All the rows that an option such as `labelled` names, if it was given."""
        return read_rows(self.sources[option], columns) if option in self.sources else None

    def origin(self, option: str) -> str:
        """How a message refers to an option's rows."""
        given = getattr(self.job, option)
        return f"The {option} set" if not given else given if isinstance(given, str) else ", ".join(given)

    def loop(self, name: str, rounds: int, tolerance: float = 0.0) -> Loop:
        """A loop of rounds. Its name must be unique in the run, because it also names its folder of checkpoints."""
        return Loop(rounds, tolerance, self.checkpoints / name, self.cluster.watcher, name)

    def during(self, stage: str) -> AbstractContextManager[None]:
        """Name the work of a block in the progress that is shown."""
        return self.cluster.watcher.during(stage)

    def stage(self, name: str, work: Callable[[], T]) -> T:
        """Name this work and, if it is slow, keep its result until the run finishes. The name must be unique."""
        with self.during(name):
            return self.stages.result(name, work)


Output: TypeAlias = bytes | pa.Table | Callable[[Place], object]
"""A file's content, a table to be written as Parquet, or a function that writes the file or folder."""


@dataclass(frozen=True)
class Learned:
    model: Model
    metrics: dict[str, Any]  # method, rounds, stop_reason and, if there are test rows, test
    summary: Summary
    predictions: tuple[Corpus, Shards[pa.Table]] | None  # the second has a row for each row of the first
    outputs: Mapping[str, Output] = field(default_factory=dict)  # by name in the run folder
