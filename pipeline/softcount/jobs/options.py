"""The options that several verbs share. A verb's spec inherits the groups that it needs."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from softcount.errors import nearest
from softcount.features.kinds import EMBEDDING, KINDS, is_encoder, spelt_kinds
from softcount.jobs.costs import Costs
from softcount.option import (
    Amount,
    Count,
    Names,
    OneOrMore,
    PerFile,
    Share,
    Size,
    option,
    redefault,
    refuse_without,
    required,
)

TEACHER_ROWS = 20_000  # More bring a student nearer to its teacher, and the time grows in proportion.
TEACHER_BYTES, FEWEST_TEACHER_ROWS = 1_000_000, 5000  # MiniLM embeds so much text in a minute on one core.
LANGUAGE_MODEL = "llm:"  # starts the name of a teacher that answers over the OpenAI chat API
ASKED_ROWS = 1000  # the most that it is sent, by default
MOST_TAGS = 1000
ENCODER = f"{EMBEDDING}:"
LEARNED = ("vectors", "clusters")  # the representations of words that come from the raw text

SOURCE_HELP = (
    "The column that names who gave each label: an annotator, a rule or a model. '' reads none. "
    "Default: `annotator` or `source`, if there is one."
)

CHECKED_HELP = (
    "Files of labelled rows that were drawn from DATA uniformly at random. They are learned from, and they alone judge "
    "the model. They may be the only labels."
)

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
        None,
        "A Dask scheduler's address, or a cluster file. Default: a cluster embedded in this process.",
        "circumstance",
    )
    workers: Size | None = option(
        None, "How many workers to start. Default: one for each core, in an embedded cluster.", "circumstance"
    )


@dataclass(frozen=True, kw_only=True)
class ReadingOptions(Job):
    """How to read files where that cannot be detected. Each option is one value for all, or FILE=VALUE for some."""

    format: PerFile = option(
        None,
        "The format of files whose suffix does not show it, such as csv, lines, documents, fasttext or conll. "
        "FILE=FORMAT sets it for one file.",
    )
    encoding: PerFile = option(None, "The encoding of text files. FILE=ENCODING sets it for one file. Default: UTF-8.")
    header: PerFile = option(
        None, "Column names for files that have no header row, such as label,text. FILE=NAMES sets them for one file."
    )
    sheet: PerFile = option(
        None,
        "The sheet to read from workbooks. FILE=SHEET sets it for one file. Default: the sheet that has the needed "
        "columns.",
    )


@dataclass(frozen=True, kw_only=True)
class WritingJob(ReadingOptions, SchedulerOptions):
    """A job that reads a corpus and writes to `out`."""

    data: Names = option(
        (), "The corpus: files, folders, globs or URLs such as s3://bucket/folder.", "data", positional=True
    )
    out: str | None = option(None, "The folder to write.", "output")
    overwrite: bool = option(False, "Replace what an earlier, different job wrote to --out.", "circumstance")

    def writes_one_file(self) -> bool:
        """Whether `out` names a file, and not a folder."""
        return False


@dataclass(frozen=True, kw_only=True)
class CarryingJob(WritingJob):
    """A job that writes a row for each row of DATA."""

    id_column: str = option(
        "id", "The column to copy to the output as `id`. If there is none, rows are numbered from 0."
    )
    keep_columns: Names = option((), "Further columns to copy to the output.")


@dataclass(frozen=True, kw_only=True)
class LearningJob(CarryingJob):
    """A job that makes a run folder."""

    performer = "softcount.jobs.learning:perform"
    trainer: ClassVar[str]  # "module:function" of (job, workspace) -> Learned
    estimator: ClassVar[str]  # "module:class", which is also `softcount.class`
    costs: ClassVar[Costs] = Costs()

    seed: Count = option(0, "The seed of every random choice.")
    sample: Size | None = option(None, "For a quick trial, use only this many rows of DATA, drawn at random.")
    profile: bool = option(False, "Save Dask's performance report as profile.html.", "circumstance")

    @property
    def central(self) -> bool:
        """Whether all the learning is on the client, so that workers would only read and encode."""
        return False

    def costs_with(self, labelled: int, unlabelled: int) -> Costs:
        """This job's `costs`, with so many rows."""
        return self.costs


