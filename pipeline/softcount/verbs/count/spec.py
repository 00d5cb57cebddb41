"""The options of `count`."""

from dataclasses import dataclass
from typing import Literal

from softcount.jobs.options import ApplyingJob, WritingJob
from softcount.option import Names, option, refuse_without


@dataclass(frozen=True, kw_only=True)
class Spec(WritingJob, ApplyingJob):
    """Estimate the share of each class in DATA, or in each group of its rows, with 95% intervals."""

    verb = "count"
    performer = "softcount.verbs.count.task:perform"
    leading = ("out", "by", "checked", "text_column")

    out: str | None = option(
        None,
        "A .csv, .jsonl, .xlsx or .parquet file to write, or else a folder. A page of plots goes beside it.",
        "output",
    )
    overwrite: bool = option(False, "Replace the file that --out names, or the counts in that folder.", "circumstance")
    by: Names = option(
        (),
        "The columns whose values make the groups. COLUMN:month cuts dates into months, and so do :day, :week, "
        ":quarter and :year. Default: DATA is one group.",
    )
    checked: Names = option(
        (),
        "Files of labelled rows that were drawn from DATA at random. They are needed for intervals, unless DATA is "
        "the corpus from which the run's own check rows were drawn.",
        "data",
    )
    label_column: str | None = option(None, "The column of labels in --checked. Default: as in training.")
    date_order: Literal["dmy", "mdy"] | None = option(
        None, "Whether 3/4/2025 has the day first (`dmy`) or the month (`mdy`), if no date in the column shows it."
    )

    def __post_init__(self) -> None:
        refuse_without(self, ["label_column"], "--checked", self.checked)

    def writes_one_file(self) -> bool:
        from softcount.verbs.shared.one_file import named_file  # A spec imports nothing heavy.

        return named_file(self.out, conllu=False) is not None
