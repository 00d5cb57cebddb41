"""From a corpus to topics, their scores, and each row's mixture."""

import json
from typing import Any

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.corpus.corpus import Corpus
from softcount.engine.shards import Shards
from softcount.methods.topics import Lda
from softcount.metrics.coherence import TOP_WORDS, co_occurrences, distinct_share, npmi
from softcount.models.sequences import Sequences
from softcount.report.summary import Summary, Table
from softcount.tasks.sources import text_column
from softcount.tasks.topics.documents import held_back, learned_from, read_documents
from softcount.tasks.topics.model import LdaModel, mixture_table, perplexity
from softcount.tasks.topics.spec import Spec
from softcount.tasks.typical import Placed, typical_rows
from softcount.tasks.workspace import Learned, Workspace

SHOWN_TOPICS = 30
SHOWN_STOP_WORDS = 12


def learn(job: Spec, workspace: Workspace) -> Learned:
    corpus = workspace.corpus({"text": text_column(job)})
    documents = read_documents(job, corpus)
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
        **_scores(job, model, corpus, documents.shards, mixtures),
        "stop_words": documents.stop_words,
        **outcome.metrics,
    }
    listed = json.dumps(model.top_words(job.top_words), indent=1, ensure_ascii=False).encode()
    return Learned(model, metrics, _summary(metrics), (corpus, mixtures.map(mixture_table)), {"topics.json": listed})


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


def _summary(metrics: dict[str, Any]) -> Summary:
    topics, stop_words, notes = metrics["topics"], metrics["stop_words"], []
    answer = (
        f"Found {len(topics):,} topics in {metrics['rows']['documents']:,} documents. Coherence (NPMI) is "
        f"{metrics['npmi']:.3f}, and {metrics['distinct_words']:.0%} of the top words are distinct."
    )
    if metrics["perplexity"]:
        answer += f" Held-out perplexity is {metrics['perplexity']:,.0f} over {metrics['vocabulary']:,} terms."
    if stop_words:
        notes.append(
            f"Dropped {len(stop_words):,} stop words, such as: {' '.join(stop_words[:SHOWN_STOP_WORDS])}. "
            "metrics.json lists them all, and --no-find-stop-words keeps them."
        )
    if empty := metrics["rows"]["empty"]:
        notes.append(f"Rows with no known word, and so no mixture: {empty:,}.")
    header = ["Topic", "Weight", "NPMI", "Top words"]
    rows = [
        [str(number), f"{topic['weight']:.1%}", f"{topic['npmi']:.2f}", " ".join(topic["words"])]
        for number, topic in enumerate(topics)
    ]
    examples = [
        [str(number), str(row["row"]), row["text"]] for number, topic in enumerate(topics) for row in topic["typical"]
    ]
    tables = [Table("Topics, the heaviest first", header, rows[:SHOWN_TOPICS])]
    if len(rows) > SHOWN_TOPICS:
        tables.append(Table("The other topics", header, rows[SHOWN_TOPICS:], brief=False))
    return Summary(answer, notes, [*tables, Table("Typical documents", ["Topic", "Row", "Text"], examples, False)])
