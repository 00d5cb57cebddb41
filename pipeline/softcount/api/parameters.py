"""The estimators' parameters. `make options` writes this file from the verbs' specs."""

# fmt: off
# ruff: noqa: E501

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal


@dataclass(kw_only=True, eq=False, repr=False)
class SchedulerParameters:
    scheduler: str | PathLike[str] | None = None
    workers: int | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class ReadingParameters:
    format: str | Mapping[str, str] | None = None
    encoding: str | Mapping[str, str] | None = None
    header: str | Mapping[str, str] | None = None
    sheet: str | Mapping[str, str] | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class WritingParameters(ReadingParameters, SchedulerParameters):
    out: str | PathLike[str] | None = None
    overwrite: bool = False


@dataclass(kw_only=True, eq=False, repr=False)
class CarryingParameters(WritingParameters):
    id_column: str = "id"
    keep_columns: Sequence[str] = ()


@dataclass(kw_only=True, eq=False, repr=False)
class LearningParameters(CarryingParameters):
    seed: int = 0
    sample: int | None = None
    profile: bool = False


@dataclass(kw_only=True, eq=False, repr=False)
class RoundParameters:
    rounds: int = 10
    tolerance: float = 0.0001


@dataclass(kw_only=True, eq=False, repr=False)
class AlignParameters(RoundParameters, LearningParameters):
    rounds: int = 4
    test: Any = ()
    method: Literal["hmm", "ibm1", "ibm2"] = "hmm"
    ibm1_rounds: int = 1
    ibm2_rounds: int = 2
    agreement: bool = True
    smoothing: bool = True
    symmetrise: Literal["posterior", "intersection", "union", "grow-diag-final-and", "forward", "backward"] = "posterior"
    threshold: float = 0.1
    max_length: int = 250
    max_table: int = 4000000
    source_column: str = "source"
    target_column: str = "target"
    links_column: str = "links"
    tokeniser: Literal["whitespace", "punctuation"] = "whitespace"
    lowercase: bool = True


@dataclass(kw_only=True, eq=False, repr=False)
class TokenParameters:
    text_column: str | Sequence[str] = "text"
    tokeniser: Literal["words", "punctuation", "whitespace"] = "words"
    lowercase: bool = True


@dataclass(kw_only=True, eq=False, repr=False)
class BrownParameters(LearningParameters, RoundParameters, TokenParameters):
    tokeniser: Literal["words", "punctuation", "whitespace"] = "punctuation"
    rounds: int = 30
    tolerance: float = 0.0005
    clusters: int | None = None
    method: Literal["exchange", "merge"] = "exchange"
    max_vocabulary: int = 262144
    min_count: int = 1


@dataclass(kw_only=True, eq=False, repr=False)
class TermParameters(TokenParameters):
    ngrams: int = 1
    stop_words: str | PathLike[str] | None = None
    weighting: Literal["tf-idf", "counts", "binary"] = "tf-idf"
    normalise: bool = True
    max_vocabulary: int = 262144
    min_rows: int = 3
    max_share: float = 1.0


@dataclass(kw_only=True, eq=False, repr=False)
class FeatureParameters(TermParameters, LearningParameters):
    features: Sequence[str] = ()
    dimensions: int = 200
    encoder_runtime: Literal["auto", "onnx", "onnx-8bit", "sentence-transformers"] = "auto"
    vector_column: str | None = None
    feature_columns: Sequence[str] = ()
    categorical_columns: Sequence[str] = ()
    decimal_mark: Literal["point", "comma"] | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class LabelParameters(FeatureParameters):
    labelled: Any = ()
    test: Any = ()
    label_column: str = "label"
    label_case: Literal["fold", "keep"] | None = None
    missing_labels: Sequence[str] = ()
    rename_labels: Mapping[str, str] | None = None
    keep_labels: Sequence[str] = ()
    source_column: str | None = None
    weight_column: str | None = None
    probabilities: bool = False


@dataclass(kw_only=True, eq=False, repr=False)
class NeighbourParameters:
    k: int = 9
    metric: Literal["euclidean", "cosine"] = "euclidean"


@dataclass(kw_only=True, eq=False, repr=False)
class MethodParameters(NeighbourParameters):
    method: Literal["auto", "supervised", "em", "hard-em", "self-training", "co-training", "co-em", "tri-training", "label-propagation", "s3vm", "cluster-then-label"] = "auto"
    unlabelled_weight: float | None = None
    learner: Any = ()
    smoothing: float = 0.03
    cost: float | None = None
    start: str | PathLike[str] | None = "baseline"
    restarts: int = 1
    components: int = 1
    clusters: int | None = None
    alpha: float = 0.95
    anchors: int | None = None
    variant: str | None = None
    views: Sequence[str] = ()
    threshold: float = 0.0
    pool: int | None = None
    throttle: int | None = None
    balance: bool = True
    sharpen: bool = True
    max_pseudo_labels: int = 50000