@dataclass(frozen=True, kw_only=True)
class RoundOptions(Job):
    rounds: Count = option(10, "The most rounds to run. Repeating a finished job with a larger number continues it.")
    tolerance: Amount = option(
        1e-4, "Stop once the relative change in a round is smaller than this. 0 runs every round."
    )


@dataclass(frozen=True, kw_only=True)
class TokenOptions(Job):
    text_column: OneOrMore = option(
        "text", "The column of raw text, or of lists of tokens. Several columns are read as one text."
    )
    tokeniser: TokeniserName = option(
        "words",
        "How to cut text: into `words`, into words and `punctuation`, or only at `whitespace` if it is already "
        "tokenised.",
    )
    lowercase: bool = option(True, "Put the text in lower case.")


@dataclass(frozen=True, kw_only=True)
class TermOptions(TokenOptions):
    """Options for verbs that see a text as a bag of terms."""

    ngrams: Annotated[int, Meta(ge=1, le=5)] = option(
        1, "Also count word sequences of up to this length: 2 adds word pairs."
    )
    stop_words: str | None = option(
        None, "Words to drop: `english`, or a file with one per line.", "file", keywords=("english",)
    )
    weighting: Literal["tf-idf", "counts", "binary"] = option(
        "tf-idf",
        "A term's weight in a row: `tf-idf` with the logarithm of its count, plain `counts`, or `binary` for 1 if it "
        "occurs.",
    )
    normalise: bool = option(True, "Scale every row to unit length.")
    max_vocabulary: Annotated[int, Meta(ge=1, le=4_000_000)] = option(1 << 18, "Keep at most this many terms.")
    min_rows: Size = option(3, "Drop terms that are in fewer rows than this, except seed words.")
    max_share: Share = option(1.0, "Drop terms that are in more than this share of the rows.")


@dataclass(frozen=True, kw_only=True)
class FeatureOptions(TermOptions, LearningJob):
    """Options for verbs that see each row as a vector of features, made from text, a table or given vectors."""

    features: Names = option(
        (),
        f"One or more kinds of features to make from the text: {spelt_kinds()}. MODEL is a pretrained encoder, and RUN "
        "is the folder of a run of brown, cluster or topics. Default: words, but lsa for a nearest-neighbour search, "
        "and none with --vector-column or --feature-columns.",
    )
    dimensions: Annotated[int, Meta(ge=1, le=2000)] = option(200, "How many dimensions the lsa features have.")
    encoder_runtime: EncoderRuntime = option(
        "auto",
        "What runs an embedding:MODEL. `auto` takes its ONNX export if it has one, with 8-bit weights if they give "
        "nearly the same vectors. sentence-transformers runs any model, on a GPU if the worker has one.",
    )
    vector_column: str | None = option(None, "A column of precomputed vectors, such as embeddings.")
    feature_columns: Names = option(
        (), "Columns of numbers or categories to learn from. '*' means every column but the id and the label."
    )
    categorical_columns: Names = option((), "Those of the --feature-columns whose numbers are codes for categories.")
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

    labelled: Names = option(
        (), "Files of labelled rows to learn from. Default: the rows of DATA that have a label.", "data"
    )
    test: Names = option((), "Files of labelled rows to score the model on. They are never learned from.", "data")
    label_column: str = option(
        "label",
        "The column of labels, where an empty cell means unlabelled. A,B,C names a column of 0 and 1 for each label.",
    )
    label_case: Literal["fold", "keep"] | None = option(
        None,
        "`fold` reads Spam and spam as one label, and `keep` as two. Without this option, labels that differ only in "
        "case are refused.",
    )
    missing_labels: Names = option((), "Values of the label column that mean unlabelled, such as -1 or NA.")
    rename_labels: dict[str, str] | None = option(
        None, "Labels to rename as they are read, each as OLD=NEW, such as Sport=Sports."
    )
    keep_labels: Names = option(
        (), "Labels to accept as classes although they look like mistakes. '*' accepts them all."
    )
    source_column: str | None = option(None, SOURCE_HELP)
    weight_column: str | None = option(None, "A column of weights for the labelled rows. An empty cell means 1.")
    probabilities: bool = option(False, "Also write the probability of every class.")


