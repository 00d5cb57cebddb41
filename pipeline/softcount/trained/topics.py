"""A topic model as it is saved, with the terms that it counts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from softcount.arrays import Floats, Ints, Matrix
from softcount.corpus.columns.column import Columns, Text
from softcount.errors import InputError
from softcount.features.text.terms import Terms
from softcount.metrics.coherence import TOP_WORDS, co_occurrences, npmi
from softcount.models.lda.topics import Topics
from softcount.models.sequences import Sequences, offsets_of

SLIGHT_SHARE = 0.5  # as a feature, a topic is dropped if its share is at most this times 1 / topics


@dataclass(frozen=True)
class LdaModel:
    text: Text
    terms: Terms  # plain counts
    topics: Topics
    sources = ()

    @property
    def inputs(self) -> Columns:
        return {"text": self.text}

    @property
    def answers(self) -> Columns:
        return {}

    def documents(self, rows: pa.Table) -> Sequences:
        return as_documents(self.terms.encode(rows, {}))

    def predict(self, rows: pa.Table) -> pa.Table:
        return mixture_table(self.topics.mixtures(self.documents(rows)))

    def evaluate(self, rows: pa.Table) -> dict[str, Any]:
        documents = self.documents(rows)
        if not len(documents.ids):
            raise InputError("No row has a word that the topics know. Check --text-column.")
        together = co_occurrences(documents.ids, documents.offsets, self.topics.top_words(TOP_WORDS))
        coherence = npmi(together, int(np.count_nonzero(documents.lengths)))
        return {"perplexity": perplexity(self.topics.completion(documents)), "npmi": float(coherence.mean())}

    def encode(self, table: pa.Table, matrices: Mapping[str, Matrix]) -> Matrix:
        """As features for another model: the roots of the larger shares, so that rows are sparse and of unit length."""
        mixtures = self.topics.mixtures(self.documents(table))
        return sparse.csr_array(np.sqrt(mixtures) * (mixtures * mixtures.shape[1] > SLIGHT_SHARE))

    def top_words(self, count: int) -> list[list[str]]:
        return [self.terms.vocabulary.terms.take(ids).to_pylist() for ids in self.topics.top_words(count)]


def as_documents(counts: Matrix) -> Sequences:
    """Turn a matrix of counts into documents, repeating each term as often as it was counted."""
    repeats: Ints = counts.data.astype(np.int64)
    return Sequences(np.repeat(counts.indices.astype(np.int32), repeats), offsets_of(repeats)[counts.indptr])


def mixture_table(mixtures: Floats) -> pa.Table:
    """Make the `topics` column of predictions. A row of zeros becomes null."""
    filled = np.asarray(mixtures.any(axis=1))
    offsets = offsets_of(filled) * mixtures.shape[1]
    return pa.table(
        {"topics": pa.LargeListArray.from_arrays(offsets, mixtures[filled].ravel(), mask=pa.array(~filled))}
    )


def perplexity(completion: Floats) -> float | None:
    log_likelihood, tokens = completion
    return float(np.exp(-log_likelihood / tokens)) if tokens else None
