"""The options of `predict`."""

from dataclasses import dataclass

from softcount.tasks.options import Applying, Writing, option


@dataclass(frozen=True, kw_only=True)
class Spec(Writing, Applying):
    """Apply a saved model, writing Parquet parts with a row for each row of DATA."""

    probabilities: bool = option(False, "Also write the probability of every class.")
    conllu: bool = option(False, "For a tagger: write predictions.conllu in place of the Parquet parts.")
