"""The failures that reach a user as one message, with no traceback."""

from collections.abc import Sequence
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input or usage. The message names the file, the place and the mend."""


class RunError(RuntimeError):
    """The input was fine but the run failed, say because the cluster went away."""


class Disconnected(RunError):
    """The run has lost touch with its scheduler."""


class Cancelled(RunError):
    """`softcount cancel` has asked the run to stop."""


def nearest(word: str, choices: list[str]) -> str:
    """The mend for a misspelt word."""
    close = get_close_matches(word, choices, 1)
    return f" Did you mean {close[0]!r}?" if close else f" The choices are: {', '.join(choices)}."


def some_of(names: Sequence[str], limit: int = 8) -> str:
    """The first names for a message, and how many more there are."""
    return ", ".join(names[:limit]) + (f", and {len(names) - limit:,} more" if len(names) > limit else "")
