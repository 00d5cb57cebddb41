"""The options of `condense`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from softcount.jobs.costs import MB, Costs
from softcount.jobs.options import LabelOptions, RoundOptions
from softcount.methods.classification.options import NeighbourOptions
from softcount.option import Share, Size, option, refuse_unused, refuse_without

USED_BY = {
    **dict.fromkeys(("teacher", "doubt", "threshold", "margin", "guide"), ("scnn",)),
    **dict.fromkeys(("pool", "keep_pseudo_labels"), ("semi-supervised-editing",)),
    **dict.fromkeys(("rounds", "tolerance"), ("scnn", "cnn")),
}


@dataclass(frozen=True, kw_only=True)
class Spec(NeighbourOptions, RoundOptions, LabelOptions):
    """Keep a few rows as prototypes, and classify every row of the corpus by its nearest ones."""

    verb = "condense"
    trainer = "softcount.verbs.condense.task:learn"
    estimator = "softcount.verbs.condense.estimator:Condenser"
    costs = Costs(labelled_cell=16, thread=50 * MB)
    leading = ("labelled", "out", "test", "text_column", "label_column", "budget", "teacher", "method", "k")

    method: Literal["scnn", "cnn", "editing", "semi-supervised-editing", "knn"] = option(
        "scnn", "How to choose the rows to keep."
    )
    budget: Size | None = option(
        None,
        "The most rows to keep. Default: 5% of the corpus, from 200 to 2,000 rows, but at least as many as are "
        "labelled.",
    )
    rounds: Size = option(1, "The most sweeps over the rows. Sweeping stops early once a sweep adds no row.")
    teacher: str | None = option(
        None,
        "SCNN: the folder of a classify run, whose model labels the corpus. Default: k-NN on all the labelled rows.",
        "run",
    )
    doubt: Share = option(
        0.55, "SCNN: the first step selects a labelled row if its own class gets less than this share of the vote."
    )
    margin: Share = option(
        0.55,
        "SCNN: the last step keeps a row if its class gets less than this share of the vote. 0 keeps only "
        "misclassified rows, as in Søgaard's paper.",
    )
    threshold: Share = option(0.90, "SCNN: use only the pseudo-labels whose confidence is above this.")
    guide: Annotated[float, Meta(ge=0, le=1000)] = option(
        2.0,
        "With --teacher: how much the teacher's class scores count in a distance, where the other features count 1.",
    )
    pool: Size = option(10_000, "Semi-supervised editing: about how many rows of the corpus take part.")
    keep_pseudo_labels: bool = option(
        False, "Semi-supervised editing: let pseudo-labelled rows be kept as prototypes, as well as vote."
    )

    @property
    def central(self) -> bool:
        return self.method in ("cnn", "editing", "knn")

    def __post_init__(self) -> None:
        super().__post_init__()
        refuse_unused(self, USED_BY)
        refuse_without(self, ["guide"], "--teacher", self.teacher)
        if self.method == "scnn" and self.k == 1 and not self.teacher:
            raise ValueError(
                "One neighbour is always sure, so scnn's thresholds would choose nothing. Give a larger --k, "
                "or a --teacher."
            )
