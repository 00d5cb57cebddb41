"""The options of `cluster`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from softcount.jobs.costs import Costs
from softcount.jobs.options import FeatureOptions, RoundOptions
from softcount.option import (
    Amount,
    Count,
    Names,
    Positive,
    Size,
    option,
    redefault,
    refuse_unused,
    refuse_without,
    required,
)

MOST_CLUSTERS = 1000
USED_BY = {  # options that only some methods have a use for
    "start": ("k-means", "gaussian-mixture"),
    "covariance": ("gaussian-mixture",),
    "smoothing": ("naive-bayes",),
    **dict.fromkeys(("restarts", "rounds", "tolerance"), ("k-means", "naive-bayes", "gaussian-mixture")),
}


@dataclass(frozen=True, kw_only=True)
class Spec(RoundOptions, FeatureOptions):
    """Put the rows of a corpus in clusters, with no labels.

    On text, k-means and naive-bayes see words, and the other methods see lsa, unless --features says otherwise.
    """

    verb = "cluster"
    trainer = "softcount.verbs.cluster.task:learn"
    estimator = "softcount.verbs.cluster.estimator:Clusterer"
    costs = Costs(model_cell=55, thread_cell=10, columns_are="clusters")
    leading = ("clusters", "out", "text_column", "features", "vector_column", "method", "test", "keep_columns")

    clusters: Annotated[int, Meta(ge=1, le=MOST_CLUSTERS)] | Literal["auto"] = required(
        "How many clusters to make, up to 1,000, or `auto` to choose the number by silhouette or BIC."
    )
    fewest_clusters: Annotated[int, Meta(ge=2, le=MOST_CLUSTERS)] = option(
        2, "With --clusters auto: the smallest number to try."
    )
    most_clusters: Annotated[int, Meta(ge=2, le=MOST_CLUSTERS)] = option(
        20, "With --clusters auto: the largest number to try."
    )
    method: Literal["k-means", "naive-bayes", "gaussian-mixture", "ward", "single", "complete", "average"] = option(
        "k-means",
        "How to cluster: by `k-means`, by a mixture model (`naive-bayes`, `gaussian-mixture`), or by agglomeration "
        "with `ward`, `single`, `complete` or `average` linkage.",
    )
    start: Literal["contrast", "k-means++", "random", "ward"] | None = option(
        None,
        "How to choose the first centres. `contrast` amplifies the differences between random clusters. "
        "Default: contrast for terms, and k-means++ for other features.",
    )
    restarts: Size | None = option(
        None, "Try this many starts on a sample, and continue from the best. Default: 2 with --start contrast, else 6."
    )
    covariance: Literal["diagonal", "full"] = option(
        "diagonal", "Gaussian mixture: the form of each covariance matrix."
    )
    smoothing: Positive = option(0.1, "Naive Bayes: the count added to every term.")
    rounds: Count = redefault(RoundOptions, "rounds", 30)
    tolerance: Amount = redefault(RoundOptions, "tolerance", 1e-5)
    dimensions: Annotated[int, Meta(ge=1, le=2000)] = redefault(FeatureOptions, "dimensions", 50)

    test: Names = option((), "Files of labelled rows to score the clusters against.", "data")
    label_column: str = option("label", "The column of labels, which are never learned from.")

    def __post_init__(self) -> None:
        super().__post_init__()
        refuse_unused(self, USED_BY)
        refuse_without(self, ["fewest_clusters", "most_clusters"], "--clusters auto", self.clusters == "auto")
        if self.fewest_clusters > self.most_clusters:
            raise ValueError("--fewest-clusters is more than --most-clusters.")
