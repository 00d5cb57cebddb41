"""From a corpus to word clusters and their `paths` file."""

import numpy as np
import pyarrow as pa

from softcount.features.tokeniser import Tokeniser, Tokens
from softcount.features.word_clusters import format_paths
from softcount.methods.brown import BrownOutcome, BrownSettings, learn_word_clusters
from softcount.report.summary import Summary, Table
from softcount.tasks.brown.model import BrownModel
from softcount.tasks.brown.spec import Spec
from softcount.tasks.sources import text_column, tokeniser
from softcount.tasks.workspace import Learned, Workspace

SHOWN_CLUSTERS = 12
SHOWN_WORDS = 8


def learn(job: Spec, workspace: Workspace) -> Learned:
    corpus = workspace.corpus({"text": text_column(job)})
    tokens = corpus.read("text").map(_tokens, tokeniser(job)).cache("tokenise")
    settings = BrownSettings(job.clusters, job.method, job.max_vocabulary, job.min_count)
    outcome = learn_word_clusters(tokens, settings, workspace.loop(job.method, job.rounds, job.tolerance))
    clusters, tally = outcome.model, outcome.tally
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
    summary = _summary(job, outcome, metrics["words_left_out"], metrics["tokens_left_out"])
    return Learned(model, metrics, summary, None, {"paths": format_paths(clusters)})


def _tokens(rows: pa.Table, tokeniser: Tokeniser) -> Tokens:
    return tokeniser.tokenise(rows["text"])


def _summary(job: Spec, outcome: BrownOutcome, words_left_out: int, tokens_left_out: int) -> Summary:
    clusters, notes = outcome.model, []
    if words_left_out:
        limit = f"--max-vocabulary {job.max_vocabulary}"
        if len(clusters.words) < job.max_vocabulary:
            limit = f"--min-count {job.min_count}"
        notes.append(
            f"{limit} left out the rarest words: at least {words_left_out:,}, "
            f"which are {tokens_left_out / outcome.tally.tokens:.1%} of the tokens."
        )
    if len(clusters.paths) < job.clusters:
        notes.append(f"There are too few words for {job.clusters:,} clusters, so each has its own.")
    if outcome.stop_reason == "round limit":
        notes.append("Words were still moving. The same command with a larger --rounds carries on.")
    sizes, members = np.bincount(clusters.clusters), clusters.members(SHOWN_WORDS)
    rows = [
        [path, f"{size:,}", " ".join(words)] for path, size, words in zip(clusters.paths, sizes, members, strict=True)
    ]
    header = ["Path", "Words", "Commonest"]
    return Summary(
        f"Put {len(clusters.words):,} words in {len(clusters.paths):,} clusters. "
        f"Neighbouring clusters share {outcome.ami:.3f} bits (AMI).",
        notes,
        [
            Table("Clusters from across the tree", header, rows[:: -(-len(rows) // SHOWN_CLUSTERS)]),
            Table("All clusters", header, rows, brief=False),
        ],
    )
