"""Latent semantic analysis: the corpus's leading singular vectors, by subspace iteration (Halko et al. 2011)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from softcount.arrays import Floats, Matrix
from softcount.engine.shards import Shards
from softcount.features.featuriser import Featuriser, FittedFeatures
from softcount.features.text.terms import Terms
from softcount.models.counts import Additive

COMMONEST_TERMS = 50_000  # the rest add little, and the basis would outgrow the rest of the model
SPARE_DIMENSIONS = 20  # are found and then dropped, which makes the last of the wanted ones converge sooner
EARLY_PASSES = 3  # More make the weaker dimensions more exact.
EARLY_ROWS = 50_000  # the passes before the last only find a good start, for which a part of the corpus will do


@dataclass(frozen=True)
class Lsa:
    """Projects bags of terms onto their leading singular vectors. Rows come out centred and of unit length."""

    source: str
    basis: Floats  # (terms, dimensions) float32, the strongest first
    centre: Floats  # (dimensions,)

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.source,)

    def encode(self, table: pa.Table, matrices: Mapping[str, Matrix]) -> Matrix:
        return self.project(matrices[self.source])

    def project(self, matrix: Matrix) -> Matrix:
        points = _commonest(matrix) @ self.basis
        filled = points.any(axis=1)
        points -= self.centre
        points *= (filled / np.sqrt(np.einsum("ij,ij->i", points, points) + np.float32(1e-20)))[:, None]
        return points


@dataclass(frozen=True)
class Scatter(Additive):
    scatter: Floats  # X'X times the basis
    total: Floats  # of the rows
    rows: int


def learn_lsa(matrices: Shards[Matrix], source: str, shape: tuple[int, int], dimensions: int, seed: int) -> Lsa:
    """Fit LSA in a few passes. `shape` is the whole corpus's (rows, terms), with the commonest terms first."""
    rows, terms = shape[0], min(shape[1], COMMONEST_TERMS)
    basis = np.random.default_rng(seed).standard_normal((terms, min(terms, dimensions + SPARE_DIMENSIONS)), np.float32)
    for _ in range(EARLY_PASSES):
        basis = _orthonormal(matrices.sum("lsa", _moments, basis, max(1, rows // EARLY_ROWS)).scatter)
    moments = matrices.sum("lsa", _moments, basis, 1)
    # Nyström's approximation of X'X from its product with the basis gives one more iteration for nothing.
    root = moments.scatter @ _inverse_root(basis.T @ moments.scatter)
    basis = np.ascontiguousarray(_orthonormal(root)[:, :dimensions])
    return Lsa(source, basis, moments.total @ basis / np.float32(max(moments.rows, 1)))


def _moments(matrix: Matrix, basis: Floats, stride: int) -> Scatter:
    matrix = _commonest(matrix if stride == 1 else matrix[::stride])
    total = matrix.T @ np.ones(matrix.shape[0], np.float32)
    return Scatter(matrix.T @ (matrix @ basis), total, int(np.count_nonzero(np.diff(matrix.indptr))))


def _commonest(matrix: Matrix) -> Matrix:
    return matrix if matrix.shape[1] <= COMMONEST_TERMS else matrix[:, :COMMONEST_TERMS]


def _orthonormal(vectors: Floats) -> Floats:
    """The left singular vectors, through the small Gram matrix: several times faster than QR."""
    precise = vectors.astype(np.float64)
    return vectors @ _inverse_root(precise.T @ precise, 1e-11)


def _inverse_root(gram: Floats, floor: float = 1e-6) -> Floats:
    """Return eigenvectors / sqrt(eigenvalues), the largest first, dropping those that are only rounding error."""
    values, vectors = np.linalg.eigh(gram.astype(np.float64))
    kept = np.flatnonzero(values > floor * values.max(initial=0))[::-1]
    return np.asarray(vectors[:, kept] / np.sqrt(values[kept]), np.float32)


def lsa_features(features: Featuriser, argument: str) -> FittedFeatures:
    terms, matrices = features.cached("words")
    assert isinstance(terms, Terms)
    corpus, seen = features.corpus, matrices
    if corpus.rows < features.dimensions and "label" not in corpus.columns and len(features.labelled):
        # So few rows cannot span the space, and most of what the labelled ones say would be projected away.
        seen = Shards.here(*matrices.gather("lsa", sparse.csr_array), terms.encode(features.labelled, {}))
    shape = (corpus.rows, len(terms.vocabulary))
    lsa: Lsa = features.stage("LSA", lambda: learn_lsa(seen, "words", shape, features.dimensions, features.seed))
    return lsa, matrices.map(lsa.project)
