"""The options of `import`."""

from dataclasses import dataclass

from softcount.tasks.options import Names, Writing, option


@dataclass(frozen=True, kw_only=True)
class Spec(Writing):
    """Turn files of any format into a sharded Parquet corpus."""

    keep_columns: Names = option((), "The columns to keep beside the id, text and label. Default: all.")
    text_column: str = option("text", "The column to write as `text`.")
    label_column: str = option("label", "The column to write as `label`.")
    sentences: bool = option(False, "Write a row for each sentence. Its source row's id goes in `document`.")
