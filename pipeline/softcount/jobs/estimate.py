"""Estimating a job's memory from its plan, its labels and a glance at its text, and refusing one that cannot fit."""

from dataclasses import dataclass, replace
from math import ceil, sqrt
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from softcount.arrays import Ints
from softcount.corpus.corpus import Corpus
from softcount.corpus.plan import Slice
from softcount.errors import InputError
from softcount.features.featuriser import CHARACTER_RUNS
from softcount.features.kinds import EMBEDDING, TABLE, VECTOR
from softcount.features.text.bags import Analyser
from softcount.features.text.vocabulary import Tally
from softcount.features.text.word_pairs import CORPUS_CELLS, LABELLED_CELLS, MOST_PAIRS, room_for_pairs
from softcount.jobs.costs import GB, MB, Costs
from softcount.jobs.memory import PROCESS_BYTES, TOKENISING, Outline, TableSizes, shortfall
from softcount.methods.classification.problem import SAMPLE_ROWS
from softcount.report.summary import Summary

if TYPE_CHECKING:  # The estimators' modules import this one, and must load without Dask.
    from softcount.engine.workers import Workers

GLANCED_SHARDS = 16
BYTES_A_COMMON_PAIR = 100  # of the corpus's text, for each pair of words that `auto` finds there
ENCODER_DIMENSIONS, ENCODER_BYTES = 384, 300 * MB  # those of a small encoder, since a dry run loads none


@dataclass(frozen=True)
class FeatureSize:
    """One set of features, as far as memory goes."""

    width: int
    least_width: int = 0  # what is certain of it
    labelled_pairs: int = 0  # of neighbouring words, in the labelled rows
    row_bytes: float = 0  # of dense features, on the workers
    text_copies: float = 0  # of sparse ones: their size over that of single words
    worker_bytes: float = 0


def refuse_too_large(costs: Costs, workers: "Workers", outline: Outline) -> None:
    """Raise if the job clearly cannot fit. Its text is looked at only if the largest vocabulary would not."""
    widest = len(outline.features) * outline.term_settings.cap
    most_pairs = _room_for_pairs(costs, outline, widest, LABELLED_CELLS)
    if shortfall(costs, _tables(outline, widest, most_pairs), workers):
        shards = outline.corpus.slices.gather("plan", list)
        _refuse(costs, workers, outline, [_features(name, outline, shards) for name in outline.features])


