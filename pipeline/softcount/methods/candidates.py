"""The methods that `auto` tries, from the safest to the boldest, for whatever features there are."""

import numpy as np

from softcount.methods.problem import Problem, Student, Supervised
from softcount.methods.relay import Apprentice, Relay
from softcount.methods.weighing import Candidate
from softcount.models.centroids import Centroids, Discriminant
from softcount.models.linear import Logistic
from softcount.models.naive_bayes import NaiveBayes
from softcount.models.rows import Rows, View, is_counts

LSA, TABLE = "lsa", "table"
LEADING = (16, 50)  # widths of the strongest LSA dimensions, on which a few labels go furthest
SHRINKAGE = 0.1


def candidates(baseline: Student, problem: Problem, smoothing: float) -> list[Candidate]:
    """Naive Bayes sees the terms, and ridge regression each set of dense features.

    Self-training with ridge keeps close to what the labels say, since it gives no direction more weight for being
    prominent in the corpus. Naive Bayes and centroids make for the corpus's clusters, be they the classes or not.
    The classes of a table are seldom its clusters, so there the others must make a far stronger case.
    """
    rows = Rows.joined([problem.sample, problem.labelled.rows])
    names = list(rows.matrices)
    terms = View(tuple(name for name in names if is_counts(rows.matrices[name])))
    dense = [View((name,)) for name in names if name not in terms.names]
    starters = (baseline, *(Student(Logistic(2), view) for view in _further_views(rows, dense, baseline.view)))
    ridges = tuple(Apprentice(Student(Discriminant.of(view.of(rows), SHRINKAGE), view)) for view in dense)

    def bayes(weight: float) -> tuple[Apprentice, ...]:
        """A smaller weight gives the labelled rows more say, and leaves the smoothing as strong beside the corpus."""
        return (Apprentice(Student(NaiveBayes(4 * weight * smoothing), terms), weight),) if terms.names else ()

    found = [
        Candidate("supervised", Supervised(baseline), prior=5.0 if names == [TABLE] else 0.1, claim=0.6),
        Candidate("one step", Relay(starters, None, bayes(0.05) or ridges), prior=0.2, claim=0.9),
    ]
    for view, ridge, kind in zip(dense, ridges, _kinds(dense), strict=True):
        found += [Candidate(f"ridge on {kind}", Relay(starters, ridge, bayes(0.25) or (ridge,)), prior=0.35, claim=1.4)]
        if kind != LSA:
            means = Apprentice(Student(Centroids(view.of(rows).mean(axis=0, dtype=np.float64)), view))
            found += [Candidate(f"k-means on {kind}", Relay(starters, means, (ridge, *bayes(0.25))), 0.35, 2.5)]
    for leader in bayes(0.25):
        found += [Candidate("em", Relay(starters, leader, ridges), prior=0.35, claim=3.0)]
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
