"""Stop words for any language, found from the corpus itself."""

import numpy as np
from scipy import sparse
from scipy.special import rel_entr

from softcount.arrays import Bools, Floats, Ints
from softcount.models.sequences import Sequences

CANDIDATES = 1000  # the commonest words
COMMONEST = 150
LEAST_VOCABULARY = 500  # with fewer words there is no typical one to compare with
RUNNING_TEXT = 0.17  # of the tokens: where plain stop words are this common, nobody has taken them out yet
PLAIN, DOUBTFUL, MEASURABLE = 0.3, 0.6, 0.6  # bars, as shares of the median candidate's figure


def background_words(documents: Sequences, slight: Bools, listed: Bools) -> Bools:
    """Mark the common words that tell little about the rest of a document.

    A vocabulary that has been cleaned already loses only the plain cases. Running text also loses the doubtful ones,
    and the `slight` words, such as numbers. Pronouns tell much, yet make poor top words: they are among the `listed`
    stop words of the text's language or, if there are none, among its very commonest.
    """
    counts, background = np.bincount(documents.ids, minlength=len(slight)), np.zeros_like(slight)
    if np.count_nonzero(counts) < LEAST_VOCABULARY:
        return background
    common = np.argsort(-counts, kind="stable")[: min(CANDIDATES, np.count_nonzero(counts))]
    # By chance alone a rarer word seems to tell more. Dealing the tokens out afresh shows by how much.
    dealt = Sequences(np.random.default_rng(0).permutation(documents.ids), documents.offsets)
    seeming, chance = (_divergences(rows, common, len(slight)) for rows in (documents, dealt))
    tells, measurable = seeming - chance, seeming < MEASURABLE * np.median(seeming)
    background[common] = measurable & (tells < PLAIN * np.median(tells))
    if counts[background].sum() < RUNNING_TEXT * counts.sum():
        return background
    commonest = (np.arange(len(common)) < COMMONEST) & ~listed.any()
    background[common] = measurable & (commonest | (tells < DOUBTFUL * np.median(tells)))
    return background if (wider := background | slight | listed).all() else wider


def _divergences(documents: Sequences, words: Ints, vocabulary: int) -> Floats:
    """For each word, the KL divergence of the words that share its documents from those of all documents."""
    shape = len(documents), vocabulary
    present = sparse.csr_array((np.ones(len(documents.ids), np.bool_), documents.ids, documents.offsets), shape).tocsc()
    present.sum_duplicates()
    present = present[:, words].astype(np.float64)
    company = (present.T @ (present / np.maximum(present.sum(axis=1) - 1, 1)[:, None])).toarray()
    others = 1 - np.eye(len(words))
    company = (company + 1e-9) * others  # a word that is always alone still has a distribution
    anywhere = company.sum(axis=0) * others
    own, usual = (table / table.sum(axis=1, keepdims=True) for table in (company, anywhere))
    return np.asarray(rel_entr(own, usual).sum(axis=1))
