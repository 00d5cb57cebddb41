"""Runs `tag`: trains a tagger, scores it against the supervised baseline, and tags the corpus."""

from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import spelt_out
from softcount.features.text.tokeniser import Tokens
from softcount.methods.tagging.problem import Tagged, Tagger
from softcount.metrics.tags import against_baseline, tag_scores
from softcount.report.figures import Grid
from softcount.report.scores import confusion_grid
from softcount.store.parts import CONLLU
from softcount.tasks.run.workspace import Learned, Workspace
from softcount.tasks.verbs.tag.columns import sentence_column, tag_column
from softcount.tasks.verbs.tag.methods import learn_tagger
from softcount.tasks.verbs.tag.model import TaggerModel
from softcount.tasks.verbs.tag.reading import read
from softcount.tasks.verbs.tag.spec import Spec
from softcount.tasks.verbs.tag.summary import summarise
from softcount.tasks.verbs.tag.writing import write_conllu

SHORT = 4  # tokens; a sentence this short may recur by chance


def learn(job: Spec, workspace: Workspace) -> Learned:
    data = read(job, workspace)
    trained, problem = learn_tagger(job, data, workspace), data.problem
    labelled = problem.labelled
    known = labelled.tokens.words.filter(labelled.counts().any(axis=1))
    model = TaggerModel(sentence_column(job), tag_column(job), data.tokeniser, trained.outcome.model, data.tags, known)
    model = replace(model, unnamed=bool(job.states))

    metrics = {
        "method": job.method,
        **trained.outcome.metrics,
        **trained.metrics,
        "tags": data.tags.to_pylist(),
        "tagged_sentences": len(labelled),
        "tagged_tokens": int((labelled.tags >= 0).sum()),
        "raw_tokens": problem.raw_tokens,
        "skipped_lines": data.skipped_lines,
    }
    for name, gold in (("dev", problem.dev), ("test", data.test)):
        if gold:
            metrics[name] = _scores(model, trained.baseline, gold) | {"seen_sentences": _seen(gold, labelled)}

    summary = summarise(job, metrics)
    if data.test and not job.states:
        summary = replace(summary, figures=[_confusion(model, data.test)])

    if not (corpus := data.corpus):
        return Learned(model, metrics, summary, None)
    predictions = data.text.map(model.tag)
    outputs = {CONLLU: partial(write_conllu, model, corpus, predictions, workspace.scratch)} if job.conllu else {}
    return Learned(model, metrics, summary, (corpus, predictions), outputs)


def _scores(model: TaggerModel, baseline: Tagger | None, gold: Tagged) -> dict[str, Any]:
    right, unknown = model.marks(gold), model.unknown(gold)
    scores = tag_scores(right, unknown)
    if baseline:
        theirs = gold.marks(baseline)
        scores |= against_baseline(right, theirs)
        scores["baseline_unknown_accuracy"] = tag_scores(theirs, unknown)["unknown_accuracy"]
    return scores


def _seen(gold: Tagged, labelled: Tagged) -> int:
    """Count the gold sentences that are also training sentences, leaving out short ones, which recur by chance."""

    def spelt(tokens: Tokens) -> pa.Array:
        return spelt_out(tokens.by_row(tokens.running)).filter(tokens.sequences.lengths > SHORT)

    return int(pc.is_in(spelt(gold.tokens), spelt(labelled.tokens)).true_count)


def _confusion(model: TaggerModel, test: Tagged) -> Grid:
    scored = (test.tags >= 0) & (test.tags < test.size)
    return confusion_grid(test.tags[scored], model.tagger.tag(test.tokens)[scored], model.tags.to_pylist())
