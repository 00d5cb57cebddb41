"""The options of `topics`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from softcount.jobs.costs import Costs
from softcount.jobs.options import LearningJob, RoundOptions, TermOptions, TokenOptions
from softcount.option import Amount, Count, Share, Size, option, redefault, refuse_unused, required


@dataclass(frozen=True, kw_only=True)
class Spec(LearningJob, RoundOptions, TokenOptions):
    """Find the topics of a corpus (LDA), and each row's mixture of them."""

    verb = "topics"
    trainer = "softcount.verbs.topics.task:learn"
    estimator = "softcount.verbs.topics.estimator:TopicModel"
    costs = Costs(input_byte=2, model_cell=24, thread_cell=8, columns_are="topics")
    leading = ("topics", "out", "text_column", "stop_words", "ngrams", "top_words", "keep_columns")

    topics: Annotated[int, Meta(ge=1, le=1000)] = required("How many topics to find, up to 1,000.")
    method: Literal["gibbs", "variational"] = option(
        "gibbs", "`gibbs` is collapsed Gibbs sampling, and `variational` is variational EM."
    )
    sweeps: Size = option(
        15, "Gibbs: how many sweeps each shard makes in a round, before the shards exchange their counts."
    )
    restarts: Annotated[int, Meta(ge=1, le=20)] = option(
        2, "Run this many chains on a sample, and continue from the most coherent topics among them."
    )
    rounds: Count = redefault(RoundOptions, "rounds", 20)
    tolerance: Amount = redefault(RoundOptions, "tolerance", 0.0)
    held_out: Annotated[float, Meta(ge=0, le=0.5)] = option(
        0.02,
        "The share of rows to hold out for measuring perplexity. They are not learned from, but still get their "
        "topics.",
    )
    top_words: Annotated[int, Meta(ge=1, le=1000)] = option(10, "How many words topics.json lists for each topic.")

    find_stop_words: bool = option(True, "Drop numbers, and the function words of the corpus's languages.")
    stop_words: str | None = redefault(TermOptions, "stop_words", None)
    ngrams: Annotated[int, Meta(ge=1, le=5)] = redefault(TermOptions, "ngrams", 1)
    max_vocabulary: Annotated[int, Meta(ge=1, le=1_000_000)] = redefault(TermOptions, "max_vocabulary", 100_000)
    min_rows: Size = option(3, "Drop terms that are in fewer rows than this.")
    max_share: Share = redefault(TermOptions, "max_share", 1.0)

    def __post_init__(self) -> None:
        refuse_unused(self, {"sweeps": ("gibbs",)})
