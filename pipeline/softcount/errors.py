"""The failures that reach a user as one message, with no traceback."""


class InputError(ValueError):
    """Bad input or usage. The message names the file, the place and the mend."""


class RunError(RuntimeError):
    """The input was fine but the run failed, say because the cluster went away."""
