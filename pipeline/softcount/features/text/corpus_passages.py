"""Finding the recurring passages of a corpus in a sample of its shards, and leaving them out of its terms."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from softcount.arrays import Ints
from softcount.corpus.corpus import Corpus
from softcount.corpus.sample import random_share
from softcount.features.text.bags import Analyser
from softcount.features.text.passages import Passages, sampled_share
from softcount.features.text.tokeniser import Tokeniser


def passage_sample(table: pa.Table, rows: int, shards: int, seed: int) -> pa.Table:
    """One shard's part of the sample in which passages are looked for, given the corpus's rows and shards."""
    return random_share(table, sampled_share(rows, table.nbytes * shards), seed)


def passages_in(parts: Sequence[pa.Table], roles: Sequence[str], tokeniser: Tokeniser) -> Passages | None:
    """The footers, quoted replies and the like of the longest of these columns."""
    sample = pa.concat_tables(parts)
    longest = max(roles, key=lambda role: sample[role].nbytes)
    return Passages.among(*tokeniser.tokenise_lines(sample[longest]))


def without_passages(analyser: Analyser, corpus: Corpus, seed: int) -> Analyser:
    """For a verb that has no labels to tell a footer from a stock sentence that says what a row is about."""
    if "text" not in corpus.columns:
        return analyser
    return _without(_passages_of(corpus, analyser.tokeniser, seed), analyser, corpus)


def without_unrelated_passages(
    analyser: Analyser, corpus: Corpus, seed: int, labelled: pa.Table, classes: Ints
) -> Analyser:
    """Leave out only the passages that the labelled rows show to say nothing of their `classes`."""
    if "text" not in corpus.columns:
        return analyser
    chosen = np.random.default_rng(seed).random(len(labelled)) < sampled_share(len(labelled), labelled["text"].nbytes)
    tokens, lines = analyser.tokeniser.tokenise_lines(labelled["text"].filter(chosen))
    # Most labelled rows have no passages, and then the corpus need not be read.
    found = Passages.among(tokens, lines) and _passages_of(corpus, analyser.tokeniser, seed)
    return _without(found and found.unrelated_to(classes[chosen], tokens, lines), analyser, corpus)


def _without(passages: Passages | None, analyser: Analyser, corpus: Corpus) -> Analyser:
    if passages:
        note = "Passages that recur in many rows, such as footers and quoted replies, are left out of the terms."
        corpus.slices.cluster.watcher.note(note)
    return replace(analyser, passages=passages)


def _passages_of(corpus: Corpus, tokeniser: Tokeniser, seed: int) -> Passages | None:
    tables = corpus.read("text")
    parts = tables.gather("find passages", passage_sample, corpus.rows, len(tables), seed)
    return passages_in(parts, ["text"], tokeniser)
