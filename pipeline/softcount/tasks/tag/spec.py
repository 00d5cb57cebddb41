"""The options of `tag`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from softcount.tasks.options import Iterative, Learning, Names, Positive, Share, option, refuse_unused, refuse_without
from softcount.tasks.variants import variant_of, variant_option

MOST_TAGS = 1000

MethodName = Literal["auto", "supervised", "baum-welch", "self-training", "tri-training", "stacking", "scnn"]
CLASSIFIERS = ("maxent", "naive-bayes", "svm", "perceptron", "ridge")
LEARNERS = {  # the default first
    "auto": ("crf", "maxent"),
    "supervised": ("crf", "maxent", "hmm"),
    "baum-welch": ("hmm",),
    **dict.fromkeys(("stacking", "self-training", "tri-training"), CLASSIFIERS),
    "scnn": ("knn",),
}
WRAPPERS = ("self-training", "tri-training")
FEATURES = {"auto": ("vectors",), "supervised": (), "baum-welch": ()}  # the methods that stack see clusters
USED_BY = {
    "variant": WRAPPERS,
    "threshold": ("self-training", "scnn"),
    **dict.fromkeys(("states", "dictionary", "keep_best"), ("baum-welch",)),
    "unlabelled_weight": ("baum-welch", *WRAPPERS),
    "pool": ("auto", *WRAPPERS, "scnn"),
}


@dataclass(frozen=True, kw_only=True)
class Spec(Iterative, Learning):
    """Learn a part-of-speech tagger from a few tagged sentences and raw text, and tag all of the text."""

    method: MethodName = option("auto", "How to learn from the raw text.")
    labelled: Names = option((), "Tagged sentences. Default: those of DATA.", "data")
    dev: Names = option((), "Tagged sentences that may guide choices, in place of a held-out part.", "data")
    test: Names = option((), "Tagged sentences that are only ever scored.", "data")
    text_column: str = option("text", "The column of raw text, or of lists of tokens. Default: `tokens`, else `text`.")
    tag_column: str = option(
        "tags", "The column of tags. In CoNLL-U `tags` is UPOS, or name `xpos`; in CoNLL the last, or give a number."
    )
    tokeniser: Literal["treebank", "whitespace"] = option(
        "treebank", "Cut raw text as the tagged sentences are cut; or only at whitespace, if it is already split."
    )
    skip_bad_lines: bool = option(False, "Skip and count the CoNLL lines that cannot be read, rather than stop.")
    conllu: bool = option(False, "Also write the tagged DATA as predictions.conllu.")

    learner: Names = option(
        (),
        "For auto and supervised: crf, maxent or (supervised only) hmm. For the methods that stack, the classifier of "
        f"tokens, or three for tri-training: {', '.join(CLASSIFIERS)}. Default: the first.",
    )
    features: tuple[Literal["vectors", "clusters"], ...] = option(
        (), "What to learn of words from DATA. Default: vectors for auto, clusters for the methods that stack."
    )
    clusters: Annotated[int, Meta(ge=2, le=2000)] = option(128, "How many Brown clusters to learn.")
    word_clusters: str | None = option(None, "Use the clusters of this `brown` run or `paths` file.", "run")
    variant: str | None = variant_option(WRAPPERS)
    pool: Annotated[int, Meta(ge=1, le=10_000_000)] = option(
        300_000, "About how many raw tokens may be given a model's tags to learn from."
    )
    threshold: Share = option(0.9, "Learn only from tags of at least this posterior.")
    unlabelled_weight: Positive = option(1.0, "What a raw token counts for, where a tagged one counts for 1.")
    keep_best: bool = option(True, "Baum-Welch: keep the round that tags held-out sentences best, not the last.")
    dictionary: str | None = option(
        None, "Baum-Welch: a file with a word and the tags it may have on each line.", "file"
    )
    states: Annotated[int, Meta(ge=2, le=MOST_TAGS)] | None = option(
        None, "Baum-Welch: find this many classes of word with no tags at all."
    )

    def __post_init__(self) -> None:
        refuse_unused(self, USED_BY)
        if self.method in WRAPPERS:
            variant_of(self.method, self.variant)
        learns_clusters = "clusters" in self.representations and not self.word_clusters
        refuse_without(self, ["clusters"], "clusters to learn: give --features clusters", learns_clusters)
        if not set(self.learners) <= set(LEARNERS[self.method]):
            raise ValueError(f"The learners of --method {self.method} are: {', '.join(LEARNERS[self.method])}.")
        if len(self.learners) not in (1, 3 if self.method == "tri-training" else 1):
            raise ValueError("--learner takes one name, or three for --method tri-training.")
        if "naive-bayes" in self.learners and "vectors" in self.features:
            raise ValueError("Naive Bayes needs counts, which vectors are not. Use --features clusters, or --learner.")
        if self.states and (self.labelled or self.dictionary):
            raise ValueError("--states goes with no tags at all. Leave it out, or --labelled and --dictionary.")

    @property
    def learners(self) -> Names:
        """The name that `classify` gives MaxEnt serves here too."""
        usual = CLASSIFIERS[:3] if self.variant == "generalised" else LEARNERS[self.method][:1]
        return tuple("maxent" if name == "logistic" else name for name in self.learner) or usual

    @property
    def representations(self) -> set[str]:
        return set(self.features or FEATURES.get(self.method, ("clusters",)))
