"""From a corpus to topics, their scores, and each row's mixture."""

import json
from typing import Any

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.corpus.corpus import Corpus
from softcount.engine.shards import Shards
from softcount.features.text.bags import Analyser
from softcount.features.text.corpus_passages import without_passages
from softcount.features.text.terms import TermSettings
from softcount.jobs.memory import Outline
from softcount.jobs.sources import text_column
from softcount.jobs.workspace import Learned, Workspace
from softcount.methods.unsupervised.topics import Lda
from softcount.metrics.coherence import TOP_WORDS, co_occurrences, distinct_share, npmi
from softcount.models.sequences import Sequences
from softcount.trained.topics import LdaModel, mixture_table, perplexity
from softcount.verbs.shared.tokenising import stop_words, tokeniser
from softcount.verbs.shared.typical_rows import Placed, typical_rows
from softcount.verbs.topics.documents import held_back, learned_from, read_documents
from softcount.verbs.topics.spec import Spec
from softcount.verbs.topics.summary import summarise


def learn(job: Spec, workspace: Workspace) -> Learned:
    corpus = workspace.corpus({"text": text_column(job)})
    analyser = Analyser(tokeniser(job), job.ngrams, stop_words=stop_words(job.stop_words))
    settings = TermSettings("counts", False, job.max_vocabulary, job.min_rows, job.max_share)
    workspace.foresee(Outline(corpus, ["words"], job.topics, analyser=analyser, term_settings=settings))
    documents = read_documents(corpus, without_passages(analyser, corpus, job.seed), settings, job.find_stop_words)
    training = documents.shards.map(learned_from, job.held_out).cache("documents")
    lda = Lda(training, len(documents.terms.vocabulary), job.topics, job.restarts, job.seed)
    loop = workspace.loop(job.method, job.rounds, job.tolerance)
    if job.method == "gibbs":
        outcome = lda.gibbs(job.sweeps, loop.checkpoints.shard_states(workspace.scratch), loop)
    else:
        outcome = lda.variational(loop)

    model = LdaModel(text_column(job), documents.terms, outcome.model)
    mixtures = documents.shards.map(model.topics.mixtures).cache("mixtures")
    metrics = {
        "method": job.method,
        **workspace.stage("scores", lambda: _scores(job, model, corpus, documents.shards, mixtures)),
        "stop_words": documents.stop_words,
        **outcome.metrics,
    }
    listed = json.dumps(model.top_words(job.top_words), indent=1, ensure_ascii=False).encode()
    return Learned(model, metrics, summarise(metrics), (corpus, mixtures.map(mixture_table)), {"topics.json": listed})


def _scores(
    job: Spec, model: LdaModel, corpus: Corpus, documents: Shards[Sequences], mixtures: Shards[Floats]
) -> dict[str, Any]:
    top, filled = model.topics.top_words(TOP_WORDS), documents.sum("count", _filled)
    coherence = npmi(documents.sum("coherence", _together, top), filled)
    typical = typical_rows(corpus, mixtures.map(_main_topics), job.topics)
    return {
        "rows": {"documents": filled, "empty": corpus.rows - filled},
        "vocabulary": len(model.terms.vocabulary),
        "npmi": float(coherence.mean()),
        "distinct_words": distinct_share(top),
        "perplexity": perplexity(documents.map(held_back, job.held_out).sum("perplexity", model.topics.completion)),
        "topics": [
            {"weight": float(weight), "words": words, "npmi": float(score), "typical": rows}
            for weight, words, score, rows in zip(
                model.topics.weights, model.top_words(TOP_WORDS), coherence, typical, strict=True
            )
        ],
    }


def _filled(documents: Sequences) -> int:
    return int(np.count_nonzero(documents.lengths))


def _together(documents: Sequences, top_words: Ints) -> Ints:
    return co_occurrences(documents.ids, documents.offsets, top_words)


def _main_topics(mixtures: Floats) -> Placed:
    return np.where(mixtures.any(axis=1), mixtures.argmax(axis=1), -1), mixtures.max(axis=1)
