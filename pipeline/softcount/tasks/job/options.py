"""The options that several verbs share. A verb's spec inherits the groups that it needs."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from softcount.features.kinds import EMBEDDING, KINDS, is_encoder, spelt_kinds
from softcount.option import Amount, Count, Names, OneOrMore, PerFile, Share, Size, option, refuse_without, required

TEACHER_ROWS = 20_000  # More bring a student nearer to its teacher, and the time grows in proportion.
TEACHER_BYTES, FEWEST_TEACHER_ROWS = 1_000_000, 5000  # MiniLM embeds so much text in a minute on one core.

TokeniserName = Literal["words", "punctuation", "whitespace"]
EncoderRuntime = Literal["auto", "onnx", "onnx-8bit", "sentence-transformers"]


@dataclass(frozen=True, kw_only=True)
class Job:
    """The docstring of a verb's spec is its help. Its `__post_init__` refuses combinations that make no sense."""

    verb: ClassVar[str]
    performer: ClassVar[str]  # "module:function" of (job, watcher) -> Summary. It is imported only when the job runs
    leading: ClassVar[Names] = ()  # the ten or so options that matter most, which lead its help and its page
    frugal: ClassVar[bool] = False  # whether the command returns freed memory at once, which can cost a tenth in time


@dataclass(frozen=True, kw_only=True)
class SchedulerOptions(Job):
    scheduler: str | None = option(
        None, "A Dask scheduler's address, or a cluster file. Default: an embedded cluster.", "circumstance"
    )
    workers: Size | None = option(None, "Workers to start. Default: one per core, if embedded.", "circumstance")


@dataclass(frozen=True, kw_only=True)
class ReadingOptions(Job):
    """How to read files where that cannot be detected. Each option is one value for all, or FILE=VALUE for some."""

    format: PerFile = option(
        None,
        "The format of files whose suffix does not show it, or FILE=NAME. For example csv, lines, documents, fasttext "
        "or conll.",
    )
    encoding: PerFile = option(None, "The encoding of text files, or FILE=ENCODING. Default: UTF-8.")
    header: PerFile = option(None, "Column names for files with no header row, as label,text or FILE=label,text.")
    sheet: PerFile = option(None, "The sheet to read from workbooks, or FILE=SHEET. Default: the one with the columns.")


@dataclass(frozen=True, kw_only=True)
class WritingJob(ReadingOptions, SchedulerOptions):
    """A job that writes a row for each row of DATA."""

    data: Names = option((), "Files, folders, globs or fsspec URLs.", "data", positional=True)
    out: str | None = option(None, "The folder to write.", "output")
    overwrite: bool = option(False, "Replace what an earlier, different job wrote there.", "circumstance")
    id_column: str = option("id", "The column carried through as `id`. Without it, rows are numbered from 0.")
    keep_columns: Names = option((), "Further columns to carry into the output.")


@dataclass(frozen=True, kw_only=True)
class LearningJob(WritingJob):
    """A job that makes a run folder."""

    performer = "softcount.tasks.run.learning:perform"
    trainer: ClassVar[str]  # "module:function" of (job, workspace) -> Learned

    seed: Count = option(0, "Seed of every random choice.")
    sample: Size | None = option(None, "For a quick trial, use only this many rows of DATA, drawn at random.")
    profile: bool = option(False, "Save Dask's performance report as profile.html.", "circumstance")

    @property
    def central(self) -> bool:
        """Whether all the learning is on the client, so that workers would only read and encode."""
        return False


@dataclass(frozen=True, kw_only=True)
class RoundOptions(Job):
    rounds: Count = option(10, "The maximum number of rounds. A larger number continues a finished run.")
    tolerance: Amount = option(1e-4, "Stop once a round changes less than this share. 0 runs every round.")


@dataclass(frozen=True, kw_only=True)
class TokenOptions(Job):
    text_column: OneOrMore = option(
        "text", "The column of raw text, or of lists of tokens. Several columns are read as one text."
    )
    tokeniser: TokeniserName = option(
        "words", "Cut text into words; into words and punctuation; or only at whitespace, if it is already split."
    )
    lowercase: bool = option(True, "Fold letter case.")


