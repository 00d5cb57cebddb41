"""From rows of text to the documents that topics are learned from."""

from dataclasses import dataclass, replace

import numpy as np

from softcount.arrays import Bools, Ints, Matrix
from softcount.corpus.corpus import Corpus
from softcount.engine.shards import Shards
from softcount.features.text.bags import Analyser
from softcount.features.text.stop_words import find_stop_words
from softcount.features.text.terms import Terms, TermSettings, learn_terms
from softcount.features.text.vocabulary import Vocabulary
from softcount.models.sequences import Sequences
from softcount.trained.topics import as_documents


@dataclass(frozen=True)
class Documents:
    terms: Terms
    shards: Shards[Sequences]
    stop_words: list[str]  # those that were found, the commonest first


def read_documents(corpus: Corpus, analyser: Analyser, settings: TermSettings, drop_stop_words: bool) -> Documents:
    terms, counts = learn_terms(corpus.read("text"), "text", analyser, settings)
    words, dropped = terms.vocabulary, np.zeros(len(terms.vocabulary), bool)
    if drop_stop_words:
        dropped = find_stop_words(words, corpus.rows)
    kept = np.flatnonzero(~dropped)
    vocabulary = Vocabulary(words.terms.take(kept), words.counts[kept], words.rows[kept])
    return Documents(
        replace(terms, vocabulary=vocabulary, idf=terms.idf[kept]),
        counts.map(_documents, kept).cache("documents"),
        words.terms.filter(dropped).to_pylist(),
    )


def learned_from(documents: Sequences, held_out: float) -> Sequences:
    return documents.take(np.flatnonzero(~_held(documents, held_out))) if held_out else documents


def held_back(documents: Sequences, held_out: float) -> Sequences:
    return documents.take(np.flatnonzero(_held(documents, held_out)))


def _held(documents: Sequences, share: float) -> Bools:
    """Mark the held-out rows: evenly spaced among those with words, and never the first, so a tiny corpus has none."""
    return np.asarray(np.diff(np.floor(np.cumsum(documents.lengths > 0) * share), prepend=0), bool)


def _documents(counts: Matrix, kept: Ints) -> Sequences:
    return as_documents(counts[:, kept])
