"""Multinomial Naive Bayes as a mixture, with one or more components to a class (Nigam et al. 2000)."""

from dataclasses import dataclass, replace

import numpy as np

from softcount.arrays import Floats, Ints, Matrix
from softcount.models.classification.learner import IMPOSSIBLE
from softcount.models.counts import Additive, RowCounts, own_terms
from softcount.models.kernel import kernel
from softcount.models.probability import log_softmax, softmax
from softcount.models.sparse_rows import product, transposed_product

AMPLIFYING_ROUNDS = 15


@dataclass(frozen=True)
class SoftCounts(Additive):
    terms: RowCounts  # (terms, components)
    rows: Floats  # (components,)
    log_likelihood: float = 0.0

    def scaled(self, weight: float) -> "SoftCounts":
        terms = RowCounts(self.terms.rows, weight * self.terms.values)
        return SoftCounts(terms, weight * self.rows, weight * self.log_likelihood)


@dataclass(frozen=True)
class Mixture:
    """A class's components are neighbours: component `c` belongs to class `c // components`."""

    log_terms: Floats  # (terms, all components): log P(term | component)
    log_prior: Floats  # (all components,)
    components: int = 1
    hard: bool = False  # whether the E-step counts only each row's best component

    def joint(self, matrix: Matrix) -> Floats:
        """(rows, all components): log P(row, component)."""
        return product(matrix, self.log_terms) + self.log_prior

    def scores(self, matrix: Matrix) -> Floats:
        """(rows, classes): log P(row, class)."""
        joint = self.joint(matrix)
        if self.components == 1:
            return joint
        return np.logaddexp.reduceat(joint, np.arange(0, joint.shape[1], self.components), axis=1)

    def expect(self, matrix: Matrix) -> SoftCounts:
        """The E-step. An empty row counts for nothing."""
        if len(self.log_prior) == 2 and not self.hard:
            return self._expect_two(matrix)
        terms, slots = own_terms(matrix.indices, matrix.shape[1])
        counts, rows = np.zeros((len(terms), len(self.log_prior))), np.zeros(len(self.log_prior))
        total = _expect(
            matrix.data, matrix.indices, matrix.indptr, slots, self.log_terms, self.log_prior, self.hard, counts, rows
        )
        return SoftCounts(RowCounts(terms, counts), rows, total)

    def _expect_two(self, matrix: Matrix) -> SoftCounts:
        """Two components need only the log-odds of the second, and the first one's scores follow from the counts."""
        first, second = self.log_terms.astype(np.float64, copy=False).T
        counts, rows, prior_odds = np.zeros(self.log_terms.shape), np.zeros(2), self.log_prior[1] - self.log_prior[0]
        beyond_first = _expect_two(matrix.data, matrix.indices, matrix.indptr, second - first, prior_odds, counts, rows)
        uses = counts[:, 0] + counts[:, 1]
        terms, of_first = np.flatnonzero(uses > 0), uses @ first + rows.sum() * self.log_prior[0]
        return SoftCounts(RowCounts(terms, counts.take(terms, axis=0)), rows, float(of_first + beyond_first))

    def expect_labelled(self, matrix: Matrix, targets: Floats) -> SoftCounts:
        """The E-step for rows whose class is known, so that only the component is hidden."""
        joint = self.joint(matrix).reshape(-1, self.components)
        shares = np.eye(self.components)[joint.argmax(axis=1)] if self.hard else softmax(joint)
        likelihoods = joint.max(axis=1) if self.hard else np.logaddexp.reduce(joint, axis=1)
        counts = NaiveBayes.count(matrix, (shares * targets.reshape(-1, 1)).reshape(-1, len(self.log_prior)))
        return replace(counts, log_likelihood=float(targets.ravel() @ likelihoods))

    def split(self, components: int, random: np.random.Generator) -> "Mixture":
        """Each class as several components, which differ just enough for EM to draw them apart."""
        noisy = np.repeat(self.log_terms, components, axis=1)
        noisy += random.normal(0, 0.3, noisy.shape)
        log_prior = np.repeat(self.log_prior, components) - np.log(components)
        return Mixture(np.ascontiguousarray(log_softmax(noisy.T).T), log_prior, components, self.hard)

    def shifted(self, bias: Floats) -> "Mixture":
        """With `bias` (classes,) added to the scores."""
        return replace(self, log_prior=log_softmax((self.log_prior + np.repeat(bias, self.components))[None])[0])