@dataclass(frozen=True, kw_only=True)
class TermOptions(TokenOptions):
    """Options for verbs that see a text as a bag of terms."""

    ngrams: Annotated[int, Meta(ge=1, le=5)] = option(1, "Also count runs of up to this many words.")
    stop_words: str | None = option(
        None, "Words to drop: `english`, or a file with one per line.", "file", keywords=("english",)
    )
    weighting: Literal["tf-idf", "counts", "binary"] = option("tf-idf", "A term's weight in a row; tf is sublinear.")
    normalise: bool = option(True, "Scale every row to unit length.")
    max_vocabulary: Annotated[int, Meta(ge=1, le=4_000_000)] = option(1 << 18, "Keep at most this many terms.")
    min_rows: Size = option(3, "Drop terms that are in fewer rows than this, except seed words.")
    max_share: Share = option(1.0, "Drop terms that are in more than this share of the rows.")


@dataclass(frozen=True, kw_only=True)
class FeatureOptions(TermOptions, LearningJob):
    """Options for verbs that see each row as a vector of features, made from text, a table or given vectors."""

    features: Names = option(
        (),
        f"Features of the text, which are concatenated: {spelt_kinds()}. RUN is a run of brown, cluster or topics. "
        "Default: words, or lsa for a nearest-neighbour search, or none if a vector or feature columns are given.",
    )
    dimensions: Annotated[int, Meta(ge=1, le=2000)] = option(200, "Dimensions of the lsa features.")
    encoder_runtime: EncoderRuntime = option(
        "auto",
        "What runs an embedding:MODEL. `auto` takes its ONNX export if it has one, with 8-bit weights if they give "
        "nearly the same vectors. sentence-transformers runs any model, on a GPU if the worker has one.",
    )
    vector_column: str | None = option(None, "A column of precomputed vectors, such as embeddings.")
    feature_columns: Names = option((), "Columns of numbers and categories; '*' is all but the id and the label.")
    categorical_columns: Names = option((), "Feature columns that hold categories, though written as numbers.")
    decimal_mark: Literal["point", "comma"] | None = option(
        None, "The decimal mark, for a column whose numbers are all ambiguous, such as 1,234 or 1.234."
    )

    def __post_init__(self) -> None:
        refuse_without(self, ["categorical_columns"], "--feature-columns", self.feature_columns)
        numbers = self.feature_columns or getattr(self, "weight_column", None)
        refuse_without(self, ["decimal_mark"], "--feature-columns or --weight-column", numbers)


@dataclass(frozen=True, kw_only=True)
class LabelOptions(FeatureOptions):
    """Options for verbs that learn to give each row a label."""

    labelled: Names = option((), "Labelled rows. Default: those of DATA.", "data")
    test: Names = option((), "Labelled rows to score the model on. They are never trained on.", "data")
    label_column: str = option("label", "The column of labels. An empty cell means unlabelled.")
    label_case: Literal["fold", "keep"] | None = option(None, "Whether Spam and spam are one label or two.")
    missing_labels: Names = option((), "Labels that mean that a row has none, such as -1 or NA.")
    rename_labels: dict[str, str] | None = option(None, "Labels to read as others, as OLD=NEW, such as Sport=Sports.")
    keep_labels: Names = option((), "Labels to accept as classes although they look like mistakes; '*' is all.")
    weight_column: str | None = option(None, "A column of weights for the labelled rows. An empty cell is 1.")
    probabilities: bool = option(False, "Also write the probability of every class.")


@dataclass(frozen=True, kw_only=True)
class TeacherOptions(Job):
    """Options for verbs that can learn a fast model from a slow one."""

    teacher: str | None = option(
        None,
        "A slow model that teaches a fast one, which alone is saved: embedding:MODEL for a pretrained encoder, or the "
        "folder of an earlier run.",
        "run",
    )
    teacher_rows: Size | None = option(
        None,
        f"How many rows of DATA the teacher sees. Default: {TEACHER_ROWS:,}, or for an encoder as many as hold "
        f"{TEACHER_BYTES / 1e6:.0f} MB of text, from {FEWEST_TEACHER_ROWS:,} to {TEACHER_ROWS:,}.",
    )

    @property
    def teacher_is_encoder(self) -> bool:
        return is_encoder(self.teacher)

    def check_teacher(self) -> None:
        refuse_without(self, ["teacher_rows"], "--teacher", self.teacher)
        if self.teacher in (EMBEDDING, f"{EMBEDDING}:"):
            raise ValueError(f"Name the teacher's model, as in --teacher {EMBEDDING}:{KINDS[EMBEDDING].example}.")


@dataclass(frozen=True, kw_only=True)
class ApplyingJob(Job):
    """A job that applies a saved model. Columns keep the names that it was trained with, unless renamed."""

    run: str = required("The folder of a finished run.", "run", positional=True)
    text_column: OneOrMore | None = option(None, "The column or columns of text. Default: as in training.")
    columns: dict[str, str] | None = option(None, "Other columns to rename, as ROLE=NAME, such as label=topic.")
