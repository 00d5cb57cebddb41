"""Ending a command: by Ctrl-C or SIGTERM, which both stop it tidily, and without delay once it is done."""

import atexit
import logging
import os
import signal
import sys
import time
from contextlib import suppress
from threading import Timer
from typing import NoReturn

TIDYING_SECONDS = 5  # for which further signals are ignored: `timeout` sends two, and people press twice
RETRY_SECONDS = 0.05


class Interrupts:
    """Turns a signal into a KeyboardInterrupt, and remembers it, since a library may turn that into another error."""

    def __init__(self) -> None:
        self.received = False
        self._ignored_until = 0.0

    def listen(self) -> None:
        signal.signal(signal.SIGTERM, self._interrupt)
        if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # as it is for a script's background job
            signal.signal(signal.SIGINT, self._interrupt)
        sys.unraisablehook = self._unraisable

    def ignore(self) -> None:
        """There is nothing left to stop."""
        self._ignored_until = float("inf")

    def _interrupt(self, number: int, frame: object) -> None:
        if time.monotonic() >= self._ignored_until:
            self.received, self._ignored_until = True, time.monotonic() + TIDYING_SECONDS
            logging.disable()  # libraries complain of whatever is cut short
            raise KeyboardInterrupt

    def _unraisable(self, error: "sys.UnraisableHookArgs") -> None:
        """Python drops an exception that is raised in a finaliser or a callback, so interrupt again after that."""
        if error.exc_type is KeyboardInterrupt:
            self._ignored_until = 0.0
            Timer(RETRY_SECONDS, signal.raise_signal, [signal.SIGTERM]).start()
        elif error.exc_type is not SystemExit and not self.received:  # SystemExit is what ends a job's thread
            sys.__unraisablehook__(error)


def exit_at_once(status: int) -> NoReturn:
    """Python's own exit is slow to take its modules apart, and waits for any work that is left in a compiled loop."""
    atexit._run_exitfuncs()
    with suppress(OSError):
        print(end="", flush=True)
    os._exit(status)
