"""Builds the clustering method that a job asks for, or refuses it and names one that suits the features."""

from collections.abc import Callable
from functools import partial

from scipy import sparse

from softcount.arrays import Matrix
from softcount.errors import InputError
from softcount.methods.unsupervised.clustering import (
    MOST_CELLS,
    Agglomerative,
    Clustering,
    Refinable,
    Restarted,
    gaussians_from,
)
from softcount.models.clustering.linkage import LINKAGES
from softcount.models.clustering.multinomials import Multinomials
from softcount.models.clustering.starts import STARTS
from softcount.verbs.cluster.spec import Spec


def usual_features(job: Spec) -> str:
    return "words" if job.method in ("k-means", "naive-bayes") else "lsa"


def clustering(job: Spec, sample: Matrix, most_clusters: int) -> Clustering:
    terms, width = sparse.issparse(sample) and sample.data.min() >= 0, sample.shape[1]
    if not terms and (job.method == "naive-bayes" or job.start == "contrast"):
        raise InputError(
            "--method naive-bayes and --start contrast need counts of terms. "
            "Use --features words, or another --method or --start."
        )
    if job.method == "gaussian-mixture" and sparse.issparse(sample):
        raise InputError("A Gaussian mixture needs dense features. Use --features lsa, or --method naive-bayes.")
    if most_clusters * width ** (2 if job.covariance == "full" else 1) > MOST_CELLS:
        raise InputError(
            f"{most_clusters:,} clusters over {width:,} features pass the limit of {MOST_CELLS:,} numbers in a model. "
            "Ask for fewer clusters, a smaller --max-vocabulary or --dimensions, or --features lsa."
        )
    if job.method in LINKAGES:
        return Agglomerative(job.method, job.seed)
    name = job.start or ("contrast" if terms else "k-means++")
    start, restarts = STARTS[name], job.restarts or (2 if name == "contrast" else 6)  # Contrast starts vary less.
    firsts: dict[str, Callable[..., Refinable]] = {
        "k-means": start,
        "naive-bayes": partial(Multinomials.at_random, job.smoothing),
        "gaussian-mixture": partial(gaussians_from, start, job.covariance == "full"),
    }
    return Restarted(firsts[job.method], restarts, job.seed)