@dataclass(frozen=True)
class NaiveBayes:
    """The M-step, which on labelled rows alone is the ordinary learner."""

    smoothing: float = 0.03

    def fit(self, matrix: Matrix, targets: Floats) -> Mixture:
        return self.estimate(self.count(matrix, targets), matrix.shape[1])

    @staticmethod
    def count(matrix: Matrix, targets: Floats) -> SoftCounts:
        terms: Ints
        if matrix.shape[1] * targets.shape[1] <= matrix.nnz:  # Then a row for every term costs less than finding them.
            counts = transposed_product(matrix, targets)
            terms = np.flatnonzero(np.abs(counts) @ np.ones(targets.shape[1]))
            counts = counts.take(terms, axis=0)
        else:
            terms, slots = own_terms(matrix.indices, matrix.shape[1])
            own = type(matrix)((matrix.data, slots.take(matrix.indices), matrix.indptr), (matrix.shape[0], len(terms)))
            counts = transposed_product(own, targets)
        return SoftCounts(RowCounts(terms, np.ascontiguousarray(counts, np.float64)), np.ones(len(targets)) @ targets)

    def count_at_random(self, matrix: Matrix, classes: int, random: np.random.Generator) -> SoftCounts:
        """Counts from random posteriors, with their differences amplified.

        Random classes are all but equal, which is a fixed point that EM leaves slowly or not at all. A few rounds in
        which every class's scores are stretched to one spread draw them apart along what the rows really differ in.
        """
        shares: Floats = random.dirichlet(np.ones(classes), matrix.shape[0])
        for _ in range(AMPLIFYING_ROUNDS):
            scores = self.fit(matrix, shares).scores(matrix)
            scores -= scores.mean(axis=1, keepdims=True)
            shares = softmax((scores - scores.mean(axis=0)) / (scores.std(axis=0) + 1e-12))
        return self.count(matrix, shares)

    def estimate(self, counts: SoftCounts, width: int) -> Mixture:
        terms = counts.terms.dense(width) + self.smoothing
        terms /= np.ones(width) @ terms
        shares = counts.rows / (counts.rows.sum() or 1)
        return Mixture(np.log(terms, out=terms), np.log(np.maximum(shares, np.exp(IMPOSSIBLE))))

    def log_prior(self, model: Mixture) -> float:
        """Of the Dirichlet prior that the smoothing stands for, up to a constant."""
        return self.smoothing * float(model.log_terms.sum())


@kernel
def _expect(
    values: Floats,
    terms: Ints,
    starts: Ints,
    slots: Ints,
    log_terms: Floats,
    log_prior: Floats,
    hard: bool,
    counts: Floats,
    rows: Floats,
) -> float:
    """Add each row's posterior to `rows` and, for each of its terms, to `counts`. Returns the log-likelihood."""
    size, log_likelihood = len(log_prior), 0.0
    posterior = np.empty(size)
    for row in range(len(starts) - 1):
        if starts[row] == starts[row + 1]:
            continue
        for c in range(size):
            posterior[c] = log_prior[c]
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            term, value = np.uint32(terms[at]), values[at]
            for c in range(size):
                posterior[c] += value * log_terms[term, c]
        best = 0
        for c in range(size):
            best = c if posterior[c] > posterior[best] else best
        top, total = posterior[best], 0.0
        for c in range(size):
            posterior[c] = 1.0 if c == best else 0.0 if hard else np.exp(posterior[c] - top)
            total += posterior[c]
        log_likelihood += top + np.log(total)
        for c in range(size):
            posterior[c] /= total
            rows[c] += posterior[c]
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            slot, value = np.uint32(slots[np.uint32(terms[at])]), values[at]
            for c in range(size):
                counts[slot, c] += value * posterior[c]
    return log_likelihood


@kernel
def _expect_two(
    values: Floats, terms: Ints, starts: Ints, term_odds: Floats, prior_odds: float, counts: Floats, rows: Floats
) -> float:
    """Add to `counts` and `rows` likewise. Returns the log-likelihood less that of the first component alone.

    Scoring, exponentiating and counting have a loop each, so that no row waits for the step before.
    """
    shares = np.empty((len(starts) - 1, 2))
    for row in range(len(shares)):
        log_odds = prior_odds
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            log_odds += values[at] * term_odds[np.uint32(terms[at])]
        shares[row, 0] = log_odds

    gain, factors = 0.0, 1.0
    for row in range(len(shares)):
        if starts[row] < starts[row + 1]:
            log_odds = shares[row, 0]
            odds, likelier = np.exp(-abs(log_odds)), int(log_odds > 0)
            shares[row, likelier], shares[row, 1 - likelier] = 1 / (1 + odds), odds / (1 + odds)
            gain, factors = gain + likelier * log_odds, factors * (1 + odds)
            if factors > 1e300:  # One logarithm serves a thousand rows.
                gain, factors = gain + np.log(factors), 1.0

    cells, first_rows, second_rows = counts.ravel(), 0.0, 0.0
    for row in range(len(shares)):
        if starts[row] < starts[row + 1]:
            first, second = shares[row, 0], shares[row, 1]
            first_rows, second_rows = first_rows + first, second_rows + second
            for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                value, cell = values[at], 2 * np.uint32(terms[at])
                cells[cell], cells[cell + 1] = cells[cell] + value * first, cells[cell + 1] + value * second
    rows[0], rows[1] = rows[0] + first_rows, rows[1] + second_rows
    return float(gain + np.log(factors))
