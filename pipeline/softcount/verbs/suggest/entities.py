"""`suggest` for a tagger of entities: the rows whose spans it is least sure of, with its own spans filled in."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Floats, Ints
from softcount.corpus.columns.column import spelt_out
from softcount.corpus.corpus import KEPT, input_name
from softcount.corpus.sample import random_share
from softcount.features.text.tokeniser import Tokens
from softcount.jobs.sources import carried
from softcount.jobs.workspace import Workspace
from softcount.labels.tags import columns
from softcount.report.summary import Summary
from softcount.trained.entities import EntityModel
from softcount.verbs.suggest.pool import POOL_ROWS
from softcount.verbs.suggest.reopening import Reopened
from softcount.verbs.suggest.sheet import write_sheet
from softcount.verbs.suggest.spec import Spec

ANSWER_COLUMNS = ("spans", "tags", "tokens")  # A kept column of such a name would be read back as the answer.
ROW_COST = 10  # Annotating a row costs as much as reading this many more tokens. Less would favour short rows.


def suggest_sentences(job: Spec, model: EntityModel, run: Reopened) -> Summary:
    picked = _rows_to_annotate(model, run.trained, run.picking, job.count, job.seed)
    if not len(picked):
        return Summary("No row is left to annotate, so nothing was written.")
    notes = write_sheet(job.out, picked, model.inputs)
    option = "--labelled" if "labelled" in run.trained.sources else "DATA"
    answer = f"Wrote {len(picked):,} rows to {job.out}. Correct their `spans`, and then add the file to {option}."
    notes.append("The spans are model-labelled. Whatever is left in the file will be learned as true.")
    return Summary(answer, notes)


def _rows_to_annotate(model: EntityModel, trained: Workspace, picking: Workspace, count: int, seed: int) -> pa.Table:
    """The rows to write, as `tag` reads them back. `trained` has the run's input, and `picking` the rows offered."""
    both = {**model.inputs, **model.answers}
    labelled = trained.rows("labelled", both)
    if labelled is None:
        own = trained.corpus({**model.inputs, **columns.optional(model.answers)})
        labelled = pa.concat_tables(own.read(*both).gather("labelled", columns.tagged_rows))
    corpus = picking.corpus(model.inputs)
    share = POOL_ROWS / max(corpus.rows, 1)
    parts = corpus.read(*carried(picking.job), "text").gather("pool", _pool, share, seed, model)
    pool = pa.concat_tables(parts)

    known = _letters(columns.tokenise(columns.tagged_rows(labelled), model.tokeniser))
    pool = pool.filter(pc.and_not(pc.not_equal(pool["letters"], ""), pc.is_in(pool["letters"], known)))
    picked = pool.take(_varied(pool, count))
    sheet = {trained.job.id_column: picked[KEPT + "id"], model.inputs["text"].names[-1]: columns.original_texts(picked)}
    tokens = pc.struct_field(picked["text"], "tokens")
    if "tokens" in model.inputs["text"].names and tokens.null_count < len(tokens):
        sheet["tokens"] = tokens
    for role in list(carried(picking.job))[1:]:  # The first is the id.
        sheet.setdefault(input_name(role.removeprefix(KEPT), ANSWER_COLUMNS), picked[role])
    return pa.table(sheet | {"spans": model.predict(picked)["spans"]})


def _pool(rows: pa.Table, share: float, seed: int, model: EntityModel) -> pa.Table:
    """Draw rows, and add what annotating each is worth, its most doubtful span, and its letters."""
    rows = random_share(rows, share, seed)
    tokens = columns.tokenise(rows, model.tokeniser)
    spans, confidence = model.candidates(rows, tokens)
    owners = spans.rows(tokens.sequences.offsets)
    doubts: Floats = confidence * (1 - confidence)
    worth = np.bincount(owners, doubts, len(rows)) / (tokens.sequences.lengths + ROW_COST)
    # Later assignments replace earlier ones, so each row is left with the first word of its most doubtful span.
    order, firsts = np.argsort(doubts, kind="stable"), np.full(len(rows), -1)
    firsts[owners[order]] = tokens.sequences.ids[spans.starts[order]]
    doubtful = pc.utf8_lower(tokens.words.take(pa.array(firsts, mask=firsts < 0)))
    added = {"worth": pa.array(worth), "doubtful": doubtful, "letters": _letters(tokens)}
    return pa.table([*rows.columns, *added.values()], names=[*rows.column_names, *added])


def _varied(pool: pa.Table, count: int) -> Ints:
    """The rows of most worth, without repeats. A row goes last if a better one is in doubt about the same word."""
    order = np.argsort(-np.asarray(pool["worth"]), kind="stable")
    order = order[_firsts(pool["letters"].take(order))]
    doubtful = pool["doubtful"].take(order)
    is_first = np.isin(np.arange(len(order)), _firsts(doubtful)) & np.asarray(doubtful.is_valid())
    return np.asarray(order[np.argsort(~is_first, kind="stable")[:count]])


def _firsts(values: pa.ChunkedArray) -> Ints:
    """The position of each distinct value's first occurrence, in order."""
    numbers = pc.dictionary_encode(values.combine_chunks(), null_encoding="encode").indices
    return np.sort(np.unique(numbers, return_index=True)[1])


def _letters(tokens: Tokens) -> pa.Array:
    """Each row without its spaces, which is the same however the row was tokenised."""
    return pc.replace_substring(spelt_out(tokens.by_row(tokens.running)), " ", "")
