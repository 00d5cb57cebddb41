"""Work that is done again in a thread of its own whenever what it reads has changed."""

import logging
import time
from collections.abc import Callable
from threading import Condition, Thread

from softcount.errors import InputError


class Background:
    def __init__(self, name: str, work: Callable[[], None], rests: bool = False) -> None:
        """One that `rests` pauses for as long as it has just worked, unless somebody is waiting for it."""
        self.problem: str | None = None  # why it last failed
        self._work, self._rests = work, rests
        self._asked = self._done = self._waiting = 0
        self._stopped, self._changed = False, Condition()
        self._thread = Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    @property
    def is_behind(self) -> bool:
        return self._done < self._asked

    def ask(self) -> None:
        """Any number of requests that come while it is at work are met by one more turn."""
        with self._changed:
            self._asked += 1
            self._changed.notify_all()

    def wait(self, seconds: float | None = None) -> None:
        with self._changed:
            self._waiting += 1
            self._changed.notify_all()
            try:
                self._changed.wait_for(lambda: self._stopped or not self.is_behind, seconds)
            finally:
                self._waiting -= 1

    def stop(self, seconds: float) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()
        self._thread.join(seconds)

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._stopped or self.is_behind)
                asked, start = self._asked, time.monotonic()
            if self._stopped:
                return
            try:
                self._work()
                self.problem = None
            except Exception as error:  # Labelling goes on without it, and the page says why.
                self.problem = str(error) or repr(error)
                if not (self._stopped or isinstance(error, InputError | OSError)):
                    logging.getLogger(__name__).exception("%s failed.", self._thread.name)
            with self._changed:
                self._done = asked
                self._changed.notify_all()
                if self._rests:
                    self._changed.wait_for(lambda: self._stopped or self._waiting, time.monotonic() - start)
