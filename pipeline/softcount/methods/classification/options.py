"""The options of the methods in `table.py`. `classify` takes them all, and `tag` fills in a few."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from msgspec import Meta

from softcount.methods.classification.table import LEARNERS, METHODS, MethodEntry
from softcount.option import Amount, Names, Positive, Share, Size, option, refuse_unused, users_of

MOST_CLASSES = 2000
STARTS = ("baseline", "labelled", "random")


def variant_option(methods: Iterable[str]) -> Any:
    listed = [f"For {name}: {', '.join(METHODS[name].variants)}." for name in methods if METHODS[name].variants]
    return option(None, f"The form of the method. {' '.join(listed)} Default: the first that is listed.")


@dataclass(frozen=True, kw_only=True)
class NeighbourOptions:
    """Options for methods that look for a row's nearest neighbours."""

    k: Annotated[int, Meta(ge=1, le=1000)] = option(9, "Nearest neighbours: how many of them count for a row.")
    metric: Literal["euclidean", "cosine"] = option("euclidean", "Nearest neighbours: the measure of distance.")


@dataclass(frozen=True, kw_only=True)
class MethodOptions(NeighbourOptions):
    method: str = option(
        "auto",
        "How to learn from the unlabelled rows. `auto` blends several models, and `supervised` uses the labels alone.",
        choices=METHODS,
    )
    unlabelled_weight: Amount | None = option(
        None,
        "The weight of an unlabelled row, where a labelled row has weight 1. Default: 1, but 0.25 for EM with --start "
        "baseline.",
    )

    learner: Names = option(
        (),
        f"The model that supervised, self-, co- or tri-training fits: {', '.join(LEARNERS)}. Co-training also takes "
        "two, and tri-training three. Default: naive-bayes on terms and ridge on other features, but the baseline for "
        "`supervised`.",
    )
    smoothing: Positive = option(0.03, "Naive Bayes: the count added to every term.")
    cost: Positive | None = option(
        None,
        "Linear learners: scikit-learn's C. A larger value regularises less. Default: 10 for logistic and s3vm, else "
        "1.",
    )

    start: str = option(
        "baseline",
        "EM: where to start. `baseline` takes the labels-only model's predictions, `labelled` the counts of the "
        "labelled rows, and `random` random counts. The folder of a run takes its predictions.",
        "run",
        keywords=STARTS,
    )
    restarts: Size = option(1, "EM: start this many times, and keep the likeliest model.")
    components: Annotated[int, Meta(ge=1, le=100)] = option(1, "EM: how many mixture components each class has.")

    clusters: Annotated[int, Meta(ge=2, le=MOST_CLASSES)] | None = option(
        None, "Cluster-then-label: how many clusters to make. Default: two for each class."
    )

    alpha: Annotated[float, Meta(gt=0, lt=1)] = option(
        0.95, "Label propagation: how much of a node's score comes from its neighbours rather than its own label."
    )
    anchors: Annotated[int, Meta(ge=2, le=20_000)] | None = option(
        None, "Label propagation: the most nodes in the graph. Default: every row up to 15,000, and beyond that 2,000."
    )

    variant: str | None = variant_option(METHODS)
    views: Names = option(
        (),
        "Co-training and co-EM: what each of the two learners sees, as two columns of text or two kinds of features. "
        "Default: a random split of the features.",
    )
    threshold: Share = option(
        0.0, "Self- and co-training: pseudo-label a row only if its best class has at least this probability."
    )
    pool: Size | None = option(
        None, "Self- and co-training: about how many random rows each round chooses from. Default: --max-pseudo-labels."
    )
    throttle: Size | None = option(
        None, "Self- and co-training: the most rows to add in a round. Default: a tenth of the largest set allowed."
    )
    balance: bool = option(True, "Self- and co-training: choose each class's rows in proportion to the class mix.")
    sharpen: bool = option(
        True,
        "Soft self-training and co-EM: make uncertain soft labels more certain, so that they do not drift towards "
        "uniform.",
    )
    max_pseudo_labels: Size = option(
        50_000, "Self-, co- and tri-training: the most pseudo-labelled rows that a learner holds at once."
    )

    @property
    def method_entry(self) -> MethodEntry:
        return METHODS[self.method]

    @property
    def chosen_variant(self) -> str:
        return self.variant or next(iter(METHODS[self.method].variants))

    @property
    def names_no_learner(self) -> bool:
        """Whether `supervised` is the baseline. --cost alone asks for logistic regression."""
        return not self.learner and self.cost is None

    def check_method(self) -> None:
        """Refuse the options that the method would ignore, or that contradict each other."""
        refuse_unused(self, users_of({name: entry.all_options for name, entry in METHODS.items()}))
        if variants := METHODS[self.method].variants:
            if self.chosen_variant not in variants:
                raise ValueError(f"The variants of {self.method} are: {', '.join(variants)}.")
            refuse_unused(self, users_of(variants), "variant", [self.chosen_variant])
        if self.variant == "generalised" and len(set(map(str, self.learner))) == 1:
            raise ValueError("Generalised tri-training needs different learners. Name three, or leave out --learner.")
        if self.views and (len(self.views) != 2 or self.views[0] == self.views[1]):
            raise ValueError("--views takes two different columns, or two kinds of features.")
        if self.restarts > 1 and self.start != "random" and self.components == 1:
            raise ValueError("Every restart would be the same. Give --start random, or more --components.")
