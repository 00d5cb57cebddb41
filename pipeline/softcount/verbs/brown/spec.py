"""The options of `brown`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from softcount.jobs.costs import Costs
from softcount.jobs.options import LearningJob, RoundOptions, TokeniserName, TokenOptions
from softcount.option import Amount, Count, Size, option, redefault, required


@dataclass(frozen=True, kw_only=True)
class Spec(LearningJob, RoundOptions, TokenOptions):
    """Cluster words by their neighbours, into a binary tree (Brown clusters)."""

    verb = "brown"
    trainer = "softcount.verbs.brown.task:learn"
    estimator = "softcount.verbs.brown.estimator:BrownClusters"
    costs = Costs(input_byte=2.5, pair_of_columns=100, columns_are="clusters")
    leading = ("clusters", "out", "text_column", "tokeniser", "lowercase", "min_count")

    clusters: Annotated[int, Meta(ge=2, le=5000)] = required("How many clusters to make, up to 5,000.")
    method: Literal["exchange", "merge"] = option(
        "exchange",
        "`exchange` moves words between clusters. `merge` joins clusters greedily as wcluster does, which is far "
        "slower.",
    )
    max_vocabulary: Annotated[int, Meta(ge=2, le=4_000_000)] = option(1 << 18, "Cluster at most this many words.")
    min_count: Size = option(1, "Leave out words that occur fewer times than this.")
    tokeniser: TokeniserName = redefault(TokenOptions, "tokeniser", "punctuation")
    rounds: Count = redefault(RoundOptions, "rounds", 30)
    tolerance: Amount = redefault(RoundOptions, "tolerance", 5e-4)
