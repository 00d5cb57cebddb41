"""The options of `label`."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from softcount.jobs.options import CarryingJob, ReadingOptions, SchedulerOptions
from softcount.option import Count, Names, OneOrMore, option, redefault, required


@dataclass(frozen=True, kw_only=True)
class Spec(ReadingOptions, SchedulerOptions):
    """Label rows in the browser, while a model learns from them and says how good it is."""

    verb = "label"
    performer = "softcount.verbs.label.task:perform"
    leading = (
        "out",
        "labelled",
        "class_names",
        "multi_label",
        "entities",
        "features",
        "keep_columns",
        "source",
        "port",
        "browser",
    )

    data: Names = redefault(CarryingJob, "data", ())
    out: str = required("The folder for the answers. The same command continues the work in it.", "output")
    labelled: Names = option((), "Files of rows that are labelled already. They are copied into the answers.", "data")
    class_names: Names = option(
        (), "Files that list classes to begin with, with the column `label` and optionally `description`.", "data"
    )
    multi_label: bool = option(False, "Let a row have any number of labels.")
    entities: bool = option(False, "Mark spans of the text, for `tag`.")
    features: Names = option((), "As in `classify`, or with --entities as in `tag`.")
    source: Annotated[str, Meta(pattern=r"\S")] | None = option(
        None, "The name under which answers are recorded. Default: your user name.", "circumstance"
    )
    port: Annotated[int, Meta(ge=0, le=65535)] = option(
        0, "The port to listen on, on loopback. 0 takes any that is free.", "circumstance"
    )
    browser: bool = option(True, "Open the link in a browser.", "circumstance")

    text_column: OneOrMore = option("text", "The column of text. Several columns are read as one text.")
    label_column: str = option("label", "The column of labels, in --labelled and in the answers.")
    id_column: str = option("id", "The column that identifies a row. If there is none, rows are numbered from 0.")
    keep_columns: Names = option((), "Further columns to show with each row, and to copy to the answers.")
    seed: Count = option(0, "The seed of every random choice.")

    def __post_init__(self) -> None:
        if self.multi_label and self.entities:
            raise ValueError("--multi-label and --entities are different kinds of answer. Give only one.")
        if self.entities and self.label_column != "label":
            raise ValueError("With --entities, the answers are in `spans` or `tags`. Leave out --label-column.")
