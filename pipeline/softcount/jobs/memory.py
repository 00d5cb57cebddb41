"""How much memory a job takes, and whether it can fit.

Shards can spill to disk. What must fit is the dense tables: features by classes, and labelled rows by classes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from softcount.corpus.corpus import Corpus
from softcount.jobs.options import LearningJob
from softcount.methods.classification.problem import SAMPLE_ROWS

if TYPE_CHECKING:  # A saved model's modules import this one, and must load without Dask.
    from softcount.engine.workers import Workers

MB, GB = 1e6, 1e9
PROCESS_BYTES = 380 * MB  # Python with its libraries and kernels
LEAST_PROCESS_BYTES = 250 * MB
SURE_SHARE = 0.7  # of the tables' estimate, on which a refusal rests. More would risk refusing a job that fits
SURE_THREADS = 2  # that are taken to hold a model's counts at the same moment
REAL_CORPUS = 1000  # unlabelled rows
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

    features: int
    pairs: int  # of words, which some of the models have beside those features
    columns: int  # classes, labels, clusters or topics
    labelled: int  # rows
    unlabelled: int

    @property
    def model_cells(self) -> int:
        return (self.features + self.pairs) * self.columns


@dataclass(frozen=True)
class Costs:
    """Bytes at a job's peak, for each thing that a field names. `benchmarks/memory.py` compares them with the truth."""

    input_byte: float = 1.2  # in encoded shards
    sample_byte: float = 0  # of the encoded rows that the client draws, and copies
    model_cell: float = 0  # on the client
    thread_cell: float = 0  # of the model again, in each thread
    labelled_cell: float = 0
    scored_cell: float = 0  # of a bounded sample's rows by the columns
    pair_of_columns: float = 0
    thread: float = 0
    labelled_byte: float = 0  # of the labelled rows' text

    def of_model(self, tables: Tables) -> float:
        return self.model_cell * tables.model_cells + self.pair_of_columns * tables.columns**2

    def of_rows(self, tables: Tables) -> float:
        scored = min(tables.unlabelled, SAMPLE_ROWS)
        return (self.labelled_cell * tables.labelled + self.scored_cell * scored) * tables.columns


CLASSIFY = Costs(sample_byte=3, model_cell=20, thread_cell=6, labelled_cell=30, scored_cell=15)
COSTS = {
    "classify": CLASSIFY,
    "condense": Costs(labelled_cell=16, thread=50 * MB),
    "cluster": Costs(model_cell=55, thread_cell=10),
    "topics": Costs(input_byte=2, model_cell=24, thread_cell=8),
    "brown": Costs(input_byte=2.5, pair_of_columns=100),
    "tag": Costs(input_byte=2, thread=200 * MB, labelled_byte=60),
    "grammar": Costs(thread=200 * MB),
    "align": Costs(input_byte=2, thread=120 * MB),
}
AUTO = replace(CLASSIFY, input_byte=3.6, model_cell=44, thread_cell=8)


def costs_of(job: Any, tables: Tables) -> Costs:
    """`classify` takes more if `auto` has a corpus to learn from, and less if it fits no model for each fold."""
    if job.verb != "classify":
        return COSTS[job.verb]
    costs = AUTO if job.method == "auto" and tables.unlabelled >= REAL_CORPUS else CLASSIFY
    if job.folds > 1 and tables.labelled and not (job.dev or job.teacher):
        return costs
    return replace(
        costs, model_cell=costs.model_cell / 2, thread_cell=costs.thread_cell / 2, labelled_cell=costs.labelled_cell / 2
    )


def shortfall(job: LearningJob, tables: Tables, workers: "Workers") -> str | None:
    """Why the job cannot fit, if its tables clearly exceed this machine's memory, or its model every worker's."""
    costs, (here, largest_worker) = costs_of(job, tables), workers.memory()
    threads_here = 0 if workers.link.foreign else min(sum(workers.threads()), SURE_THREADS)
    for_model = costs.of_model(tables) + costs.thread_cell * tables.model_cells * threads_here
    for_rows = costs.of_rows(tables)
    for_worker = costs.thread_cell * tables.features * tables.columns

    kind = {"cluster": "clusters", "brown": "clusters", "topics": "topics"}.get(job.verb, "classes")
    model, smaller_model = f"{tables.columns:,} {kind}", f"Ask for fewer {kind}"
    if tables.features:
        model = f"{tables.features + tables.pairs:,} features by {model}"
        smaller_model = f"Lower --max-vocabulary, raise --min-rows, or use fewer {kind}"
    if (needed := _at_least(for_model + for_rows)) > here:
        cause, mend = f"a model of {model}", smaller_model
        if costs.labelled_cell * tables.labelled * tables.columns > for_model:
            cause = f"{tables.labelled:,} labelled rows by {tables.columns:,} {kind}"
            mend = f"Give fewer labelled rows, or use fewer {kind}"
        return (
            f"The job needs at least {needed / GB:.1f} GB, mostly for {cause}, but this machine has "
            f"{here / GB:.1f}. {mend}; or run it where there is more memory."
        )
    if for_worker and (needed := _at_least(for_worker)) > largest_worker:
        return (
            f"Each worker needs at least {needed / GB:.1f} GB for a model of {model}, but none has more than "
            f"{largest_worker / GB:.1f}. {smaller_model}; or start fewer workers, with more memory each."
        )
    return None


def _at_least(table_bytes: float) -> float:
    return LEAST_PROCESS_BYTES + SURE_SHARE * table_bytes
