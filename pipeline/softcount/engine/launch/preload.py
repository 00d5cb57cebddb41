"""Dask runs this in each worker process of an embedded cluster."""

import signal


def dask_setup(worker: object) -> None:
    """Ignore Ctrl-C, which reaches every process of the terminal. The client acts on it, and closes the workers."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