@dataclass(kw_only=True, eq=False, repr=False)
class TeacherParameters:
    teacher: str | PathLike[str] | None = None
    teacher_rows: int | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class LanguageModelParameters(TeacherParameters):
    endpoint: str | None = None
    instructions: str | None = None
    concurrency: int = 4
    request_timeout: float = 120.0


@dataclass(kw_only=True, eq=False, repr=False)
class ClassifyParameters(LanguageModelParameters, MethodParameters, RoundParameters, LabelParameters):
    checked: Any = ()
    seed_words: Any = ()
    class_names: Any = ()
    dev: Any = ()
    class_mix: Literal["estimated", "labelled", "free"] | Mapping[str, float] = "estimated"
    folds: int = 4
    precision: float | str | Mapping[str, float] | Sequence[float | str | Mapping[str, float]] | None = None
    other: str | None = None
    export: float | None = None
    tune_encoder: bool = False
    classes: int | None = None
    multi_label: bool = False
    label_separator: str | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class ClusterParameters(RoundParameters, FeatureParameters):
    dimensions: int = 50
    rounds: int = 30
    tolerance: float = 1e-05
    clusters: int | Literal["auto"] | None = None
    fewest_clusters: int = 2
    most_clusters: int = 20
    method: Literal["k-means", "naive-bayes", "gaussian-mixture", "ward", "single", "complete", "average"] = "k-means"
    start: Literal["contrast", "k-means++", "random", "ward"] | None = None
    restarts: int | None = None
    covariance: Literal["diagonal", "full"] = "diagonal"
    smoothing: float = 0.1
    test: Any = ()
    label_column: str = "label"


@dataclass(kw_only=True, eq=False, repr=False)
class CondenseParameters(NeighbourParameters, RoundParameters, LabelParameters):
    rounds: int = 1
    method: Literal["scnn", "cnn", "editing", "semi-supervised-editing", "knn"] = "scnn"
    budget: int | None = None
    teacher: str | PathLike[str] | None = None
    doubt: float = 0.55
    margin: float = 0.55
    threshold: float = 0.9
    guide: float = 2.0
    pool: int = 10000
    keep_pseudo_labels: bool = False


@dataclass(kw_only=True, eq=False, repr=False)
class GrammarParameters(LearningParameters):
    method: Literal["inside-outside", "supervised"] = "inside-outside"
    labelled: Any = ()
    dev: Any = ()
    test: Any = ()
    max_length: int = 40
    text_column: str = "text"
    tree_column: str = "tree"
    tokeniser: Literal["treebank", "punctuation", "whitespace"] = "treebank"
    vertical: int = 2
    horizontal: int = 1
    rounds: int | None = None
    tolerance: float = 1e-05
    unlabelled_weight: float = 0.2
    keep: Literal["best", "last"] = "best"
    tags: int = 16
    phrases: int = 8
    restarts: int = 3


@dataclass(kw_only=True, eq=False, repr=False)
class SentenceParameters(LearningParameters):
    method: str = "auto"
    features: Sequence[str] = ()
    text_column: str = "text"
    tokeniser: Literal["treebank", "whitespace"] = "treebank"
    skip_bad_lines: bool = False
    conllu: bool = False
    encoder_runtime: Literal["auto", "onnx", "onnx-8bit", "sentence-transformers"] = "auto"
    clusters: int = 128
    word_clusters: str | PathLike[str] | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class ParseParameters(SentenceParameters):
    method: Literal["auto", "supervised"] = "auto"
    labelled: Any = ()
    dev: Any = ()
    test: Any = ()
    tag_column: str = "tags"
    head_column: str = "heads"
    relation_column: str = "relations"
    pool: int = 300000


@dataclass(kw_only=True, eq=False, repr=False)
class TagParameters(TeacherParameters, RoundParameters, SentenceParameters):
    method: Literal["auto", "supervised", "baum-welch", "self-training", "tri-training", "stacking", "scnn"] = "auto"
    features: Sequence[str] = ()
    teacher: str | None = None
    teacher_rows: int | None = None
    labelled: Any = ()
    checked: Any = ()
    dev: Any = ()
    test: Any = ()
    source_column: str | None = None
    tag_column: str = "tags"
    learner: Any = ()
    variant: str | None = None
    pool: int = 300000
    threshold: float = 0.9
    unlabelled_weight: float = 1.0
    keep_best: bool = True
    dictionary: str | PathLike[str] | None = None
    states: int | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class TopicsParameters(LearningParameters, RoundParameters, TokenParameters):
    rounds: int = 20
    tolerance: float = 0.0
    topics: int | None = None
    method: Literal["gibbs", "variational"] = "gibbs"
    sweeps: int = 15
    restarts: int = 2
    held_out: float = 0.02
    top_words: int = 10
    find_stop_words: bool = True
    stop_words: str | PathLike[str] | None = None
    ngrams: int = 1
    max_vocabulary: int = 100000
    min_rows: int = 3
    max_share: float = 1.0
