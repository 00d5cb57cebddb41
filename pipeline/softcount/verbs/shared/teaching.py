"""What every verb with a --teacher shares: which rows the teacher sees, and how it is trained on them.

A teacher named as `embedding:MODEL` is the same job again, with that encoder for its features and a part of the
corpus for its DATA. So it gains whatever the verb can do with an encoder, and is checkpointed like any run.
"""

from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Ints
from softcount.corpus.columns.column import Columns, spelt_out
from softcount.corpus.corpus import Corpus
from softcount.corpus.plan import SHARD_BYTES
from softcount.corpus.sample import part_of
from softcount.engine.shards import Shards
from softcount.jobs.options import FEWEST_TEACHER_ROWS, TEACHER_BYTES, TEACHER_ROWS, LearningJob, TeacherOptions
from softcount.jobs.workspace import Learned, Workspace
from softcount.models.rows import Rows

SPARE_DRAWS = 1.2  # Each shard draws this many times its share, so that together they have enough.
PART_SHARD_BYTES = 128 << 10  # small, so that all cores finish embedding at about the same time


@dataclass(frozen=True)
class TeacherRows:
    """The part of a corpus that a teacher sees."""

    corpus: Corpus  # Its rows are numbered afresh from 0.
    is_taught: Bools  # (rows,) whether the student learns from the teacher's answer for the row

    @staticmethod
    def of(corpus: Corpus, candidates: Shards[Rows], labelled: Ints, limit: int, seed: int) -> "TeacherRows":
        """At most `limit` of the `candidates`, which should leave out empty rows and repeats, since an encoder's time
        on those is wasted. They are drawn at random, because the teacher takes the corpus's class mix from them.

        `labelled` are the numbers of the rows that hold their own labels, all of which the teacher needs. Rows of
        --checked are numbered on after the corpus, and are passed over.
        """
        share = SPARE_DRAWS * (limit + 100) / max(candidates.sum("count", len), 1)
        drawn = Rows(np.concatenate(candidates.gather("choose", _drawn, share, seed)), {})
        taught = drawn.numbers[np.argsort(drawn.draws(seed), kind="stable")[:limit]]
        # A small corpus is kept whole, so that it shares its cached vectors with other runs.
        seen = np.arange(corpus.rows) if corpus.rows <= limit else np.union1d(taught, labelled[labelled < corpus.rows])
        return TeacherRows(part_of(corpus, seen, PART_SHARD_BYTES), np.isin(seen, taught))


def rows_for_teacher(job: TeacherOptions, corpus: Corpus) -> int:
    """An encoder's time follows the length of the texts, so by default it gets fewer rows if they are long."""
    if job.teacher_rows or not job.teacher_is_encoder:
        return job.teacher_rows or TEACHER_ROWS
    affordable = TEACHER_BYTES * corpus.rows // max(corpus.read("text").sum("measure", _text_bytes), 1)
    return min(max(affordable, FEWEST_TEACHER_ROWS), TEACHER_ROWS)


def train_teacher(job: LearningJob, workspace: Workspace, rows: TeacherRows, **changes: Any) -> Learned:
    """Run the job on the teacher's rows, with its encoder as a feature. `changes` are further options to alter."""
    options: Any = job
    changes = {"features": (options.teacher, *options.features), "teacher": None, "teacher_rows": None} | changes
    own_job = replace(job, **changes)
    sources = {name: source for name, source in workspace.sources.items() if name != "test"}
    checkpoints, stages = workspace.checkpoints / "teacher", workspace.stages / "teacher"
    own = _PartWorkspace(own_job, sources, workspace.cluster, checkpoints, workspace.scratch, stages, part=rows.corpus)
    with workspace.during("teacher"):
        learned: Learned = resolve_name(job.trainer)(own_job, own)
    workspace.cut_rows.update(own.cut_rows)
    return learned


@dataclass(frozen=True, kw_only=True)
class _PartWorkspace(Workspace):
    """A workspace whose DATA has been read already."""

    part: Corpus

    def corpus(self, columns: Columns, shard_bytes: int = SHARD_BYTES) -> Corpus:
        return self.part


def _text_bytes(table: pa.Table) -> int:
    return int(pc.sum(pc.binary_length(spelt_out(table["text"])), min_count=0).as_py())


def _drawn(rows: Rows, share: float, seed: int) -> Ints:
    return np.asarray(rows.numbers[rows.draws(seed) < share])
