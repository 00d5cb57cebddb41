"""Options, declared once. The flag, the job-file key, the Python argument and the help all come from these fields."""

from collections.abc import Collection, Mapping
from dataclasses import MISSING, dataclass, field, fields
from importlib import import_module
from types import ModuleType
from typing import Annotated, Any, Literal

from msgspec import Meta

from softcount.errors import InputError

Count = Annotated[int, Meta(ge=0)]
Size = Annotated[int, Meta(ge=1)]
Amount = Annotated[float, Meta(ge=0, le=1e300)]
Positive = Annotated[float, Meta(gt=0, le=1e300)]
Share = Annotated[float, Meta(ge=0, le=1)]
Names = tuple[str, ...]
PerFile = str | dict[str, str] | None
TokeniserName = Literal["words", "punctuation", "whitespace"]

MOST_CLASSES = 2000

Kind = Literal["setting", "data", "file", "run", "output", "circumstance"]
"""A run's result depends on its settings, and on the `data`, `file` and `run` that it reads; not on the others."""

RUN = "run:"
"""Among --features or --views, this starts the path of a saved run."""


def option(
    default: Any, help: str, kind: Kind = "setting", *, positional: bool = False, keywords: tuple[str, ...] = ()
) -> Any:
    """`keywords` are the values of a path option that are not paths."""
    return field(default=default, metadata={"help": help, "kind": kind, "positional": positional, "keywords": keywords})


def required(help: str, kind: Kind = "setting", *, positional: bool = False) -> Any:
    return option(MISSING, help, kind, positional=positional)


def redefault(spec: Any, name: str, default: Any) -> Any:
    """An inherited option, with another default."""
    return field(default=default, metadata=spec.__dataclass_fields__[name].metadata)


def refuse_unused(job: Any, users: Mapping[str, Names], by: str = "method", chosen: Collection[str] = ()) -> None:
    """`users` lists, for options that only some methods have a use for, those methods. Or learners, say, `by` name."""
    chosen = list(dict.fromkeys(chosen or [getattr(job, by)]))
    for name, flag in _given(job, users):
        if not set(chosen) & set(users[name]):
            kinds, others = by.removesuffix("s") + "s", ", ".join(users[name])
            raise InputError(f"--{by} {' '.join(chosen)} has no use for {flag}. These {kinds} do: {others}.")


def refuse_without(job: Any, names: Collection[str], needed: str, present: object) -> None:
    """For options that mean nothing unless something else is `present`."""
    for _, flag in () if present else _given(job, names):
        raise InputError(f"{flag} has no effect without {needed}.")


def _given(job: Any, names: Collection[str]) -> list[tuple[str, str]]:
    """Those of the options that are not at their defaults, each with its flag."""
    changed = [one.name for one in fields(job) if one.name in names and getattr(job, one.name) != one.default]
    return [(name, "--" + name.replace("_", "-")) for name in changed]


@dataclass(frozen=True, kw_only=True)
class Job:
    """The docstring of a verb's spec is its help. Its `__post_init__` refuses combinations that make no sense."""

    @classmethod
    def verb(cls) -> str:
        return cls.__module__.split(".")[-2].rstrip("_")

    @classmethod
    def task(cls) -> ModuleType:
        return import_module(cls.__module__.removesuffix("spec") + "task")


@dataclass(frozen=True, kw_only=True)
class Distributed(Job):
    scheduler: str | None = option(
        None, "A Dask scheduler's address, or a cluster file. Default: an embedded cluster.", "circumstance"
    )
    workers: Size | None = option(None, "Workers to start. Default: one to a core, if embedded.", "circumstance")


@dataclass(frozen=True, kw_only=True)
class Reading(Job):
    """What a file cannot say for itself. Each is one value for all files, or FILE=VALUE for some."""

    format: PerFile = option(
        None, "The format of files whose names do not tell, or FILE=NAME: say csv, lines, documents, fasttext or conll."
    )
    encoding: PerFile = option(None, "The encoding of text files, or FILE=ENCODING. Default: UTF-8.")
    header: PerFile = option(None, "Column names for files with no header row, as label,text or FILE=label,text.")
    sheet: PerFile = option(None, "The sheet to read from workbooks, or FILE=SHEET. Default: the one that fits.")


@dataclass(frozen=True, kw_only=True)
class Writing(Reading, Distributed):
    """A job that writes a row for each row of DATA."""

    data: Names = option((), "Files, folders, globs or fsspec URLs.", "data", positional=True)
    out: str | None = option(None, "The folder to write.", "output")
    overwrite: bool = option(False, "Replace what an earlier, different job wrote there.", "circumstance")
    id_column: str = option("id", "The column carried through as `id`. Without it, rows are numbered from 0.")
    keep_columns: Names = option((), "Further columns to carry into the output.")


