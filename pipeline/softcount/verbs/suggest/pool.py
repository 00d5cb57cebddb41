"""A random part of the rows that may be picked, and the labelled rows that it leaves out."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Floats, Ints
from softcount.corpus.columns.column import ROW, Columns
from softcount.corpus.columns.labels import Label
from softcount.corpus.corpus import Corpus, read_rows
from softcount.engine.shards import Shards
from softcount.features.encoder import Encoder
from softcount.jobs.options import LabelOptions
from softcount.jobs.sources import carried
from softcount.jobs.workspace import Workspace
from softcount.labels.chosen import CHECKED_COLUMN, CHOSEN, CHOSEN_COLUMN, Chosen
from softcount.labels.eligibility import Eligibility, barred_keys
from softcount.labels.files import inputs_among, read_label_files
from softcount.labels.keys import row_keys
from softcount.labels.picking import Offer
from softcount.models.rows import Rows
from softcount.verbs.shared.labelling import label_rules
from softcount.verbs.suggest.reopening import Reopened

POOL_ROWS = 10_000


@dataclass(frozen=True)
class Supply:
    """DATA as `suggest` sees it."""

    tables: Shards[pa.Table]
    eligibility: Eligibility
    labelled: pa.Table  # with the inputs, the answer and how each was chosen
    corpus_rows: int
    data_has_labels: bool

    @staticmethod
    def of(run: Reopened, inputs: Columns, answers: Columns, seed: int) -> "Supply":
        """The first of the `answers` is the column that a labelled row has filled in."""
        trained, picking, answer = run.trained, run.picking, next(iter(answers))
        optional = {role: replace(column, required=False) for role, column in answers.items()}
        columns = {**inputs, **optional, **CHOSEN_COLUMN}
        within = "labelled" not in trained.sources
        corpus = picking.corpus(columns if within else inputs)
        given = [_read(trained, name, corpus, columns) for name in ("labelled", "checked") if name in trained.sources]
        sheet_rows, data_has_labels = 0, False
        if within:
            own = picking.data is trained.data
            holder = corpus if own else trained.corpus(columns)
            held = pa.concat_tables(holder.read(*columns).gather("labelled", _answered_or_picked, answer))
            given, data_has_labels = [held, *given], held[answer].null_count < len(held)
            if own and Chosen.in_table(held).were_added_to(corpus.rows):
                sheet_rows = len(held) - held[CHOSEN].null_count
        labelled = pa.concat_tables(given, promote_options="permissive")
        labelled = labelled.filter(labelled[answer].is_valid())

        scored = [trained.rows(name, inputs) for name in ("dev", "test") if name in trained.sources]
        barred = barred_keys([labelled, *scored], inputs)
        share = min(1.0, POOL_ROWS / max(corpus.rows - len(barred), 1))
        # Picks thin out the best rows of a pool. So each round needs a new one, or its check rows would be no sample.
        eligibility = Eligibility(inputs, barred, share, (seed, len(labelled)), answer, skips_sheets=sheet_rows > 0)
        tables = corpus.read(*carried(picking.job), *(columns if within else inputs))
        return Supply(tables, eligibility, labelled, corpus.rows - sheet_rows, data_has_labels)

    def pool(self, describe: Callable[[pa.Table], pa.Table] = lambda table: table) -> pa.Table:
        """The workers add to it whatever `describe` does."""
        return pa.concat_tables(self.tables.map(self.eligibility.pool).gather("pool", describe))

    def encoded_pool(self, encoder: Encoder) -> tuple[pa.Table, Rows]:
        tables, rows = zip(*self.tables.map(self.eligibility.pool).gather("pool", _with_encoded, encoder), strict=True)
        return pa.concat_tables(tables), Rows.joined(rows)

    def best_beyond_pool(self, score: Callable[[pa.Table], Floats], count: int) -> pa.Table:
        """The rows of highest score in all the rest of DATA."""
        return self.tables.sum("search", _best_beyond_pool, self.eligibility, score, count).table

    def offer(self, pool: pa.Table, extra: int = 0) -> Offer:
        """The last `extra` rows of the pool were not drawn at random."""
        round = 1 + int(Chosen.in_table(self.labelled).rounds.max(initial=0))
        is_extra = np.arange(len(pool)) >= len(pool) - extra
        return Offer(row_keys(pool, self.eligibility.inputs), self.corpus_rows, round, self.eligibility.share, is_extra)


@dataclass(frozen=True)
class _Shortlist:
    """The distinct rows of highest score. Shortlists add, so what travels is bounded."""

    table: pa.Table
    keys: Ints
    scores: Floats
    limit: int

    def __add__(self, other: "_Shortlist") -> "_Shortlist":
        keys, scores = np.append(self.keys, other.keys), np.append(self.scores, other.scores)
        return _Shortlist(pa.concat_tables([self.table, other.table]), keys, scores, self.limit).cut()

    def cut(self) -> "_Shortlist":
        distinct = np.sort(np.unique(self.keys, return_index=True)[1])
        best = distinct[np.argsort(-self.scores[distinct], kind="stable")[: self.limit]]
        return _Shortlist(self.table.take(best), self.keys[best], self.scores[best], self.limit)


def _best_beyond_pool(
    table: pa.Table, eligibility: Eligibility, score: Callable[[pa.Table], Floats], count: int
) -> _Shortlist:
    table = eligibility.fresh(table.filter(~eligibility.is_pooled(table)))
    return _Shortlist(table, row_keys(table, eligibility.inputs), score(table), count).cut()


def _read(trained: Workspace, option: str, corpus: Corpus, columns: Columns) -> pa.Table:
    """A classifier's labelled rows are read as it read them: corrected, combined, and found by their ids."""
    job, label = trained.job, columns.get("label")
    carried = CHECKED_COLUMN if option == "checked" else CHOSEN_COLUMN
    if not (isinstance(job, LabelOptions) and isinstance(label, Label)):
        return read_rows(trained.sources[option], {**columns, **carried})
    rules = replace(label_rules(job, trained), label=replace(label, required=True), carried=carried, kept=("*",))
    options = {"labelled": rules.learned(inputs_among(columns, carried))}
    files = replace(trained, sources={"labelled": trained.sources[option]})
    unlabelled = corpus.with_columns({role: column for role, column in corpus.columns.items() if role != "label"})
    return read_label_files(files, unlabelled, options, rules, ()).labelled.rows.select([ROW, *columns])


def _answered_or_picked(table: pa.Table, answer: str) -> pa.Table:
    return table.filter(pc.or_(table[answer].is_valid(), table[CHOSEN].is_valid()))


def _with_encoded(table: pa.Table, encoder: Encoder) -> tuple[pa.Table, Rows]:
    return table, encoder.encode(table)
