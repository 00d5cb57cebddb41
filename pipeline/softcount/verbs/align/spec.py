"""The options of `align`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from softcount.jobs.costs import MB, Costs
from softcount.jobs.options import LearningJob, RoundOptions
from softcount.option import Count, Names, Share, Size, option, redefault, refuse_unused

Symmetrisation = Literal["posterior", "intersection", "union", "grow-diag-final-and", "forward", "backward"]
USED_BY = {"ibm1_rounds": ("hmm", "ibm2"), "ibm2_rounds": ("hmm",)}
THRESHOLD = 0.1


@dataclass(frozen=True, kw_only=True)
class Spec(RoundOptions, LearningJob):
    """Link the words of sentence pairs that translate each other.

    DATA has `source` and `target` columns or `source ||| target` lines, or is a text file for each side.
    """

    verb = "align"
    trainer = "softcount.verbs.align.task:learn"
    estimator = "softcount.verbs.align.estimator:Aligner"
    costs = Costs(input_byte=2, thread=120 * MB)
    leading = ("out", "test", "method", "symmetrise", "source_column", "target_column", "tokeniser", "rounds")
    frugal = True  # The first round's counts are by far the largest. Unless freed, they add half to the memory.

    test: Names = option((), "Files of sentence pairs with known links, to score the model on.", "data")
    method: Literal["hmm", "ibm1", "ibm2"] = option(
        "hmm", "The alignment model. The simpler ones are trained first, to initialise it."
    )
    rounds: Count = redefault(RoundOptions, "rounds", 4)
    ibm1_rounds: Count = option(1, "Rounds of IBM 1, when it initialises another model.")
    ibm2_rounds: Count = option(2, "Rounds of IBM 2, when it initialises the HMM.")
    agreement: bool = option(True, "Train the source-to-target and target-to-source models to agree.")
    smoothing: bool = option(True, "Smooth rare words' translations by stems, spelling and leave-one-out counts.")
    symmetrise: Symmetrisation = option("posterior", "How to combine the links of the two directions.")
    threshold: Share = option(
        THRESHOLD, "With --symmetrise posterior: keep a link if the product of its two posteriors is above this."
    )
    max_length: Annotated[int, Meta(ge=1, le=1000)] = option(
        250, "Do not align a pair if either side has more tokens than this."
    )
    max_table: Size = option(4_000_000, "Keep at most this many pairs of words in the translation table.")
    source_column: str = option("source", "The column of source sentences, as text or lists of tokens.")
    target_column: str = option("target", "The column of target sentences.")
    links_column: str = option("links", "The test set's column of links: `i-j` if sure, `i?j` if possible.")
    tokeniser: Literal["whitespace", "punctuation"] = option(
        "whitespace",
        "`whitespace` cuts text only at spaces and tabs. `punctuation` cuts it into words and punctuation, and adds "
        "those tokens to the output.",
    )
    lowercase: bool = option(True, "Put the text in lower case.")

    def __post_init__(self) -> None:
        refuse_unused(self, USED_BY)
        if self.symmetrise != "posterior" and self.threshold != THRESHOLD:
            raise ValueError(f"--symmetrise {self.symmetrise} has no use for --threshold. Only `posterior` does.")
