"""The options of `grammar`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from softcount.jobs.costs import MB, Costs
from softcount.jobs.options import LearningJob, RoundOptions
from softcount.option import Amount, Count, Names, Positive, Size, option, redefault, refuse_unused

Symbols = Annotated[int, Meta(ge=1, le=64)]
USED_BY = dict.fromkeys(("unlabelled_weight", "keep", "tags", "phrases", "restarts"), ("inside-outside",))


@dataclass(frozen=True, kw_only=True)
class Spec(LearningJob):
    """Learn a probabilistic grammar from trees, raw sentences or both, and parse every row of DATA."""

    verb = "grammar"
    trainer = "softcount.verbs.grammar.task:learn"
    estimator = "softcount.verbs.grammar.estimator:Grammar"
    costs = Costs(thread=200 * MB)
    leading = ("labelled", "out", "test", "dev", "text_column", "max_length", "method")

    method: Literal["inside-outside", "supervised"] = option(
        "inside-outside",
        "`supervised` reads the grammar off the trees. `inside-outside` refines it on the raw sentences, or starts "
        "from random rules if there are no trees.",
    )
    labelled: Names = option((), "Files of trees in Penn brackets to learn from. Default: the trees in DATA.", "data")
    dev: Names = option(
        (), "Files of trees on which to choose the best round. Default: a third of the labelled trees.", "data"
    )
    test: Names = option((), "Files of trees to score the grammar on. They are never learned from.", "data")
    max_length: Annotated[int, Meta(ge=1, le=120)] = option(
        40, "Do not parse a sentence that has more words than this."
    )
    text_column: str = option("text", "The column of raw sentences, or of lists of tokens.")
    tree_column: str = option("tree", "The column of trees.")
    tokeniser: Literal["treebank", "punctuation", "whitespace"] = option(
        "treebank", "How to cut text: as the Penn `treebank` does, at all `punctuation`, or only at `whitespace`."
    )

    vertical: Annotated[int, Meta(ge=1, le=3)] = option(
        2, "Vertical Markov order: 2 adds the parent's label to each symbol."
    )
    horizontal: Annotated[int, Meta(ge=0, le=3)] = option(
        1, "Horizontal Markov order: how many earlier siblings a child depends on."
    )
    rounds: Count | None = option(None, "The most rounds to run. Default: 4 from trees, and 30 from random rules.")
    tolerance: Amount = redefault(RoundOptions, "tolerance", 1e-5)
    unlabelled_weight: Positive = option(0.2, "The weight of a raw sentence, where a tree has weight 1.")
    keep: Literal["best", "last"] = option("best", "Which round to keep: the `best` on held-out trees, or the `last`.")

    tags: Symbols = option(16, "With no trees: the number of preterminal symbols, which produce words.")
    phrases: Symbols = option(8, "With no trees: the number of phrase symbols, which produce two other symbols.")
    restarts: Size = option(3, "With no trees: random starts to try, of which the likeliest is kept.")

    def __post_init__(self) -> None:
        refuse_unused(self, USED_BY)
