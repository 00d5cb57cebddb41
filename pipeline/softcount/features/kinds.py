"""The kinds of features that --features and --views name.

`--help` reads this table and must answer at once, so an entry names its code and does not import it.
"""

from dataclasses import dataclass

from softcount.option import Names

COLUMN, RUN, TABLE, VECTOR = "column", "run", "table", "vector"  # the kinds that read other columns than the text
EMBEDDING = "embedding"
TUNED = "tuned encoder"  # the name of the features that --tune-encoder adds. They have seen the labels.


@dataclass(frozen=True)
class FeatureKind:
    location: str  # "module:function" of (Featuriser, argument) -> FittedFeatures, under softcount.features
    options: Names = ()  # the options that it reads. Any that only other kinds list are refused
    argument: str = ""  # what must follow a colon in its name, as the help spells it. A MODEL may be a local folder
    example: str = ""  # of that argument
    words_beside: bool = False  # whether `auto` also uses the `words` features with this kind


TOKENS = ("tokeniser", "lowercase", "stop_words")
WEIGHTS = ("weighting", "normalise", "max_vocabulary", "min_rows", "max_share")
WORDS = (*TOKENS, *WEIGHTS, "ngrams")

KINDS = {
    "words": FeatureKind("featuriser:words", WORDS),
    "characters": FeatureKind("featuriser:characters", (*TOKENS, *WEIGHTS)),
    "lsa": FeatureKind("dense.lsa:lsa_features", (*WORDS, "dimensions")),
    EMBEDDING: FeatureKind(
        "pretrained.embedding:embedding_features",
        ("encoder_runtime",),
        argument="MODEL",
        example="Xenova/all-MiniLM-L6-v2",
        words_beside=True,
    ),
    RUN: FeatureKind("featuriser:earlier_run", WEIGHTS, argument="RUN", example="runs/topics"),
    VECTOR: FeatureKind("dense.measurements:vector_features"),
    TABLE: FeatureKind("dense.measurements:table_features"),
    COLUMN: FeatureKind("featuriser:text_column", WORDS, argument="NAME", example="title"),
}


def kind_of(name: str) -> FeatureKind:
    """Look up a name, which is a kind or `kind:argument`."""
    return KINDS[name.partition(":")[0]]


def is_encoder(name: object) -> bool:
    """Whether the value of an option names a pretrained encoder, as `embedding:MODEL`."""
    return isinstance(name, str) and name.startswith(f"{EMBEDDING}:")


def spelt_kinds() -> str:
    """List the kinds for the help of --features, without those that have options of their own."""
    named = {name: kind for name, kind in KINDS.items() if name not in (COLUMN, TABLE, VECTOR)}
    return ", ".join(f"{name}:{kind.argument}" if kind.argument else name for name, kind in named.items())
