"""The options of `lookup`."""

from dataclasses import dataclass

from softcount.jobs.options import Job
from softcount.option import Count, Names, option, required


@dataclass(frozen=True, kw_only=True)
class Spec(Job):
    """Print the Brown cluster of each word, and its neighbours in the tree."""

    verb = "lookup"
    performer = "softcount.verbs.lookup.task:perform"
    leading = ("neighbours",)

    run: str = required("The folder of a finished `brown` run, or a `paths` file.", "run", positional=True)
    words: Names = required("The words to look up.", positional=True)
    neighbours: Count = option(10, "How many neighbours to print.")
