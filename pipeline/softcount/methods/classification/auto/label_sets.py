"""The same blend for rows that have any number of labels: its candidates, its folds and its calibration."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
from scipy import sparse

from softcount.arrays import Floats, Matrix
from softcount.features.encoder import Encoder
from softcount.features.kinds import is_encoder
from softcount.methods.classification.auto.blend import Blend
from softcount.methods.classification.auto.candidates import (
    DENSE_SHRINKAGE,
    Candidates,
    Fixed,
    FromCorpus,
    FromLabels,
    from_totals,
    name_directions,
)
from softcount.methods.classification.auto.links import Sigmoid
from softcount.methods.classification.auto.stacking import stack
from softcount.methods.classification.baseline import PRIOR_VARIANCE, name_words, ridge_on_terms, terms_among
from softcount.methods.classification.cross_validation import HeldOut, Split
from softcount.methods.classification.problem import Problem
from softcount.methods.rounds import Loop, Outcome
from softcount.models.classification.centroids import Discriminant, Totals
from softcount.models.classification.kernel_ridge import KernelRidge
from softcount.models.classification.linear import Linear, Ridge
from softcount.models.classification.row_scorers import ViewScorer
from softcount.models.multi_label.scorer import LabelScorer, RivalCalibration, rivals
from softcount.models.multi_label.thresholds import best_thresholds
from softcount.models.probability import sigmoid
from softcount.models.rows import Examples, View

MOST_ROUNDS = 2  # The second already changes little.
DENSE_VARIANCE = 2.0  # of a typical row's score, from dense features. More fits the labels' noise too
KEPT_PRIOR = 0.4  # of the baseline's, in reweighted ridge. Less leans harder on the terms that the corpus points to
FEWEST_FOLDS = 4  # of two rows each, where there are too few for more. Fewer rows than that can calibrate nothing
SUREST = 1e-4  # A teacher's differences beyond this probability are not worth fitting.


@dataclass(frozen=True, kw_only=True)
class LabelSets(Outcome[LabelScorer]):
    weights: dict[str, float]  # by the candidates' names
    thresholds: Floats  # (labels,): the probability from which each is given
    held_out: Floats  # (held-out rows, labels) probabilities, fold after fold


def fit_label_sets(candidates: Candidates, problem: Problem, splits: Sequence[Split], loop: Loop) -> LabelSets:
    """The targets of the labelled rows, and of the `splits`, are `with_rest`."""
    link = Sigmoid(label_rates(problem.labelled))
    blend = Blend(candidates, link)
    loop = replace(loop, rounds=min(loop.rounds, MOST_ROUNDS) if candidates.self_trained else 0)
    trial = blend.trial(problem, splits, loop) if splits else None
    blended = blend.train(problem, trial.weights if trial else blend.untested_weights, loop)

    first, *others = (part for part in blended.model.scorers if isinstance(part, ViewScorer))
    if trial:
        evidence = np.concatenate([split.held_out.sample_weights for split in splits])
        calibration = _calibration(trial.blend.weighed(evidence) if evidence.any() else trial.blend, link)
    else:
        calibration = RivalCalibration(bias=link.bias_at_rate(blended.model.scores(problem.sample)))
    model = LabelScorer((replace(first, bias=blended.model.bias), *others), calibration)
    return LabelSets(
        model=model,
        history=blended.history,
        stop_reason=blended.stop_reason if candidates.self_trained else "labelled rows only",
        weights=blended.weights,
        thresholds=best_thresholds(model.probabilities(problem.sample)),
        held_out=sigmoid(calibration.log_odds(trial.blend.scores)) if trial else np.zeros((0, link.classes)),
    )


def _calibration(held_out: HeldOut, link: Sigmoid) -> RivalCalibration:
    """Where most rows have one label, it is likelier if no other fits. So a score is stacked with its rival's."""
    signs = np.array([held_out.scores, -rivals(held_out.scores)])
    centres = signs.mean(axis=(1, 2))
    weights, (bias,) = stack(signs - centres[:, None, None], held_out.targets, np.array([4, 1]), link)
    return RivalCalibration(own=float(weights[0]), rival=-float(weights[1]), bias=float(bias - weights @ centres))


def label_rates(labelled: Examples) -> Floats:
    """(labels,): the share of the rows that have each, smoothed so that none is 0 or 1.

    Rows that `suggest` picked are left out, unless there are no others.
    """
    targets, evidence = labelled.counted_once().targets, labelled.sample_weights
    if evidence.any():
        targets = targets * evidence[:, None].astype(targets.dtype)
    return np.asarray((targets[:, :-1].sum(axis=0) + 0.5) / (targets.sum() + 1))


