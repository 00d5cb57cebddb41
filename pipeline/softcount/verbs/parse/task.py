"""Runs `parse`: trains a parser, scores it against the supervised baseline, and parses the corpus."""

from dataclasses import replace
from functools import partial

import pyarrow.compute as pc

from softcount.corpus.writing.conllu import write_conllu
from softcount.jobs.options import LEARNED
from softcount.jobs.workspace import Learned, Workspace
from softcount.labels.tags.columns import sentence_column
from softcount.methods.parsing.auto import choose, supervised
from softcount.methods.parsing.parser import long_sentences
from softcount.methods.parsing.scores import tree_scores
from softcount.methods.tagging.repeats import seen_sentences
from softcount.store.parts import CONLLU
from softcount.trained.parser import ParserModel
from softcount.verbs.parse.examples import examples
from softcount.verbs.parse.reading import read
from softcount.verbs.parse.spec import Spec
from softcount.verbs.parse.summary import summarise
from softcount.verbs.shared.representations import representations_for


def learn(job: Spec, workspace: Workspace) -> Learned:
    data = read(job, workspace)
    problem, labelled, corpus = data.problem, data.problem.labelled, data.corpus
    text = data.text if corpus and corpus.rows else None
    representations = representations_for(job, labelled.tokens, text, workspace)
    loop = workspace.loop(job.method, 1)
    if job.method == "auto":
        chosen = choose(problem, representations, job.pool, loop)
    else:
        chosen = supervised(problem, representations, loop)
    model = ParserModel(sentence_column(job.text_column), data.answers, data.tokeniser, chosen.model, data.tags)

    metrics = {
        "method": job.method,
        **chosen.metrics,
        "features": [name for name in (*LEARNED, "encoder") if getattr(chosen.model.tagger.representations, name)],
        "tags": data.tags.to_pylist(),
        "relations": pc.unique(labelled.relations).sort().to_pylist(),
        "trees": len(labelled),
        "tree_tokens": len(labelled.heads),
        "long_trees": long_sentences(labelled.tokens),
        "raw_tokens": problem.tagging.raw_tokens,
        "long_sentences": data.text.sum("count", long_sentences),
        "skipped_lines": data.skipped_lines,
        "rows_without_trees": data.rows_without_trees,
        **({"held_out": chosen.held_out} if chosen.held_out else {}),
    }
    with workspace.during("scoring"):
        for name, gold in (("dev", problem.dev), ("test", data.test)):
            if gold:
                metrics[name] = tree_scores(chosen.model.parse(gold.tokens), gold, chosen.baseline.parse(gold.tokens))
                metrics[name]["seen_sentences"] = seen_sentences(gold.tokens, labelled.tokens)
        summary = replace(summarise(job, metrics), figures=examples(model, data))

    if not corpus:
        return Learned(model, metrics, summary, None)
    predictions = data.text.map(model.predict_tokens)
    if not job.conllu:
        return Learned(model, metrics, summary, (corpus, predictions))
    predictions = predictions.cache("parse")  # They are written twice, and parsing is slower than keeping them.
    write = partial(write_conllu, data.answers, corpus, predictions, workspace.scratch)
    return Learned(model, metrics, summary, (corpus, predictions), {CONLLU: write})
