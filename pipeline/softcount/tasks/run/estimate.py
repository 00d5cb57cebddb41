"""Estimating a job's memory from its plan, its labels and a glance at its text."""

from dataclasses import dataclass, replace
from math import ceil, sqrt
from typing import Any

import pyarrow as pa

from softcount.corpus.corpus import Corpus
from softcount.corpus.plan import Slice
from softcount.engine.cluster import Cluster
from softcount.features.featuriser import CHARACTER_RUNS
from softcount.features.kinds import EMBEDDING, TABLE, VECTOR
from softcount.features.text.bags import Analyser
from softcount.features.text.vocabulary import Tally
from softcount.features.text.word_pairs import MOST_PAIRS
from softcount.report.summary import Summary
from softcount.tasks.features.tokenising import analyser
from softcount.tasks.job.options import LearningJob, TermOptions
from softcount.tasks.run.memory import (
    GB,
    MB,
    PROCESS_BYTES,
    TOKENISING,
    Least,
    Outline,
    Tables,
    costs_of,
    refuse_too_large,
)
from softcount.tasks.verbs.classify.word_pairs import FEWEST_PAIRS, LABELLED_CELLS

GLANCED_SHARDS = 16
BYTES_A_LABELLED_PAIR, BYTES_A_COMMON_PAIR = 20, 100  # of text, for each distinct pair of words that is kept
ENCODER_DIMENSIONS, ENCODER_BYTES = 384, 300 * MB  # those of a small encoder, since a dry run loads none


@dataclass(frozen=True)
class Features:
    """One set of features, as far as memory goes."""

    width: int
    least_width: int = 0  # what is certain of it
    row_bytes: float = 0  # of dense features, on the workers
    text_copies: float = 0  # of sparse ones: their size over that of single words
    worker_bytes: float = 0


def estimate(job: LearningJob, outline: Outline, cluster: Cluster) -> Summary:
    """Raise, as the job itself would, if it is certain not to fit."""
    corpus, costs, threads = outline.corpus, costs_of(job), cluster.roster.threads()
    shards = corpus.slices.gather("plan", list)
    sizes = [sum(piece.size for piece in shard) for shard in shards]
    features = [_features(name, job, outline, shards) for name in outline.features]
    labelled = pa.table({}) if outline.labelled is None else outline.labelled
    tables = Tables(sum(one.width for one in features), outline.columns, len(labelled))
    refuse_too_large(job, cluster, replace(tables, features=sum(one.least_width for one in features)), Least())
    if job.verb == "classify" and "words" in outline.features:
        tables = replace(tables, features=tables.features + _pairs(job, tables, labelled.nbytes, sum(sizes)))

    copies = sum(one.text_copies for one in features) if features else 1
    held = costs.input_byte * copies * sum(sizes) + corpus.rows * sum(one.row_bytes for one in features)
    in_thread = max(TOKENISING * max(copies, 1) * max(sizes), costs.thread_cell * tables.model_cells) + costs.thread
    on_client = (
        costs.model_cell * tables.model_cells
        + (costs.labelled_cell * tables.labelled + costs.column) * tables.columns
        + costs.pair_of_columns * tables.columns**2
        + costs.labelled_byte * labelled.nbytes
    )
    is_one_process = len(threads) == 1 and not cluster.roster.foreign
    processes = 1 if is_one_process else 1 + len(threads)
    started = PROCESS_BYTES * processes + len(threads) * sum(one.worker_bytes for one in features)
    total = started + held + in_thread * min(sum(threads), len(sizes)) + on_client

    notes = [
        f"Memory estimate: {total / GB:.1f} GB in all, on {len(threads)} worker(s) with {sum(threads)} thread(s). "
        f"Of that, {held / GB:.1f} GB is encoded shards, which can spill to disk."
    ]
    if costs.model_cell:
        notes.append(f"The model would be a table of about {tables.features:,} by {tables.columns:,}.")
    here, _ = cluster.roster.memory()
    if (total - held if is_one_process else PROCESS_BYTES + on_client) > here:
        notes.append(f"That may not fit in this machine's {here / GB:.1f} GB. Try a lower --max-vocabulary.")
    answer = f"{corpus.rows:,} rows in {len(sizes):,} shards, of up to {max(sizes) / MB:.1f} MB each."
    return Summary(answer, [*notes, "Nothing was written."])


def _features(name: str, job: Any, outline: Outline, shards: list[list[Slice]]) -> Features:
    """`job` has the options of terms, as that of every verb with features does."""
    kind, columns = name.partition(":")[0], outline.corpus.columns
    if kind == EMBEDDING:
        return Features(ENCODER_DIMENSIONS, row_bytes=4 * ENCODER_DIMENSIONS, worker_bytes=ENCODER_BYTES)
    if kind in (VECTOR, TABLE):
        width = sum(getattr(column, "width", 1) for role, column in columns.items() if role.startswith(kind))
        return Features(width, row_bytes=4 * width)
    if kind == "lsa":
        return Features(job.dimensions, row_bytes=4 * job.dimensions, text_copies=1)
    role = name if name in columns else "text"
    if role not in columns:  # a saved run's, which reads other columns
        return Features(0, text_copies=1)
    if kind == "characters":
        return _terms(job, outline, shards, role, replace(analyser(job), characters=CHARACTER_RUNS), copies=8)
    return _terms(job, outline, shards, role, analyser(job), copies=job.ngrams)


def _terms(
    job: TermOptions, outline: Outline, shards: list[list[Slice]], role: str, terms: Analyser, copies: float
) -> Features:
    """Count the vocabulary of some shards. By Heaps' law, the whole corpus's grows about as the root of its size."""
    corpus, some = outline.corpus, shards[:: ceil(len(shards) / GLANCED_SHARDS)]
    glanced = Corpus.planned(corpus.slices.cluster, some, corpus.columns, corpus.schema)
    tally = glanced.read(role).sum("vocabulary", _tally, role, terms)
    if outline.labelled and "label" not in corpus.columns:
        tally += _tally(outline.labelled, role, terms)
    cap = min(job.max_vocabulary, outline.most_terms or job.max_vocabulary)
    seen = len(tally.vocabulary(cap, min_rows=job.min_rows, max_share=job.max_share))
    width = min(round(seen * sqrt(len(shards) / len(some))), cap)
    return Features(width, least_width=seen, text_copies=copies)


def _pairs(job: Any, words: Tables, labelled_bytes: int, corpus_bytes: int) -> int:
    """The pairs of words that the baseline and `auto` add to single words."""
    if job.ngrams > 1:
        return 0
    common = min(MOST_PAIRS, corpus_bytes // BYTES_A_COMMON_PAIR) if job.method == "auto" else 0
    room = max(FEWEST_PAIRS, LABELLED_CELLS // words.columns - words.features)
    return min(labelled_bytes // BYTES_A_LABELLED_PAIR + common, room)


def _tally(table: pa.Table, role: str, terms: Analyser) -> Tally:
    return terms.bags(table[role]).tally()
