"""How much memory a job takes, and whether it can fit.

Shards can be kept on disk. What must fit is the dense tables: features by classes, and labelled rows by classes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from softcount.corpus.corpus import Corpus
from softcount.features.text.bags import Analyser
from softcount.features.text.terms import TermSettings
from softcount.jobs.costs import GB, MB, Costs
from softcount.methods.classification.problem import SAMPLE_ROWS

if TYPE_CHECKING:  # The estimators' modules import this one, and must load without Dask.
    from softcount.engine.workers import Workers

PROCESS_BYTES = 380 * MB  # Python with its libraries and kernels
LEAST_PROCESS_BYTES = 250 * MB
SURE_SHARE = 0.7  # of the tables' estimate, on which a refusal rests. More would risk refusing a job that fits
SURE_THREADS = 2  # that are taken to hold a model's counts at the same moment
TOKENISING = 7  # bytes that a thread uses for each byte of its shard


@dataclass(frozen=True)
class Outline:
    """What a verb knows of its job before it makes any features."""

    corpus: Corpus
    features: Sequence[str] = ()
    columns: int = 0  # classes, labels, clusters or topics
    labelled: pa.Table | None = None
    analyser: Analyser | None = None  # if there are features
    term_settings: TermSettings = TermSettings()
    dimensions: int = 0  # of lsa

    @property
    def labelled_rows(self) -> int:
        return len(self.labelled or ())

    @property
    def unlabelled_rows(self) -> int:
        return max(self.corpus.rows - self.labelled_rows, 0) if "label" in self.corpus.columns else self.corpus.rows


@dataclass(frozen=True)
class TableSizes:
    """The sides of a job's dense tables."""

    features: int
    pairs: int  # of words, which some of the models have beside those features
    columns: int  # classes, labels, clusters or topics
    labelled: int  # rows
    unlabelled: int

    @property
    def model_cells(self) -> int:
        return (self.features + self.pairs) * self.columns

    def model_bytes(self, costs: Costs) -> float:
        return costs.model_cell * self.model_cells + costs.pair_of_columns * self.columns**2

    def row_bytes(self, costs: Costs) -> float:
        scored = min(self.unlabelled, SAMPLE_ROWS)
        return (costs.labelled_cell * self.labelled + costs.scored_cell * scored) * self.columns


def shortfall(costs: Costs, tables: TableSizes, workers: "Workers") -> str | None:
    """Why the job cannot fit, if its tables clearly exceed this machine's memory, or its model every worker's."""
    here, largest_worker = workers.memory()
    threads_here = 0 if workers.link.foreign else min(sum(workers.threads()), SURE_THREADS)
    for_model = tables.model_bytes(costs) + costs.thread_cell * tables.model_cells * threads_here
    for_rows = tables.row_bytes(costs)
    for_worker = costs.thread_cell * tables.features * tables.columns

    kind = costs.columns_are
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