@dataclass(frozen=True, kw_only=True)
class SentenceOptions(LearningJob):
    """Options for verbs that label each word of a sentence."""

    method: str = option("auto", "How to learn from the raw text.")
    features: Names = option(
        (),
        "How to represent words: by vectors or clusters that are learned from DATA, or by embedding:MODEL, a "
        "pretrained encoder's vector for each word in its sentence. Default: vectors and clusters for auto.",
    )
    text_column: str = option("text", "The column of raw text, or of lists of tokens. Default: `tokens`, else `text`.")
    tokeniser: Literal["treebank", "whitespace"] = option(
        "treebank",
        "How to cut raw text: `treebank` cuts it in the same way as the labelled sentences, and `whitespace` only at "
        "spaces.",
    )
    skip_bad_lines: bool = option(False, "Skip and count the CoNLL lines that cannot be read, rather than stop.")
    conllu: bool = option(False, "Also write the predictions for DATA as predictions.conllu.")
    encoder_runtime: EncoderRuntime = redefault(FeatureOptions, "encoder_runtime", "auto")
    clusters: Annotated[int, Meta(ge=2, le=2000)] = option(128, "How many Brown clusters to learn.")
    word_clusters: str | None = option(None, "Use the clusters of this `brown` run or `paths` file.", "run")

    @property
    def usual_features(self) -> Names:
        """What the method learns from the raw text, unless --features says."""
        return ()

    @property
    def representations(self) -> set[str]:
        """Those that are to be learned from the raw text."""
        return set(self.features) & set(LEARNED) or set(self.usual_features)

    @property
    def encoder(self) -> str | None:
        """The MODEL of --features embedding:MODEL."""
        return next((name.removeprefix(ENCODER) for name in self.features if name.startswith(ENCODER)), None)

    def check_features(self, teacher: str | None = None) -> None:
        encoders = [name for name in self.features if name not in LEARNED]
        for name in encoders:
            if not name.startswith(ENCODER) or name == ENCODER:
                raise ValueError(f"--features cannot be {name!r}.{nearest(name, [*LEARNED, f'{ENCODER}MODEL'])}")
        if len(encoders) > 1:
            raise ValueError(f"Give one {ENCODER}MODEL in --features.")
        refuse_without(self, ["encoder_runtime"], f"{ENCODER}MODEL", encoders or teacher)
        learns_clusters = "clusters" in self.representations and not self.word_clusters
        refuse_without(self, ["clusters"], "clusters to learn: give --features clusters", learns_clusters)


def is_language_model(teacher: object) -> bool:
    return isinstance(teacher, str) and teacher.startswith(LANGUAGE_MODEL)


@dataclass(frozen=True, kw_only=True)
class TeacherOptions(Job):
    """Options for verbs that can learn a fast model from a slow one."""

    teacher: str | None = option(
        None,
        "Train a fast model to imitate a slow one, and save only the fast one. The slow one is embedding:MODEL for a "
        "pretrained encoder, the folder of an earlier run or, in classify, llm:MODEL for a language model.",
        "run",
    )
    teacher_rows: Size | None = option(
        None,
        f"How many rows of DATA the teacher sees. Default: {TEACHER_ROWS:,}, or for an encoder as many as hold "
        f"{TEACHER_BYTES / 1e6:.0f} MB of text, from {FEWEST_TEACHER_ROWS:,} to {TEACHER_ROWS:,}. For a language "
        f"model it is {ASKED_ROWS:,}.",
    )

    @property
    def teacher_is_encoder(self) -> bool:
        return is_encoder(self.teacher)

    @property
    def teacher_is_language_model(self) -> bool:
        return is_language_model(self.teacher)

    def check_teacher(self) -> None:
        refuse_without(self, ["teacher_rows"], "--teacher", self.teacher)
        if self.teacher_is_language_model and not hasattr(self, "endpoint"):
            raise ValueError(f"Only classify can learn from a language model, and {self.verb} cannot.")
        if self.teacher in (EMBEDDING, f"{EMBEDDING}:"):
            raise ValueError(f"Name the teacher's model, as in --teacher {EMBEDDING}:{KINDS[EMBEDDING].example}.")


@dataclass(frozen=True, kw_only=True)
class ApplyingJob(Job):
    """A job that applies a saved model. Columns keep the names that it was trained with, unless renamed."""

    run: str = required("The folder of a finished run.", "run", positional=True)
    text_column: OneOrMore | None = option(None, "The column or columns of text. Default: as in training.")
    columns: dict[str, str] | None = option(
        None, "The names of other columns that differ from those in training, each as ROLE=NAME, such as label=topic."
    )
