"""Multinomial Naive Bayes as a mixture, with one or more components to a class (Nigam et al. 2000)."""

from dataclasses import dataclass, replace

import numpy as np

from softcount.arrays import Floats, Ints, Matrix
from softcount.models.classification.learner import IMPOSSIBLE
from softcount.models.counts import Additive, RowCounts, own_terms
from softcount.models.kernel import kernel, light_kernel
from softcount.models.probability import log_softmax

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
        return _joint(matrix.data, matrix.indices, matrix.indptr, self.log_terms, self.log_prior)

    def scores(self, matrix: Matrix) -> Floats:
        """(rows, classes): log P(row, class)."""
        joint = self.joint(matrix)
        if self.components == 1:
            return joint
        return np.logaddexp.reduceat(joint, np.arange(0, joint.shape[1], self.components), axis=1)

    def expect(self, matrix: Matrix) -> SoftCounts:
        """The E-step. An empty row counts for nothing."""
        terms, slots = own_terms(matrix.indices, matrix.shape[1])
        counts, rows = np.zeros((len(terms), len(self.log_prior))), np.zeros(len(self.log_prior))
        expect = _expect_two if len(rows) == 2 else _expect
        total = expect(
            matrix.data, matrix.indices, matrix.indptr, slots, self.log_terms, self.log_prior, self.hard, counts, rows
        )
        return SoftCounts(RowCounts(terms, counts), rows, total)

    def expect_labelled(self, matrix: Matrix, targets: Floats) -> SoftCounts:
        """The E-step for rows whose class is known, so that only the component is hidden."""
        joint = self.joint(matrix).reshape(-1, self.components)
        shares = np.eye(self.components)[joint.argmax(axis=1)] if self.hard else np.exp(log_softmax(joint))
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
        terms, slots = own_terms(matrix.indices, matrix.shape[1])
        own = type(matrix)((matrix.data, slots[matrix.indices], matrix.indptr), (matrix.shape[0], len(terms)))
        return SoftCounts(RowCounts(terms, np.ascontiguousarray(own.T @ targets, np.float64)), targets.sum(axis=0))

    def count_at_random(self, matrix: Matrix, classes: int, random: np.random.Generator) -> SoftCounts:
        """Counts from random posteriors, with their differences amplified.

        Random classes are all but equal, which is a fixed point that EM leaves slowly or not at all. A few rounds in
        which every class's scores are stretched to one spread draw them apart along what the rows really differ in.
        """
        shares = random.dirichlet(np.ones(classes), matrix.shape[0])
        for _ in range(AMPLIFYING_ROUNDS):
            scores = self.fit(matrix, shares).scores(matrix)
            scores -= scores.mean(axis=1, keepdims=True)
            shares = np.exp(log_softmax((scores - scores.mean(axis=0)) / (scores.std(axis=0) + 1e-12)))
        return self.count(matrix, shares)

    def estimate(self, counts: SoftCounts, width: int) -> Mixture:
        terms = counts.terms.dense(width) + self.smoothing
        terms /= np.ones(width) @ terms
        shares = counts.rows / (counts.rows.sum() or 1)
        return Mixture(np.log(terms, out=terms), np.log(np.maximum(shares, np.exp(IMPOSSIBLE))))

    def log_prior(self, model: Mixture) -> float:
        """Of the Dirichlet prior that the smoothing stands for, up to a constant."""
        return self.smoothing * float(model.log_terms.sum())


@light_kernel
def _joint(values: Floats, terms: Ints, starts: Ints, log_terms: Floats, log_prior: Floats) -> Floats:
    """Two terms at a time, which halves the writes. SciPy's product would also copy the values to double precision."""
    size, joint = np.uint64(len(log_prior)), np.empty((len(starts) - 1, len(log_prior)))
    for row in range(len(joint)):
        for c in range(size):
            joint[row, c] = log_prior[c]
        for at in range(starts[row], starts[row + 1], 2):
            first, second = np.uint64(at), np.uint64(min(at + 1, starts[row + 1] - 1))
            one, other = np.uint32(terms[first]), np.uint32(terms[second])
            value, further = values[first], values[second] * np.float32(second != first)
            for c in range(size):
                joint[row, c] += value * log_terms[one, c] + further * log_terms[other, c]
    return joint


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
    """The same for two components, where entering so short a loop costs more than its body."""
    log_likelihood = 0.0
    for row in range(len(starts) - 1):
        start, stop = np.uint64(starts[row]), np.uint64(starts[row + 1])
        if start == stop:
            continue
        first, second = log_prior[0], log_prior[1]
        for at in range(start, stop):
            first += values[at] * log_terms[np.uint32(terms[at]), 0]
            second += values[at] * log_terms[np.uint32(terms[at]), 1]
        odds = 0.0 if hard else np.exp(-abs(first - second))
        log_likelihood += max(first, second) + np.log(1 + odds)
        likelier = 1 / (1 + odds)
        first, second = (likelier, odds * likelier) if first >= second else (odds * likelier, likelier)
        rows[0] += first
        rows[1] += second
        for at in range(start, stop):
            slot = np.uint32(slots[np.uint32(terms[at])])
            counts[slot, 0] += values[at] * first
            counts[slot, 1] += values[at] * second
    return log_likelihood
