"""How much memory a job takes, and refusing one that cannot fit.

Shards can spill to disk. What must fit is the dense tables: features by classes, and labelled rows by classes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from softcount.corpus.corpus import Corpus
from softcount.engine.here import Here
from softcount.engine.shards import Runner
from softcount.errors import InputError
from softcount.models.rows import Rows, View
from softcount.tasks.job.options import LearningJob

MB, GB = 1e6, 1e9
PROCESS_BYTES = 380 * MB  # Python with its libraries and kernels
LEAST_PROCESS_BYTES = 150 * MB
TOKENISING = 7  # bytes that a thread uses for each byte of its shard


@dataclass(frozen=True)
class Outline:
    """What a verb knows of its job before it makes any features."""

    corpus: Corpus
    features: Sequence[str] = ()
    columns: int = 0  # classes, labels, clusters or topics
    labelled: pa.Table | None = None
    most_terms: int | None = None  # in a vocabulary, if the verb has a limit beside the job's


@dataclass(frozen=True)
class Tables:
    """The sides of a job's dense tables."""

    features: int = 0
    columns: int = 0  # classes, labels, clusters or topics
    labelled: int = 0  # rows

    @staticmethod
    def of(view: View, labelled: Rows, classes: int) -> "Tables":
        return Tables(sum(labelled.matrices[name].shape[1] for name in view.names), classes, len(labelled))

    @property
    def model_cells(self) -> int:
        return self.features * self.columns


@dataclass(frozen=True)
class Costs:
    """Bytes at a job's peak, for each thing that a field names. `benchmarks/memory.py` compares them with the truth."""

    input_byte: float = 1.2  # in encoded shards
    model_cell: float = 0  # on the client
    thread_cell: float = 0  # of the model again, in each thread
    labelled_cell: float = 0
    column: float = 0  # for the scores of bounded samples
    pair_of_columns: float = 0
    thread: float = 0
    labelled_byte: float = 0  # of the labelled rows' text


COSTS = {  # by verb, or by verb and method
    "classify": Costs(model_cell=20, thread_cell=6, labelled_cell=30, column=0.3 * MB),
    "classify auto": Costs(input_byte=3.6, model_cell=44, thread_cell=8, labelled_cell=30, column=0.3 * MB),
    "condense": Costs(labelled_cell=16, thread=50 * MB),
    "cluster": Costs(model_cell=30, thread_cell=20),
    "topics": Costs(input_byte=2, model_cell=24, thread_cell=8),
    "brown": Costs(input_byte=2.5, pair_of_columns=100),
    "tag": Costs(input_byte=2, thread=100 * MB, labelled_byte=60),
    "grammar": Costs(thread=200 * MB),
    "align": Costs(input_byte=2, thread=50 * MB),
}


@dataclass(frozen=True)
class Least:
    """Bytes that a job is certain to take for each cell of its tables. A refusal rests on these alone."""

    model_cell: float = 4  # one table in single precision
    labelled_cell: float = 8
    worker_cell: float = 0  # of the model


def costs_of(job: LearningJob) -> Costs:
    return COSTS.get(f"{job.verb} {getattr(job, 'method', '')}", COSTS[job.verb])


def refuse_too_large(job: LearningJob, cluster: Runner, tables: Tables, least: Least) -> None:
    """Refuse a job whose tables certainly do not fit on this machine, or whose model fits on none of the workers."""
    if isinstance(cluster, Here):
        return
    here, largest_worker = cluster.roster.memory()
    for_model = least.model_cell * tables.model_cells
    for_labelled = least.labelled_cell * tables.labelled * tables.columns
    for_worker = least.worker_cell * tables.model_cells
    kind = {"cluster": "clusters", "topics": "topics"}.get(job.verb, "classes")
    model = f"{tables.features:,} features by {tables.columns:,} {kind}"
    smaller_model = f"Lower --max-vocabulary, raise --min-rows, or use fewer {kind}"
    if (needed := LEAST_PROCESS_BYTES + for_model + for_labelled) > here:
        cause, mend = f"a model of {model}", smaller_model
        if for_labelled > for_model:
            cause = f"{tables.labelled:,} labelled rows by {tables.columns:,} {kind}"
            mend = f"Give fewer labelled rows, or use fewer {kind}"
        raise InputError(
            f"The job needs at least {needed / GB:.1f} GB, mostly for {cause}, but this machine has "
            f"{here / GB:.1f}. {mend}; or run it where there is more memory."
        )
    if for_worker and (needed := LEAST_PROCESS_BYTES + for_worker) > largest_worker:
        raise InputError(
            f"Each worker needs at least {needed / GB:.1f} GB for a model of {model}, but none has more than "
            f"{largest_worker / GB:.1f}. {smaller_model}; or start fewer workers, with more memory each."
        )
