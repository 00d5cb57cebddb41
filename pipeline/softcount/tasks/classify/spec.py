"""The options of `classify`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from softcount.tasks.options import (
    MOST_CLASSES,
    Amount,
    Iterative,
    Labelling,
    Names,
    Positive,
    Searching,
    Share,
    Size,
    option,
    refuse_unused,
)
from softcount.tasks.variants import VARIANTS, variant_of, variant_option

MethodName = Literal[
    "auto",
    "supervised",
    "em",
    "hard-em",
    "self-training",
    "co-training",
    "co-em",
    "tri-training",
    "label-propagation",
    "s3vm",
    "cluster-then-label",
]
STARTS = ("baseline", "labelled", "random")
EM, WRAPPERS = ("em", "hard-em"), ("self-training", "co-training", "co-em", "tri-training")
SELECTING = ("self-training", "co-training")
USED_BY = {  # options that only some methods have a use for
    "learner": ("supervised", *WRAPPERS),
    "variant": tuple(VARIANTS),
    "unlabelled_weight": (*EM, *WRAPPERS, "s3vm"),
    "smoothing": ("auto", "supervised", *EM, *WRAPPERS, "cluster-then-label"),
    "cost": ("supervised", *WRAPPERS, "s3vm"),
    "max_pseudo_labels": WRAPPERS,
    **dict.fromkeys(("k", "metric"), ("supervised", *WRAPPERS, "label-propagation")),
    "clusters": ("cluster-then-label",),
    **dict.fromkeys(("alpha", "anchors"), ("label-propagation",)),
    "views": ("co-training", "co-em"),
    "threshold": (*SELECTING, "co-em"),
    "sharpen": ("self-training", "co-em"),
    **dict.fromkeys(("pool", "throttle", "balance"), SELECTING),
    **dict.fromkeys(("start", "restarts", "classes", "components"), EM),
}
USED_BY_VARIANT = {
    "sharpen": ("soft",),
    **dict.fromkeys(("pool", "throttle", "balance"), ("delible", "indelible", *VARIANTS["co-training"])),
}
USED_BY_LEARNER = {
    "smoothing": ("naive-bayes",),
    "cost": ("logistic", "svm", "ridge"),
    **dict.fromkeys(("k", "metric"), ("knn",)),
}


@dataclass(frozen=True, kw_only=True)
class Spec(Searching, Iterative, Labelling):
    """Learn a classifier from a few labelled rows and a corpus, and predict every row of the corpus."""

    method: MethodName = option("auto", "How to learn from the unlabelled rows. `auto` tries several ways.")
    seed_words: Names = option((), "Words that suggest each class, in columns `label` and `words`.", "data")
    dev: Names = option((), "Labelled rows that may guide choices, in place of cross-validation.", "data")
    class_mix: Literal["estimated", "labelled", "free"] | dict[str, Positive] = option(
        "estimated", "The classes' shares of the corpus, which predictions are held to; or state them, as spam=1 ham=9."
    )
    unlabelled_weight: Amount | None = option(
        None,
        "What an unlabelled row counts for, beside 1 for a labelled one. Default: 1, or 0.25 in EM from the baseline.",
    )
    folds: Annotated[int, Meta(ge=0, le=20)] = option(
        4, "Folds of the cross-validation that guides `auto` and calibrates confidence. 0 runs none."
    )
    export: Share | None = option(None, "Write the unlabelled rows of at least this confidence to pseudo_labels/.")

    learner: Names = option(
        (),
        "The model that a wrapper trains, or one for each of its members: naive-bayes, logistic, svm, perceptron, "
        "ridge, knn. Default: naive-bayes on terms and ridge on other features, but logistic for `supervised`.",
    )
    smoothing: Positive = option(0.03, "Naive Bayes: the count added to every term.")
    cost: Positive | None = option(
        None, "Linear learners: scikit-learn's C. Default: 10 for logistic and s3vm, else 1."
    )

    start: str = option(
        "baseline",
        "EM starts from the `baseline`'s predictions, the `labelled` rows' counts, at `random`, or from a saved run.",
        "run",
        keywords=STARTS,
    )
    restarts: Size = option(1, "EM: start this many times, and keep the likeliest model.")
    classes: Annotated[int, Meta(ge=2, le=MOST_CLASSES)] | None = option(
        None, "EM from a random start: find this many classes with no labels at all."
    )
    components: Annotated[int, Meta(ge=1, le=100)] = option(1, "EM: mixture components to a class.")

    clusters: Annotated[int, Meta(ge=2, le=MOST_CLASSES)] | None = option(
        None, "cluster-then-label: how many clusters. Default: two to a class."
    )

    alpha: Annotated[float, Meta(gt=0, lt=1)] = option(0.95, "Label propagation: the share that passes along a link.")
    anchors: Annotated[int, Meta(ge=2, le=20_000)] | None = option(
        None, "Label propagation: the most nodes in the graph. Default: every row up to 15,000, and beyond that 2,000."
    )

    variant: str | None = variant_option(VARIANTS)
    views: Names = option((), "Two columns of text, or two kinds of features. Default: a random split of the features.")
    threshold: Share = option(0.0, "Pseudo-label only rows of at least this posterior.")
    pool: Size | None = option(None, "Choose among about this many random rows a round. Default: --max-pseudo-labels.")
    throttle: Size | None = option(None, "Add at most this many rows a round. Default: a tenth of all that may be.")
    balance: bool = option(True, "Choose each class's rows in proportion to the class mix.")
    sharpen: bool = option(True, "Sharpen soft labels that are so timid that they would fade from round to round.")
    max_pseudo_labels: Size = option(50_000, "The most pseudo-labelled rows that a learner holds at once.")

    def __post_init__(self) -> None:
        super().__post_init__()
        refuse_unused(self, USED_BY)
        if self.method in VARIANTS:
            variant = variant_of(self.method, self.variant)
            refuse_unused(self, USED_BY_VARIANT, "variant", [variant])
        if self.views and (len(self.views) != 2 or self.views[0] == self.views[1]):
            raise ValueError("--views takes two different columns, or two kinds of features.")
        if self.method == "auto" and self.class_mix == "free":
            raise ValueError(
                "--method auto holds its candidates to a class mix. Leave out --class-mix, or name a method."
            )
        if self.views and self.features:
            raise ValueError("--views says what the learners see. Leave out --features.")
        if self.classes and (self.start != "random" or self.labelled or self.seed_words):
            raise ValueError("--classes goes with --start random, and with no labelled rows or seed words.")
        if self.restarts > 1 and self.start != "random" and self.components == 1:
            raise ValueError("Every restart would be the same. Give --start random, or more --components.")