@dataclass(frozen=True, kw_only=True)
class Learning(Writing):
    """A job that makes a run folder."""

    seed: Count = option(0, "Seed of every random choice.")
    sample: Size | None = option(None, "For a quick trial, use only this many rows of DATA, drawn at random.")
    profile: bool = option(False, "Save Dask's performance report as profile.html.", "circumstance")

    @property
    def central(self) -> bool:
        """Whether all the learning is on the client, so that workers would only read and encode."""
        return False


@dataclass(frozen=True, kw_only=True)
class Iterative(Job):
    rounds: Count = option(10, "Most rounds to run. A larger number continues a finished run.")
    tolerance: Amount = option(1e-4, "Stop once a round changes less than this share. 0 runs every round.")


@dataclass(frozen=True, kw_only=True)
class Tokenising(Job):
    text_column: str = option("text", "The column of raw text, or of lists of tokens.")
    tokeniser: TokeniserName = option(
        "words", "Cut text into words; into words and punctuation; or only at whitespace, if it is already split."
    )
    lowercase: bool = option(True, "Fold letter case.")


@dataclass(frozen=True, kw_only=True)
class Bagging(Tokenising):
    """Options for verbs that see a text as a bag of terms."""

    ngrams: Annotated[int, Meta(ge=1, le=5)] = option(1, "Also count runs of up to this many words.")
    stop_words: str | None = option(
        None, "Words to drop: `english`, or a file with one to a line.", "file", keywords=("english",)
    )
    weighting: Literal["tf-idf", "counts", "binary"] = option("tf-idf", "A term's weight in a row; tf is sublinear.")
    normalise: bool = option(True, "Scale every row to unit length.")
    max_vocabulary: Annotated[int, Meta(ge=1, le=4_000_000)] = option(1 << 18, "Keep at most this many terms.")
    min_rows: Size = option(3, "Drop terms that are in fewer rows than this, but for seed words.")
    max_share: Share = option(1.0, "Drop terms that are in more than this share of the rows.")


@dataclass(frozen=True, kw_only=True)
class Featuring(Bagging, Learning):
    """Options for verbs that see each row as a vector of features, made from text, a table or ready vectors."""

    features: Names = option(
        (),
        "What the model sees of the text, side by side: words, characters, lsa, embedding:MODEL, or run:RUN for "
        "a run of brown, cluster or topics. Default: none beside a vector or feature columns; else words, or lsa "
        "for a search of neighbours.",
    )
    dimensions: Annotated[int, Meta(ge=1, le=2000)] = option(200, "Dimensions of the lsa features.")
    vector_column: str | None = option(None, "A column of ready vectors, such as embeddings.")
    feature_columns: Names = option((), "Columns of numbers and categories; '*' is all but the id and the label.")
    categorical_columns: Names = option((), "Feature columns that hold categories, though written as numbers.")
    decimal_mark: Literal["point", "comma"] | None = option(
        None, "Whether 1,234 has a decimal comma or 1.234 a decimal point, where no other number shows it."
    )

    def __post_init__(self) -> None:
        refuse_without(self, ["categorical_columns"], "--feature-columns", self.feature_columns)
        numbers = self.feature_columns or getattr(self, "weight_column", None)
        refuse_without(self, ["decimal_mark"], "--feature-columns or --weight-column", numbers)


@dataclass(frozen=True, kw_only=True)
class Labelling(Featuring):
    """Options for verbs that learn to give each row a label."""

    labelled: Names = option((), "Labelled rows. Default: those of DATA.", "data")
    test: Names = option((), "Labelled rows that are only ever scored.", "data")
    label_column: str = option("label", "The column of labels. An empty cell means unlabelled.")
    label_case: Literal["fold", "keep"] | None = option(None, "Whether Spam and spam are one label or two.")
    missing_labels: Names = option((), "Labels that mean that a row has none, such as -1 or NA.")
    rename_labels: dict[str, str] | None = option(None, "Labels to read as others, as OLD=NEW: say Sport=Sports.")
    keep_labels: Names = option((), "Labels that are classes as they stand, though they look like slips; '*' is all.")
    weight_column: str | None = option(None, "A column of weights for the labelled rows. An empty cell is 1.")
    probabilities: bool = option(False, "Also write the probability of every class.")


@dataclass(frozen=True, kw_only=True)
class Searching(Job):
    """Options for methods that look for a row's nearest neighbours."""

    k: Annotated[int, Meta(ge=1, le=1000)] = option(9, "How many of a row's nearest neighbours count.")
    metric: Literal["euclidean", "cosine"] = option("euclidean", "The distance by which they are nearest.")


@dataclass(frozen=True, kw_only=True)
class Applying(Job):
    """A job that applies a saved model. Columns keep the names that it was trained with, unless renamed."""

    run: str = required("The folder of a finished run.", "run", positional=True)
    text_column: str | None = option(None, "The column of text. Default: as in training.")
    columns: dict[str, str] | None = option(None, "Other columns to rename, as ROLE=NAME: say label=topic.")