def label_set_folds(labelled: Examples, count: int, seed: int) -> list[Split]:
    """Rows of one group, which repeat each other, share a fold, and only the first of them is held out.

    Groups are dealt in the order of their rarest label, so that each fold gets its share of the rare ones.
    """
    _, first_rows, group_of = np.unique(labelled.group_numbers, return_index=True, return_inverse=True)
    count = min(count, max(len(first_rows) // 2, FEWEST_FOLDS))
    if count < 2 or len(first_rows) < 2 * count:
        return []
    by_rarity = np.argsort(label_rates(labelled), kind="stable")
    rarest = labelled.targets[first_rows][:, by_rarity].argmax(axis=1)
    dealt = np.empty(len(first_rows), np.int64)
    dealt[np.lexsort((np.random.default_rng(seed).random(len(dealt)), rarest))] = np.arange(len(dealt)) % count
    folds, is_first = dealt[group_of], np.isin(np.arange(len(labelled)), first_rows)
    return [Split(labelled.take(folds != fold), labelled.take((folds == fold) & is_first)) for fold in range(count)]


def label_set_candidates(named: View, encoder: Encoder, problem: Problem, classes: Sequence[str]) -> Candidates:
    """Naive Bayes and centroids are not among them, since they give a label to the whole topic that surrounds it."""
    sample, found = problem.sample, Candidates()
    terms, others = terms_among(encoder, named, sample)
    if terms.names:
        ridge = replace(ridge_on_terms(terms, encoder, problem.labelled, [*classes, ""]), balance=0)
        names = () if ridge.names is None else (FromLabels("names", terms, _names_as_terms(ridge), 0.4),)
        found += Candidates((FromLabels("ridge", terms, ridge, 1), *names), (reweighted_ridge(terms, ridge),))
    for name in others:
        view, points = View((name,)), sample.matrices[name]
        if sparse.issparse(points):  # a table with categories
            variance = PRIOR_VARIANCE * points.shape[0] / max(points.power(2).sum(), 1e-9)
            ridge = KernelRidge(np.full(points.shape[1], variance, np.float32), balance=0)
            found += Candidates((FromLabels(f"ridge on {name}", view, ridge, 1),))
            continue
        dense = Ridge(DENSE_VARIANCE / (points.var(axis=0).sum() + 1e-12))
        discriminant = partial(from_totals, Discriminant.of(points, DENSE_SHRINKAGE))
        found += Candidates(
            (FromLabels(f"ridge on {name}", view, dense, 1),),
            (FromCorpus(f"discriminant on {name}", view, discriminant, 0.3),),
        )
        if is_encoder(name):
            texts = pa.table({"text": pa.array(map(name_words, classes), pa.large_string())})
            slopes = name_directions(encoder.steps[name].encode(texts, {})).T
            nearness = Fixed(Linear(slopes, -points.mean(axis=0) @ slopes))
            found += Candidates((FromLabels(f"names on {name}", view, nearness, 0.4),))
    return found


def student_candidates(view: View, encoder: Encoder, taught: Examples, classes: Sequence[str]) -> Candidates:
    """A student has only terms, and its targets are a teacher's probabilities."""
    ridge = replace(ridge_on_terms(view, encoder, taught, [*classes, ""]), balance=0)
    on_log_odds = FromLabels("ridge on the teacher's log-odds", view, LogOddsRidge(replace(ridge, names=None)), 1)
    return Candidates((on_log_odds,), (reweighted_ridge(view, ridge),))


@dataclass(frozen=True)
class LogOddsRidge:
    """A teacher's log-odds also show which labels a row nearly has (Ba and Caruana 2014)."""

    ridge: KernelRidge

    def fit(self, matrix: Matrix, targets: Floats) -> Linear:
        weights = targets.sum(axis=1)
        probabilities = np.clip(targets[:, :-1] / weights[:, None], SUREST, 1 - SUREST)
        log_odds = np.log(probabilities / (1 - probabilities))
        means = log_odds.mean(axis=0)
        model = self.ridge.regress(matrix, log_odds - means, weights, np.eye(len(means)))
        return Linear(model.weights, model.bias + means)


def _names_as_terms(ridge: KernelRidge) -> Fixed:
    """How much of each label's name a row has, in its words or their spelling."""
    assert ridge.names is not None
    names = ridge.names[:-1]  # Without the rest's column, all folds can share the one array.
    weights = ridge.covariance_times(names.T.toarray(order="C"))
    weights /= np.sqrt(np.einsum("ii->i", names @ weights)) + np.float32(1e-9)
    return Fixed(Linear(weights, np.zeros(weights.shape[1])))


def reweighted_ridge(view: View, ridge: KernelRidge) -> FromCorpus:
    """The labelled rows set the weights. Terms that a label's rows in the corpus have in excess may get large ones."""
    factors = tuple(factor * np.float32(np.sqrt(KEPT_PRIOR)) for factor in ridge.factors)

    def fit(totals: Totals, matrix: Matrix, targets: Floats) -> Linear:
        variances, present = _squared_excess(totals.sums), np.maximum(targets, 0)
        # They are scaled so that the score of a typical row with the label has a prior variance of 1.
        typical = np.einsum("ij,ij->j", present, matrix.power(2) @ variances) / np.maximum(present.sum(axis=0), 1)
        variances /= typical + np.float32(1e-3) * variances.max(axis=0) + np.float32(1e-12)
        variances += np.float32(KEPT_PRIOR) * ridge.variances[:, None]
        return replace(ridge, variances=variances, factors=factors).fit(matrix, targets)

    return FromCorpus("reweighted ridge", view, fit, 1)


def _squared_excess(sums: Floats) -> Floats:
    """(terms, labels): the square of each sum's excess over chance, over its term's total. One array is made."""
    overall = sums.sum(axis=1, keepdims=True)
    excess = overall * (-sums.sum(axis=0) / (overall.sum() + np.float32(1e-9)))
    excess += sums
    np.square(np.maximum(excess, 0, out=excess), out=excess)
    excess /= overall + 1
    return np.asarray(excess)
