"""The options of `classify`."""

from dataclasses import dataclass, fields, replace
from typing import Annotated, Literal

from msgspec import Meta

from softcount.features.kinds import is_encoder
from softcount.jobs.costs import MB, Costs
from softcount.jobs.options import CHECKED_HELP, LabelOptions, RoundOptions, TeacherOptions
from softcount.methods.classification.options import MOST_CLASSES, MethodOptions
from softcount.methods.classification.table import METHODS
from softcount.option import Names, Positive, Share, option, refuse_without
from softcount.verbs.classify.teacher_options import LanguageModelOptions
from softcount.verbs.classify.wanted import Given, Wanted

MULTI_LABEL_OPTIONS = ("multi_label", "label_separator", "method", "checked", "dev", "folds")
"""Those that --multi-label uses, besides the groups that other verbs share. It refuses all the rest."""
REAL_CORPUS = 1000  # unlabelled rows, from which `auto` takes more memory than other methods
TUNING_BYTES = 700 * MB  # for PyTorch, and a copy of a small encoder with its gradients


@dataclass(frozen=True, kw_only=True)
class Spec(LanguageModelOptions, MethodOptions, RoundOptions, LabelOptions):
    """Learn a classifier from a few labelled rows and a corpus, and predict every row of the corpus."""

    verb = "classify"
    trainer = "softcount.verbs.classify.task:learn"
    estimator = "softcount.verbs.classify.estimator:Classifier"
    costs = Costs(sample_byte=3, model_cell=20, thread_cell=6, labelled_cell=30, scored_cell=15, labelled_pairs=True)
    leading = (
        "labelled",
        "checked",
        "out",
        "test",
        "text_column",
        "label_column",
        "features",
        "class_names",
        "multi_label",
        "precision",
        "method",
    )

    checked: Names = option((), CHECKED_HELP, "data")
    seed_words: Names = option(
        (), "Files of words that suggest each class, with the columns `label` and `words`.", "data"
    )
    class_names: Names = option(
        (),
        "Files that list the classes, with the column `label` and optionally `description`. With them, labelled rows "
        "are optional.",
        "data",
    )
    dev: Names = option(
        (), "Files of labelled rows on which to make choices and calibrate, in place of cross-validation.", "data"
    )
    class_mix: Literal["estimated", "labelled", "free"] | dict[str, Positive] = option(
        "estimated",
        "The classes' shares of the corpus, which the predictions are adjusted to match. They are `estimated`, those "
        "of the `labelled` rows, or left `free`. You can also state them, such as spam=1 ham=9.",
    )
    folds: Annotated[int, Meta(ge=0, le=20)] = option(
        4,
        "How many folds the cross-validation has, or with check rows at least 10. It guides `auto` and calibrates "
        "confidence, and 0 turns it off.",
    )
    precision: Given = option(
        None,
        "Mark as `accepted` as many predictions as can be, with at least this share of them right, such as 0.9. "
        "CLASS=P promises that of one class: 0.9 spam=0.99.",
    )
    other: Annotated[str, Meta(min_length=1)] | None = option(
        None, "The label that means none of the classes. It is not learned as a class, and is never accepted."
    )
    export: Share | None = option(
        None, "Write the unlabelled rows that are predicted with at least this confidence to pseudo_labels/."
    )

    tune_encoder: bool = option(
        False,
        "Fine-tune the embedding:MODEL of --features or --teacher on the labels, and use it beside the frozen one. "
        "It needs the sentence-transformers extra, and uses a GPU if the workers have one.",
    )

    classes: Annotated[int, Meta(ge=2, le=MOST_CLASSES)] | None = option(
        None, "EM with --start random: find this many classes, with no labels at all."
    )

    multi_label: bool = option(False, "Let a row have any number of labels. Its `prediction` is then a list.")
    label_separator: Annotated[str, Meta(min_length=1)] | None = option(
        None, "With --multi-label: the text that separates the labels in a cell. Default: a comma."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "precision", Wanted.of(self.precision).spelt)
        refuse_without(self, ["label_separator"], "--multi-label", self.multi_label)
        if self.teacher_is_language_model and (self.multi_label or self.other):
            raise ValueError(
                "A language model gives each row one of the classes, so leave out --multi-label and --other. "
                "For rows that fit no class, describe one more in --class-names."
            )
        if self.multi_label:
            self._check_multi_label()
        self.check_method()
        self.check_teacher()
        if self.tune_encoder:
            self._check_tuning()
        if self.teacher and self.method != MethodOptions.method:
            raise ValueError("--teacher has its own way of training the student. Leave out --method.")
        if self.teacher_is_language_model and (self.vector_column or self.feature_columns):
            raise ValueError("A language model reads only text. Leave out --vector-column and --feature-columns.")
        imitates = self.teacher and not self.teacher_is_language_model
        if imitates and (self.vector_column or self.feature_columns or set(self.features) - {"words", "characters"}):
            raise ValueError("A student sees only words or characters. Leave out the other features, or --teacher.")
        if self.method_entry.needs_mix and self.class_mix == "free":
            raise ValueError(f"--method {self.method} is held to a class mix. Leave out --class-mix, or name a method.")
        if self.precision and not self.dev and (imitates or self.folds < 2):
            raise ValueError("--precision needs rows to choose a threshold on. Give a random sample of them as --dev.")
        if self.classes and (self.precision or self.other):
            raise ValueError("--precision and --other need labels, and --classes uses none.")
        if self.views and self.features:
            raise ValueError("--views says what the learners see. Leave out --features.")
        if self.classes and (
            self.start != "random" or self.labelled or self.checked or self.seed_words or self.class_names
        ):
            raise ValueError(
                "--classes goes with --start random, and with no labelled rows, seed words or class names."
            )

    def costs_with(self, labelled: int, unlabelled: int) -> Costs:
        """It takes more if `auto` has a corpus to learn from, and less if no model is fitted for each fold."""
        costs = replace(self.costs, corpus_pairs=self.method_entry.adds_features)
        if costs.corpus_pairs and unlabelled >= REAL_CORPUS:
            costs = replace(costs, input_byte=3.6, model_cell=44, thread_cell=8)
        if self.tune_encoder:
            costs = replace(costs, thread=costs.thread + TUNING_BYTES)
        if self.folds > 1 and not self.dev and (self.teacher_is_language_model or (labelled and not self.teacher)):
            return costs
        return replace(
            costs,
            model_cell=costs.model_cell / 2,
            thread_cell=costs.thread_cell / 2,
            labelled_cell=costs.labelled_cell / 2,
        )

    @property
    def encoder_to_tune(self) -> str | None:
        """As `embedding:MODEL`."""
        return next(filter(is_encoder, (self.teacher, *self.features)), None) if self.tune_encoder else None

    def _check_tuning(self) -> None:
        if self.method != MethodOptions.method:
            raise ValueError("--tune-encoder goes with --method auto.")
        if len(set(filter(is_encoder, (self.teacher, *self.features)))) != 1:
            raise ValueError(
                "--tune-encoder needs one encoder, named in --features or --teacher, such as "
                "embedding:sentence-transformers/all-MiniLM-L6-v2."
            )
        if self.folds < 2 and not self.dev:
            raise ValueError("--tune-encoder needs held-out rows to be weighed by. Leave out --folds, or give --dev.")

    def _check_multi_label(self) -> None:
        if not self.method_entry.multi_label:
            fitting = [name for name, entry in METHODS.items() if entry.multi_label]
            raise ValueError(f"--multi-label goes with --method {' or '.join(fitting)}.")
        shared = [one.name for group in (TeacherOptions, RoundOptions, LabelOptions) for one in fields(group)]
        for one in fields(self):
            if one.name not in (*shared, *MULTI_LABEL_OPTIONS) and getattr(self, one.name) != one.default:
                raise ValueError(f"--multi-label has no use for --{one.name.replace('_', '-')}.")
