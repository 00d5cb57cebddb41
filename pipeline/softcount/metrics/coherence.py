"""Topic coherence: how often each topic's top words occur in the same documents."""

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Ints

TOP_WORDS = 10


def co_occurrences(ids: Ints, offsets: Ints, top_words: Ints) -> Ints:
    """(topics, n, n): the documents that hold both of two top words. The counts of shards add up."""
    words = max(ids.max(initial=0), top_words.max()) + 1
    present = sparse.csr_array((np.ones(len(ids), np.bool_), ids, offsets), shape=(len(offsets) - 1, words)).tocsc()
    present.sum_duplicates()
    columns = (present[:, topic].astype(np.int64) for topic in top_words)
    return np.stack([(column.T @ column).toarray() for column in columns])


def npmi(together: Ints, documents: int) -> Floats:
    """Each topic's mean normalised pointwise mutual information over pairs of its top words (Bouma 2009).

    A pair scores -1 if its words never occur together, 0 if they are independent, and 1 if they only occur together.
    """
    if together.shape[1] < 2:
        return np.zeros(len(together))
    first, second = np.triu_indices(together.shape[1], 1)
    joint, apart = together[:, first, second] / documents, together.diagonal(axis1=1, axis2=2) / documents
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = np.log(joint / (apart[:, first] * apart[:, second])) / -np.log(joint)
    return np.asarray(np.select([joint == 0, joint == 1], [-1.0, 1.0], scores).mean(axis=1))


def distinct_share(top_words: Ints) -> float:
    """The share of all topics' top words that are not repeats."""
    return len(np.unique(top_words)) / top_words.size
