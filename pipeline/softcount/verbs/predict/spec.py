"""The options of `predict`."""

from dataclasses import dataclass

from softcount.jobs.options import ApplyingJob, CarryingJob
from softcount.option import option


@dataclass(frozen=True, kw_only=True)
class Spec(CarryingJob, ApplyingJob):
    """Apply a saved model, writing one file or a folder of Parquet parts, with a row for each row of DATA."""

    verb = "predict"
    performer = "softcount.verbs.predict.task:perform"
    leading = ("out", "text_column", "keep_columns", "probabilities", "explain")

    out: str | None = option(
        None, "A .csv, .jsonl, .xlsx or .parquet file to write, or else a folder for Parquet parts.", "output"
    )
    overwrite: bool = option(
        False, "Replace the file that --out names, or the predictions in that folder.", "circumstance"
    )
    probabilities: bool = option(False, "Also write the probability of every class.")
    explain: bool = option(False, "For a classifier: also write the words that weighed most for each row.")
    conllu: bool = option(False, "For a tagger or a parser: write predictions.conllu in place of the Parquet parts.")

    def writes_one_file(self) -> bool:
        from softcount.verbs.shared.one_file import named_file  # A spec imports nothing heavy.

        return named_file(self.out, self.conllu) is not None
