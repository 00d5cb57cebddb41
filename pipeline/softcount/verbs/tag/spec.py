"""The options of `tag`."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from softcount.jobs.costs import MB, Costs
from softcount.jobs.options import (
    CHECKED_HELP,
    ENCODER,
    MOST_TAGS,
    SOURCE_HELP,
    RoundOptions,
    SentenceOptions,
    TeacherOptions,
)
from softcount.methods.classification import table
from softcount.methods.classification.options import MethodOptions, variant_option
from softcount.option import Names, Positive, Share, Size, option, refuse_unused, users_of

WRAPPERS = tuple(name for name, entry in table.METHODS.items() if entry.tags)
METHODS = ("auto", "supervised", "baum-welch", *WRAPPERS, "stacking", "scnn")
CLASSIFIERS = ("maxent", *(name for name in table.LEARNERS if name not in ("logistic", "knn")))
LEARNERS = {  # the default first
    "auto": ("crf", "maxent"),
    "supervised": ("crf", "maxent", "hmm"),
    "baum-welch": ("hmm",),
    **dict.fromkeys(("stacking", *WRAPPERS), CLASSIFIERS),
    "scnn": ("knn",),
}
FEATURES = {"auto": ("vectors",), "supervised": (), "baum-welch": ()}  # the methods that stack see clusters
SHARED_OPTIONS = ("variant", "threshold", "unlabelled_weight")  # with the wrappers of `classify`
USED_BY = users_of(
    {
        "auto": ("pool", "dictionary", "teacher", "teacher_rows"),
        "supervised": ("dictionary",),
        "baum-welch": ("states", "dictionary", "keep_best", "unlabelled_weight"),
        **{
            name: ("pool", *(one for one in SHARED_OPTIONS if one in table.METHODS[name].all_options))
            for name in WRAPPERS
        },
        "scnn": ("pool", "threshold"),
    }
)


@dataclass(frozen=True, kw_only=True)
class Spec(TeacherOptions, RoundOptions, SentenceOptions):
    """Learn to tag entities or parts of speech from a few tagged sentences and raw text, and tag all of the text."""

    verb = "tag"
    trainer = "softcount.verbs.tag.task:learn"
    estimator = "softcount.verbs.tag.estimator:Tagger"
    costs = Costs(input_byte=2, thread=200 * MB, labelled_byte=60)
    leading = (
        "labelled",
        "out",
        "test",
        "dev",
        "text_column",
        "tag_column",
        "features",
        "dictionary",
        "conllu",
        "method",
    )

    method: str = option("auto", "How to learn from the raw text.", choices=METHODS)
    labelled: Names = option(
        (), "Files of tagged sentences to learn from. Default: the tagged sentences of DATA.", "data"
    )
    checked: Names = option((), CHECKED_HELP, "data")
    dev: Names = option(
        (),
        "Files of tagged sentences on which to make choices. Default: a part of the labelled ones is held out.",
        "data",
    )
    test: Names = option((), "Files of tagged sentences to score the tagger on. They are never learned from.", "data")
    source_column: str | None = option(None, SOURCE_HELP)
    tag_column: str = option(
        "tags",
        "The column of tags or of spans. In CoNLL-U, `tags` means UPOS and `xpos` means XPOS. In CoNLL, `tags` means "
        "the last column, and a number names another. Default: `tags`, else `spans`.",
    )

    learner: Names = option(
        (),
        "The model to train. For auto and supervised it is crf or maxent, and for supervised also hmm. For stacking, "
        f"self-training and tri-training (which may take three) it is one of: {', '.join(CLASSIFIERS)}. Default: the "
        "first that is listed.",
    )
    features: Names = option(
        (),
        "How to represent words: by vectors or clusters that are learned from DATA, or by embedding:MODEL, a "
        "pretrained encoder's vector for each word in its sentence. Default: vectors for auto, and clusters for "
        "stacking, scnn, self-training and tri-training.",
    )
    teacher: str | None = option(
        None,
        "A pretrained encoder, as embedding:MODEL. A tagger that uses it labels raw text to train a fast tagger, "
        "which needs no encoder.",
    )
    teacher_rows: Size | None = option(
        None, "About how many raw sentences the teacher labels. Default: as many as hold --pool tokens."
    )
    variant: str | None = variant_option(WRAPPERS)
    pool: Annotated[int, Meta(ge=1, le=10_000_000)] = option(
        300_000, "About how many raw tokens a model may tag, to be trained on as pseudo-labels."
    )
    threshold: Share = option(0.9, "Learn only from predicted tags that have at least this probability.")
    unlabelled_weight: Positive = option(1.0, "The weight of a raw token, where a tagged token has weight 1.")
    keep_best: bool = option(True, "Baum-Welch: keep the round that tags held-out sentences best, not the last.")
    dictionary: str | None = option(
        None,
        "A file of known entities: a name, a tab and a type on each line, or a table with `name` and `label`. For "
        "Baum-Welch, each line has a word and the tags that it may have.",
        "file",
    )
    states: Annotated[int, Meta(ge=2, le=MOST_TAGS)] | None = option(
        None, "Baum-Welch: induce this many word classes, without any tagged data."
    )

    def __post_init__(self) -> None:
        refuse_unused(self, USED_BY)
        self._check_features()
        if not set(self.learners) <= set(LEARNERS[self.method]):
            raise ValueError(f"The learners of --method {self.method} are: {', '.join(LEARNERS[self.method])}.")
        most = table.METHODS[self.method].learners if self.method in WRAPPERS else 1
        if len(self.learners) not in (1, most):
            raise ValueError(f"--method {self.method} takes one --learner" + (f", or {most}." if most > 1 else "."))
        if self.method in WRAPPERS:
            self.token_options.check_method()
        if "naive-bayes" in self.learners and "vectors" in self.features:
            raise ValueError("Naive Bayes needs counts, which vectors are not. Use --features clusters, or --learner.")
        if self.states and (self.labelled or self.checked or self.dictionary):
            raise ValueError("--states learns without tags. Leave it out, or leave out --labelled and --dictionary.")

    def _check_features(self) -> None:
        self.check_features(self.teacher)
        self.check_teacher()
        if self.teacher and not self.teacher_is_encoder:
            raise ValueError(f"The --teacher of `tag` is {ENCODER}MODEL, such as {ENCODER}Xenova/all-MiniLM-L6-v2.")
        if self.encoder and self.teacher:
            raise ValueError(f"Give one {ENCODER}MODEL, either in --features or as the --teacher.")
        has_crf = self.method in ("auto", "supervised") and self.learners != ("hmm",)
        if self.encoder and not has_crf:
            raise ValueError(f"{ENCODER}MODEL needs --method auto or supervised, and --learner crf or maxent.")
        if self.dictionary and not has_crf and self.method != "baum-welch":
            raise ValueError("A --dictionary of names needs --learner crf or maxent.")

    @property
    def learners(self) -> Names:
        """The learners' names, or the method's default. `logistic`, as `classify` calls it, means `maxent`."""
        usual = CLASSIFIERS[:3] if self.variant == "generalised" else LEARNERS[self.method][:1]
        return tuple("maxent" if name == "logistic" else name for name in self.learner) or usual

    @property
    def token_options(self) -> MethodOptions:
        """The options of the method that classifies tokens, for stacking and the wrappers."""
        learners = tuple("logistic" if name == "maxent" else name for name in self.learners)
        if self.method == "stacking":
            return MethodOptions(method="supervised", learner=learners)
        shared = {name: getattr(self, name) for name in SHARED_OPTIONS if self.method in USED_BY[name]}
        return MethodOptions(method=self.method, learner=learners, **shared)

    @property
    def usual_features(self) -> Names:
        return FEATURES.get(self.method, ("clusters",))
