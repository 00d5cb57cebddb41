"""Commands that a summary offers, spelt so that they can be pasted."""

from collections.abc import Sequence
from shlex import join

from softcount.corpus.columns.column import Columns
from softcount.jobs.options import ReadingOptions, WritingJob

CHECK_ROWS = 200  # With so many, a share is known to within about five points.
CHECK_FILE = "check.csv"


def drawing_checks(job: WritingJob, run: str, columns: Columns, kept: Sequence[str] = ()) -> str:
    """The command that draws check rows from a job's DATA, for a model that reads these columns and answers."""
    is_text = columns.keys() == {"text", "label"}  # Otherwise only the run can say what the columns are.
    words = ["softcount", "suggest", *([] if is_text else [run]), *job.data, "--random", "--count", str(CHECK_ROWS)]
    for role in columns if is_text else ():
        if (names := [part.names[0] for part in columns[role].parts()]) != [role]:
            words += [f"--{role}-column", *names]
    for name in ReadingOptions.__annotations__:
        if value := getattr(job, name):
            words += [f"--{name}", *([value] if isinstance(value, str) else map("=".join, value.items()))]
    return join([*words, *(["--keep-columns", *dict.fromkeys(kept)] if kept else []), "--out", CHECK_FILE])
