"""The methods that `auto` tries, from the safest to the boldest, for whatever features there are."""

import numpy as np

from softcount.methods.classification.auto.distillation import Distillation, WeightedLearner
from softcount.methods.classification.auto.weighing import Candidate
from softcount.methods.classification.problem import Problem, Supervised, ViewLearner
from softcount.models.classification.centroids import Centroids, Discriminant
from softcount.models.classification.linear import Logistic
from softcount.models.classification.naive_bayes import NaiveBayes
from softcount.models.rows import Rows, View, is_counts

LSA, TABLE = "lsa", "table"
LEADING = (16, 50)  # widths of the strongest LSA dimensions, on which a few labels go furthest
SHRINKAGE = 0.1


def candidates(baseline: ViewLearner, problem: Problem, smoothing: float) -> list[Candidate]:
    """Naive Bayes sees the terms, and ridge regression each set of dense features.

    Self-training with ridge keeps close to what the labels say, since it gives no direction more weight for being
    prominent in the corpus. Naive Bayes and centroids make for the corpus's clusters, be they the classes or not.
    The classes of a table are seldom its clusters, so there the others must make a far stronger case.
    """
    rows = Rows.joined([problem.sample, problem.labelled.rows])
    names = list(rows.matrices)
    terms = View(tuple(name for name in names if is_counts(rows.matrices[name])))
    dense = [View((name,)) for name in names if name not in terms.names]
    initial = (baseline, *(ViewLearner(Logistic(2), view) for view in _further_views(rows, dense, baseline.view)))
    ridges = tuple(WeightedLearner(ViewLearner(Discriminant.of(view.of(rows), SHRINKAGE), view)) for view in dense)

    def bayes(weight: float) -> tuple[WeightedLearner, ...]:
        """A smaller weight gives the labelled rows more say, and leaves the smoothing as strong beside the corpus."""
        return (WeightedLearner(ViewLearner(NaiveBayes(4 * weight * smoothing), terms), weight),) if terms.names else ()

    found = [
        Candidate("supervised", Supervised(baseline), prior=5.0 if names == [TABLE] else 0.1, expected_spread=0.6),
        Candidate("one step", Distillation(initial, None, bayes(0.05) or ridges), prior=0.2, expected_spread=0.9),
    ]
    for view, ridge, kind in zip(dense, ridges, _kinds(dense), strict=True):
        found += [
            Candidate(
                f"ridge on {kind}",
                Distillation(initial, ridge, bayes(0.25) or (ridge,)),
                prior=0.35,
                expected_spread=1.4,
            )
        ]
        if kind != LSA:
            means = WeightedLearner(ViewLearner(Centroids(view.of(rows).mean(axis=0, dtype=np.float64)), view))
            found += [Candidate(f"k-means on {kind}", Distillation(initial, means, (ridge, *bayes(0.25))), 0.35, 2.5)]
    for teacher in bayes(0.25):
        found += [Candidate("em", Distillation(initial, teacher, ridges), prior=0.35, expected_spread=3.0)]
    return found


def _kinds(views: list[View]) -> list[str]:
    """Short names, such as `embedding`. They also name folders of checkpoints, so no two may be the same."""
    kinds = [view.names[0].partition(":")[0] for view in views]
    return [f"{kind} {kinds[: at + 1].count(kind)}" if kinds.count(kind) > 1 else kind for at, kind in enumerate(kinds)]


def _further_views(rows: Rows, dense: list[View], seen: View) -> list[View]:
    views = [view for view in dense if view != seen and view.names != (LSA,)]
    if LSA in rows.matrices:
        views += [View((LSA,), np.arange(min(width, rows.matrices[LSA].shape[1]))) for width in LEADING]
    return views
