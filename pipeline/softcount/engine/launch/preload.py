"""Dask runs this in each worker process of an embedded cluster."""

import signal


def dask_setup(worker: object) -> None:
    """Ctrl-C reaches every process of the terminal. Only the client should act on it, and then close the workers."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
