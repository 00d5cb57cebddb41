"""How one set of rows differs from another in its words. Matrices are (rows, terms); only presence counts."""

from dataclasses import dataclass

import numpy as np

from softcount.arrays import Floats, Ints, Matrix

RANDOM_SAMPLES = 19  # so that a truly random set exceeds them all one time in twenty


@dataclass(frozen=True)
class SampleBias:
    divergence: float  # KL(labelled words || unlabelled words), in bits
    random: Floats  # the same for random samples of the unlabelled rows, of the same size
    terms: Ints  # those most over-represented in the labelled rows come first


def sample_bias(labelled: Matrix, unlabelled: Matrix, seed: int) -> SampleBias:
    """Measure how far the labelled rows' words are from the unlabelled rows', beside random samples of that size.

    Each sample is removed from the rows that it is compared with, since the labelled rows may not be among them.
    """
    size, total = labelled.shape[0], presence(unlabelled)
    random = np.random.default_rng(seed)
    samples = [presence(unlabelled[random.choice(unlabelled.shape[0], size, False)]) for _ in range(RANDOM_SAMPLES)]
    ours = presence(labelled)
    shares = _divergences(ours, total - samples[0])
    excess = np.flatnonzero((shares > 0) & (ours > 1))
    ranked = excess[np.argsort(-shares[excess], kind="stable")]
    return SampleBias(float(shares.sum()), np.array([_divergences(one, total - one).sum() for one in samples]), ranked)


def telling_terms(matrix: Matrix, labels: Ints, classes: int, count: int) -> list[Ints]:
    """For each class, the terms that add most to the divergence of its words from the other classes'."""
    total = presence(matrix)
    found: list[Ints] = []
    for label in range(classes):
        own = presence(matrix[labels == label])
        shares = _divergences(own, total - own)
        best = np.flatnonzero(shares > 0)
        found.append(best[np.argsort(-shares[best], kind="stable")[:count]])
    return found


def presence(matrix: Matrix) -> Ints:
    """Count the rows in which each term occurs."""
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def _divergences(counts: Ints, reference: Ints) -> Floats:
    """Each term's part of the KL divergence. The reference is smoothed, since it may lack a term."""
    shares, used = np.zeros(len(counts)), np.flatnonzero(counts)
    ours, theirs = counts[used] / counts.sum(), (reference[used] + 0.5) / (reference.sum() + 0.5 * len(reference))
    shares[used] = ours * np.log2(ours / theirs)
    return shares
