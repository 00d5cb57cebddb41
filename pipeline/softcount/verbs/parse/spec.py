"""The options of `parse`."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from softcount.jobs.costs import MB, Costs
from softcount.jobs.options import LEARNED, SentenceOptions
from softcount.option import Names, option, refuse_unused


@dataclass(frozen=True, kw_only=True)
class Spec(SentenceOptions):
    """Learn to parse dependencies from a few hundred trees and raw text, and parse all of the text."""

    verb = "parse"
    trainer = "softcount.verbs.parse.task:learn"
    estimator = "softcount.verbs.parse.estimator:Parser"
    costs = Costs(input_byte=2, thread=300 * MB, labelled_byte=40)
    leading = ("labelled", "out", "test", "dev", "text_column", "tag_column", "features", "conllu", "method")

    method: str = option(
        "auto",
        "`auto` learns from the raw text in whatever ways help, and `supervised` from the trees alone.",
        choices=("auto", "supervised"),
    )
    labelled: Names = option((), "Files of trees to learn from. Default: the trees of DATA.", "data")
    dev: Names = option(
        (), "Files of trees on which to make choices. Default: parts of the labelled ones are held out.", "data"
    )
    test: Names = option((), "Files of trees to score the parser on. They are never learned from.", "data")
    tag_column: str = option("tags", "The column of tags. In CoNLL-U, `tags` means UPOS and `xpos` means XPOS.")
    head_column: str = option("heads", "The column of heads, which count from 1. The root's is 0.")
    relation_column: str = option("relations", "The column of relations.")
    pool: Annotated[int, Meta(ge=1, le=10_000_000)] = option(
        300_000, "About how many raw tokens to draw for tri-training."
    )

    def __post_init__(self) -> None:
        refuse_unused(self, {"pool": ("auto",)})
        self.check_features()

    @property
    def usual_features(self) -> Names:
        return LEARNED if self.method == "auto" else ()
