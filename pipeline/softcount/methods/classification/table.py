"""The methods of classification and the learners, by the names that users give them.

`--help` reads these tables and must answer at once, so an entry names its code and does not import it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from softcount.option import Names


@dataclass(frozen=True)
class LearnerEntry:
    location: str  # "module:Class", under softcount.models
    options: Names = ()  # the fields of `MethodOptions` that the class takes, under the same names
    seeded: bool = False  # whether it takes a `seed` too


LEARNERS = {
    "naive-bayes": LearnerEntry("classification.naive_bayes:NaiveBayes", ("smoothing",)),
    "logistic": LearnerEntry("classification.linear:Logistic", ("cost",)),
    "svm": LearnerEntry("classification.linear:Svm", ("cost",)),
    "perceptron": LearnerEntry("classification.perceptron:Perceptron", seeded=True),
    "ridge": LearnerEntry("classification.linear:Ridge", ("cost",)),
    "knn": LearnerEntry("neighbours.knn:Knn", ("k", "metric")),
}


@dataclass(frozen=True)
class MethodEntry:
    location: str  # "module:function" of (Setup) -> Method, under softcount.methods.classification
    options: Names = ()  # the fields of `MethodOptions` that it reads. Any that only other methods list are refused
    learners: int = 0  # how many --learner may name
    variants: Mapping[str, Names] = field(default_factory=dict)  # the default first, each with the options of its own
    features: str = "words"  # what it sees if the job names no features
    tags: bool = False  # whether `tag` offers it too, on a row for each token
    multi_label: bool = False  # whether a row may have any number of labels
    adds_features: bool = False  # whether it adds the corpus's word pairs and LSA to words, and words to an encoder
    screens_corpus: bool = False  # whether repeats, and rows of no class, are kept out of its learning
    needs_mix: bool = False  # whether the class mix may not be left free

    @property
    def all_options(self) -> Names:
        names = [*self.options]
        if self.learners:
            names += ["learner", *(name for learner in LEARNERS.values() for name in learner.options)]
        if self.variants:
            names += ["variant", *(name for own in self.variants.values() for name in own)]
        return tuple(names)


EM = ("unlabelled_weight", "smoothing", "start", "restarts", "classes", "components")
PSEUDO_LABELLING = ("unlabelled_weight", "max_pseudo_labels")
SELECTION = ("pool", "throttle", "balance")

METHODS = {
    "auto": MethodEntry(
        "auto.method:build", ("smoothing",), multi_label=True, adds_features=True, screens_corpus=True, needs_mix=True
    ),
    "supervised": MethodEntry("setup:supervised", learners=1, multi_label=True),
    "em": MethodEntry("naive_bayes_em:build", EM),
    "hard-em": MethodEntry("naive_bayes_em:build", EM),
    "self-training": MethodEntry(
        "wrappers.self_training:build",
        (*PSEUDO_LABELLING, "threshold"),
        learners=1,
        variants={"delible": SELECTION, "indelible": SELECTION, "soft": ("sharpen",)},
        tags=True,
    ),
    "co-training": MethodEntry(
        "wrappers.co_training:build_co_training",
        (*PSEUDO_LABELLING, *SELECTION, "threshold", "views"),
        learners=2,
        variants={"shared": (), "cross": ()},
    ),
    "co-em": MethodEntry(
        "wrappers.co_training:build_co_em", (*PSEUDO_LABELLING, "threshold", "sharpen", "views"), learners=2
    ),
    "tri-training": MethodEntry(
        "wrappers.tri_training:build",
        PSEUDO_LABELLING,
        learners=3,
        variants={"bootstrap": (), "generalised": (), "disagreement": ()},
        tags=True,
    ),
    "label-propagation": MethodEntry("propagation:build", ("k", "metric", "alpha", "anchors"), features="lsa"),
    "s3vm": MethodEntry("s3vm:build", ("unlabelled_weight", "cost")),
    "cluster-then-label": MethodEntry("cluster_then_label:build", ("smoothing", "clusters")),
}
