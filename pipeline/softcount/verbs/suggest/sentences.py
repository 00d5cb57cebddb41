"""`suggest` for a tagger: the rows whose spans it is least sure of, with its own spans filled in, and check rows."""

from dataclasses import replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.corpus import KEPT, input_name
from softcount.corpus.formats.tables.escaping import HOW_CHOSEN
from softcount.jobs.sources import carried
from softcount.labels.chosen import Reason
from softcount.labels.picking import Aim, pick
from softcount.labels.tags import columns
from softcount.report.summary import Summary
from softcount.trained.doubtful_spans import varied, with_doubts
from softcount.trained.entities import EntityModel
from softcount.trained.tagger import TaggerModel
from softcount.verbs.suggest.pool import Supply
from softcount.verbs.suggest.reopening import Reopened
from softcount.verbs.suggest.spec import Spec
from softcount.verbs.suggest.summary import written

ANSWER_COLUMNS = ("spans", "tags", "tokens", HOW_CHOSEN)  # A kept column of such a name would be read back as one.


def suggest_sentences(job: Spec, model: TaggerModel, run: Reopened) -> Summary:
    """A tagger that marks no entities is only given check rows, with their tokens."""
    supply = Supply.of(run, model.inputs, model.answers, job.seed)
    aim = None
    if isinstance(model, EntityModel) and not job.random:
        pool = supply.pool(partial(with_doubts, model))
        aim = Aim(Reason.UNSURE, lambda among, count: among[varied(pool.take(among), count)])
    else:
        pool = supply.pool()
    picks = pick(supply.offer(pool), job.count, job.seed, aim)
    picked, notes = pool.take(picks.rows), []

    sheet = _shown(picked, model, run)
    if not isinstance(model, EntityModel):
        tokens, answer = columns.tokenise(picked, model.tokeniser), model.answers["tags"].names[0]
        sheet |= {model.inputs["text"].names[0]: tokens.by_row(tokens.running), answer: pa.nulls(len(picked))}
        task = f"Fill in `{answer}` with a tag for each token"
    elif job.random:
        sheet["spans"], task = pa.nulls(len(picked)), "Fill in their `spans`, with [] where there is none"
    else:
        sheet["spans"], task = model.predict(picked)["spans"], "Correct their `spans`"
        notes.append("The spans are model-labelled, and will be taken as true. Delete any rows that you do not check.")
    summary = written(job, run, supply, picks, pa.table(sheet | {HOW_CHOSEN: picks.cells}), task)
    return replace(summary, notes=[*summary.notes, *notes]) if len(picked) else summary


def _shown(rows: pa.Table, model: TaggerModel, run: Reopened) -> dict[str, pa.Array]:
    """The rows' columns, as `tag` reads them back."""
    names = model.inputs["text"].names
    shown = {run.training.id_column: rows[KEPT + "id"], names[-1]: columns.original_texts(rows)}
    tokens = pc.struct_field(rows["text"], "tokens")
    if "tokens" in names and tokens.null_count < len(tokens):
        shown["tokens"] = tokens
    for role in list(carried(run.training))[1:]:  # The first is the id.
        shown.setdefault(input_name(role.removeprefix(KEPT), ANSWER_COLUMNS), rows[role])
    return shown
