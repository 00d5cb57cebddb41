"""Where the labelled classes lie beside the corpus, which needs no classifier to tell.

If the labelled rows are like the corpus's, the corpus's mean is a mix of the classes' means. Distances between means
are estimated without bias, from pairs of distinct rows (Gretton et al. 2012).
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from softcount.arrays import Floats, Ints, Matrix
from softcount.models.rows import is_counts

MOST_ROWS = 2000  # labelled ones that a caller should give, since every pair of them is compared
FEWEST_ROWS_A_TERM = 3  # With so many, a term is in a default vocabulary whether or not a labelled row has it.
FOREIGN_ERRORS, UNLIKELY_ERRORS = 5, 4
"""Standard errors by which a distance must exceed zero. They are many because its distribution has a long tail."""


@dataclass(frozen=True)
class ClassMeans:
    products: Floats  # (classes, classes): inner products of the classes' means, seen from the corpus's mean
    variances: Floats  # (classes, classes): of each of those estimates
    wobble: float  # the squared error of the corpus's own mean
    rows: Floats  # (classes,)

    @staticmethod
    def of(labelled: Matrix, labels: Ints, classes: int, corpus: Matrix) -> "ClassMeans":
        if is_counts(corpus):
            labelled, corpus = _over_shared_terms(labelled, corpus)
        centre = np.asarray(corpus.mean(axis=0), np.float64)
        gram, along = labelled @ labelled.T, labelled @ centre
        products = (gram.toarray() if sparse.issparse(gram) else gram) - along - along[:, None] + centre @ centre
        wobble = products.diagonal().mean() / corpus.shape[0]
        np.fill_diagonal(products, 0)
        members = np.eye(classes)[labels]
        rows = members.sum(axis=0)
        pairs = np.maximum(np.outer(rows, rows) - np.diag(rows), 1)
        variances = members.T @ products**2 @ members / pairs**2
        return ClassMeans(members.T @ products @ members / pairs, variances, float(wobble), rows)

    def could_mix_as(self, mix: Floats) -> bool:
        """Whether the classes in these shares look like the corpus, as far as so few rows can tell."""
        distance, error = self._distance(mix)
        return distance <= UNLIKELY_ERRORS * error

    def are_foreign(self) -> bool:
        """Whether no mix of the classes looks like the corpus, as when they come from another domain.

        The distance to the nearest mix must be both beyond chance and large beside the classes' own spread.
        """
        if self.rows.max() < 2:
            return False
        distance, error = self._distance(self.nearest_mix())
        return bool(
            distance > max(FOREIGN_ERRORS * error, (self.products.diagonal().mean() - self.products.mean()) / 4)
        )

    def nearest_mix(self) -> Floats:
        """(classes,): the shares in which the classes look most like the corpus."""
        mix = (self.rows + 1e-9) / self.rows.sum()
        for _ in range(100):  # exponentiated gradient descent
            mix = special.softmax(np.log(mix) - self.products @ mix / (np.abs(self.products).max() + 1e-30))
        return np.asarray(mix)

    def nearness(self) -> Floats:
        """(classes,): how far the corpus leans towards each class from an even mix of them, in standard errors."""
        lean = -self.products.mean(axis=1) / (np.sqrt(2 * self.variances.mean()) + 1e-30)
        return np.asarray(lean - lean.mean())

    def _distance(self, mix: Floats) -> tuple[float, float]:
        """The squared distance from this mix of the classes' means to the corpus's, and its standard error."""
        return float(mix @ self.products @ mix - self.wobble), float(np.sqrt(2 * mix**2 @ self.variances @ mix**2))


def _over_shared_terms(labelled: Matrix, corpus: Matrix) -> tuple[Matrix, Matrix]:
    """Both as rows of unit length, without the rare terms.

    A vocabulary may keep those of the labelled rows alone, which would make them look unlike their own corpus.
    """
    both = sparse.vstack([labelled, corpus], "csr")
    both = both[:, np.bincount(both.indices, minlength=both.shape[1]) >= FEWEST_ROWS_A_TERM]
    both = sparse.diags_array(1 / (np.sqrt(both.power(2).sum(axis=1)) + 1e-30)) @ both
    return both[: labelled.shape[0]], both[labelled.shape[0] :]