def estimate(costs: Costs, workers: "Workers", outline: Outline) -> Summary:
    """Raise, as the job itself would, if it clearly cannot fit."""
    corpus, threads = outline.corpus, workers.threads()
    shards = corpus.slices.gather("plan", list)
    sizes = [sum(piece.size for piece in shard) for shard in shards]
    features = [_features(name, outline, shards) for name in outline.features]
    _refuse(costs, workers, outline, features)

    width = sum(one.width for one in features)
    pairs = _labelled_pairs(costs, outline, features, width)
    if costs.corpus_pairs:
        common = min(MOST_PAIRS, sum(sizes) // BYTES_A_COMMON_PAIR)
        pairs = max(pairs, min(pairs + common, _room_for_pairs(costs, outline, width, CORPUS_CELLS)))
    tables = _tables(outline, width, pairs)
    copies = sum(one.text_copies for one in features) if features else 1
    held = costs.input_byte * copies * sum(sizes) + corpus.rows * sum(one.row_bytes for one in features)
    in_thread = max(TOKENISING * max(copies, 1) * max(sizes), costs.thread_cell * tables.model_cells) + costs.thread
    on_client = (
        tables.model_bytes(costs)
        + tables.row_bytes(costs)
        + costs.sample_byte * held * SAMPLE_ROWS / max(corpus.rows, SAMPLE_ROWS)
        + costs.labelled_byte * (outline.labelled.nbytes if outline.labelled else 0)
    )
    is_one_process = len(threads) == 1 and not workers.link.foreign
    processes = 1 if is_one_process else 1 + len(threads)
    started = PROCESS_BYTES * processes + len(threads) * sum(one.worker_bytes for one in features)
    on_disk = held > workers.room()
    total = started + (0 if on_disk else held) + in_thread * min(sum(threads), len(sizes)) + on_client

    notes = [
        f"Memory estimate: {total / GB:.1f} GB in all, on {len(threads)} worker(s) with {sum(threads)} thread(s). "
        f"The encoded shards take {held / GB:.1f} GB {'more, on disk' if on_disk else 'of that'}."
    ]
    if costs.model_cell:
        notes.append(f"The model would be a table of about {tables.features + tables.pairs:,} by {tables.columns:,}.")
    here, _ = workers.memory()
    if (total if is_one_process else PROCESS_BYTES + on_client) > here:
        notes.append(f"That may not fit in this machine's {here / GB:.1f} GB. Try a lower --max-vocabulary.")
    answer = f"{corpus.rows:,} rows in {len(sizes):,} shards, of up to {max(sizes) / MB:.1f} MB each."
    return Summary(answer, [*notes, "Nothing was written."])


def _refuse(costs: Costs, workers: "Workers", outline: Outline, features: list[FeatureSize]) -> None:
    """A refusal counts only the terms and the pairs that have been seen."""
    width = sum(one.least_width for one in features)
    tables = _tables(outline, width, _labelled_pairs(costs, outline, features, width))
    if reason := shortfall(costs, tables, workers):
        raise InputError(reason)


def _tables(outline: Outline, features: int, pairs: int) -> TableSizes:
    return TableSizes(features, pairs, outline.columns, outline.labelled_rows, outline.unlabelled_rows)


def _features(name: str, outline: Outline, shards: list[list[Slice]]) -> FeatureSize:
    kind, columns = name.partition(":")[0], outline.corpus.columns
    if kind == EMBEDDING:
        return FeatureSize(ENCODER_DIMENSIONS, row_bytes=4 * ENCODER_DIMENSIONS, worker_bytes=ENCODER_BYTES)
    if kind in (VECTOR, TABLE):
        width = sum(getattr(column, "width", 1) for role, column in columns.items() if role.startswith(kind))
        return FeatureSize(width, least_width=width, row_bytes=4 * width)
    if kind == "lsa":
        return FeatureSize(outline.dimensions, row_bytes=4 * outline.dimensions, text_copies=1)
    role = name if name in columns else "text"
    if role not in columns:  # a saved run's, which reads other columns
        return FeatureSize(0, text_copies=1)
    assert outline.analyser
    if kind == "characters":
        return _terms(outline, shards, role, replace(outline.analyser, characters=CHARACTER_RUNS), copies=8)
    return _terms(outline, shards, role, outline.analyser, copies=outline.analyser.ngrams)


def _terms(outline: Outline, shards: list[list[Slice]], role: str, terms: Analyser, copies: float) -> FeatureSize:
    """Count the vocabulary of some shards. By Heaps' law, the whole corpus's grows about as the root of its size."""
    corpus, some = outline.corpus, shards[:: ceil(len(shards) / GLANCED_SHARDS)]
    glanced = Corpus.planned(corpus.slices.cluster, some, corpus.columns, corpus.schema)
    tally = glanced.read(role).sum("vocabulary", _tally, role, terms)
    if outline.labelled and "label" not in corpus.columns:
        tally += _tally(outline.labelled, role, terms)
    settings = outline.term_settings
    seen = tally.vocabulary(settings.cap, min_rows=settings.min_rows, max_share=settings.max_share)
    width = min(round(len(seen) * sqrt(len(shards) / len(some))), settings.cap)
    pairs = 0
    if outline.labelled and role == "text" and terms.gives_words:
        pairs = _distinct_pairs(seen.encode(terms.tokens(outline.labelled[role])).ids)
    return FeatureSize(width, least_width=len(seen), labelled_pairs=pairs, text_copies=copies)


def _labelled_pairs(costs: Costs, outline: Outline, features: list[FeatureSize], width: int) -> int:
    return min(sum(one.labelled_pairs for one in features), _room_for_pairs(costs, outline, width, LABELLED_CELLS))


def _room_for_pairs(costs: Costs, outline: Outline, width: int, cells: int) -> int:
    """The most pairs of words that are added to single words."""
    single_words = "words" in outline.features and outline.analyser and outline.analyser.ngrams == 1
    return room_for_pairs(width, outline.columns, cells) if costs.labelled_pairs and single_words else 0


def _distinct_pairs(words: Ints) -> int:
    """Of neighbours among these ids, where -1 is an unknown word."""
    first, second = words[:-1].astype(np.int64), words[1:]
    return len(np.unique((first << 32 | second)[(first >= 0) & (second >= 0)]))


def _tally(table: pa.Table, role: str, terms: Analyser) -> Tally:
    return terms.bags(table[role]).tally()
