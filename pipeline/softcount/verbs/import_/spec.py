"""The options of `import`."""

from dataclasses import dataclass

from softcount.jobs.options import CarryingJob
from softcount.option import Names, OneOrMore, option


@dataclass(frozen=True, kw_only=True)
class Spec(CarryingJob):
    """Turn files of any format into a sharded Parquet corpus."""

    verb = "import"
    performer = "softcount.verbs.import_.task:perform"
    leading = ("out", "text_column", "label_column", "keep_columns", "sentences")

    keep_columns: Names = option((), "The columns to keep beside the id, text and label. Default: all.")
    text_column: OneOrMore = option(
        "text", "The column to write as `text`. Several are joined, with a blank line between."
    )
    label_column: str = option("label", "The column to write as `label`.")
    sentences: bool = option(False, "Write a row for each sentence. Its source row's id goes in `document`.")
