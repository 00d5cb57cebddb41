"""The options of `condense`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from softcount.methods.classification.options import NeighbourOptions
from softcount.option import Share, Size, option, refuse_unused, refuse_without
from softcount.tasks.job.options import LabelOptions, RoundOptions

USED_BY = {
    **dict.fromkeys(("teacher", "doubt", "threshold", "margin", "guide"), ("scnn",)),
    **dict.fromkeys(("pool", "keep_pseudo_labels"), ("semi-supervised-editing",)),
    **dict.fromkeys(("rounds", "tolerance"), ("scnn", "cnn")),
}


@dataclass(frozen=True, kw_only=True)
class Spec(NeighbourOptions, RoundOptions, LabelOptions):
    """Keep a few rows as prototypes, and classify every row of the corpus by its nearest ones."""

    verb = "condense"
    trainer = "softcount.tasks.verbs.condense.task:learn"
    leading = ("labelled", "out", "test", "text_column", "label_column", "budget", "teacher", "method", "k")

    method: Literal["scnn", "cnn", "editing", "semi-supervised-editing", "knn"] = option(
        "scnn", "How to choose the rows to keep."
    )
    budget: Size | None = option(
        None, "The most rows to keep. Default: 5% of the corpus, from 200 to 2,000, or the number of labelled rows."
    )
    rounds: Size = option(1, "Sweeps over the rows. Hart's rule goes on until one adds nothing.")
    teacher: str | None = option(
        None, "scnn: a run of classify to label the corpus. Default: k-NN on all the labelled rows.", "run"
    )
    doubt: Share = option(
        0.55, "scnn: the first sweep keeps a labelled row if its class's share of the vote is below this."
    )
    margin: Share = option(
        0.55, "scnn: as --doubt, for the last sweep. Søgaard's is 0, which keeps only misclassified rows."
    )
    threshold: Share = option(0.90, "scnn: use only the pseudo-labels whose confidence is above this.")
    guide: Annotated[float, Meta(ge=0, le=1000)] = option(
        2.0, "With --teacher: the weight in distances of features that imitate its class scores. The rest weigh 1."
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
