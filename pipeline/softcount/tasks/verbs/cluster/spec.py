"""The options of `cluster`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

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
from softcount.tasks.job.options import FeatureOptions, RoundOptions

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
    trainer = "softcount.tasks.verbs.cluster.task:learn"
    leading = ("clusters", "out", "text_column", "features", "vector_column", "method", "test", "keep_columns")

    clusters: Annotated[int, Meta(ge=1, le=MOST_CLUSTERS)] | Literal["auto"] = required(
        "How many clusters, up to 1,000, or `auto` to choose by silhouette or BIC."
    )
    fewest_clusters: Annotated[int, Meta(ge=2, le=MOST_CLUSTERS)] = option(2, "The fewest that `auto` tries.")
    most_clusters: Annotated[int, Meta(ge=2, le=MOST_CLUSTERS)] = option(20, "The most that `auto` tries.")
    method: Literal["k-means", "naive-bayes", "gaussian-mixture", "ward", "single", "complete", "average"] = option(
        "k-means", "k-means, a mixture learned by EM, or a linkage."
    )
    start: Literal["contrast", "k-means++", "random", "ward"] | None = option(
        None,
        "How to choose the first centres. `contrast` amplifies the differences between random clusters. "
        "Default: contrast for terms, and k-means++ for other features.",
    )
    restarts: Size | None = option(
        None, "Try this many starts on a sample, and continue from the best. Default: 2 with --start contrast, else 6."
    )
    covariance: Literal["diagonal", "full"] = option("diagonal", "The form of each Gaussian.")
    smoothing: Positive = option(0.1, "Naive Bayes: the count added to every term.")
    rounds: Count = redefault(RoundOptions, "rounds", 30)
    tolerance: Amount = redefault(RoundOptions, "tolerance", 1e-5)
    dimensions: Annotated[int, Meta(ge=1, le=2000)] = redefault(FeatureOptions, "dimensions", 50)

    test: Names = option((), "Labelled rows to score the clusters against.", "data")
    label_column: str = option("label", "The column of labels, which are never learned from.")

    def __post_init__(self) -> None:
        super().__post_init__()
        refuse_unused(self, USED_BY)
        refuse_without(self, ["fewest_clusters", "most_clusters"], "--clusters auto", self.clusters == "auto")
        if self.fewest_clusters > self.most_clusters:
            raise ValueError("--fewest-clusters is more than --most-clusters.")
