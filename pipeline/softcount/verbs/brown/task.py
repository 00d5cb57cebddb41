"""From a corpus to word clusters and their `paths` file."""

from dataclasses import replace

import pyarrow as pa

from softcount.features.text.tokeniser import Tokeniser, Tokens
from softcount.features.words.word_clusters import format_paths
from softcount.jobs.memory import Outline
from softcount.jobs.sources import text_column
from softcount.jobs.workspace import Learned, Workspace
from softcount.methods.unsupervised.brown import BrownSettings, learn_word_clusters
from softcount.trained.brown import BrownModel
from softcount.verbs.brown.spec import Spec
from softcount.verbs.brown.summary import summarise
from softcount.verbs.shared.tokenising import tokeniser


def learn(job: Spec, workspace: Workspace) -> Learned:
    corpus = workspace.corpus({"text": text_column(job)})
    workspace.foresee(Outline(corpus, columns=job.clusters))
    tokens = corpus.read("text").map(_tokens, tokeniser(job)).cache("tokenise")
    settings = BrownSettings(job.clusters, job.method, job.max_vocabulary, job.min_count)
    outcome = learn_word_clusters(tokens, settings, workspace.loop(job.method, job.rounds, job.tolerance))
    clusters, tally = replace(outcome.model, full_folding=job.lowercase), outcome.tally
    metrics = {
        "method": job.method,
        "clusters": len(clusters.paths),
        "ami": outcome.ami,
        "words": len(clusters.words),
        "tokens": tally.tokens,
        "words_left_out": tally.table.num_rows - len(clusters.words),
        "tokens_left_out": tally.tokens - int(clusters.counts.sum()),
    } | outcome.metrics
    model = BrownModel(text_column(job), tokeniser(job), clusters)
    summary = summarise(job, outcome, metrics["words_left_out"], metrics["tokens_left_out"])
    return Learned(model, metrics, summary, None, {"paths": format_paths(clusters)})


def _tokens(rows: pa.Table, tokeniser: Tokeniser) -> Tokens:
    return tokeniser.tokenise(rows["text"])
