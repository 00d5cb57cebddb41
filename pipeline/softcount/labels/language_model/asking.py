"""Asking about many rows, a few at a time, and giving up when most of them get no label."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

from softcount.engine.watcher import Watcher
from softcount.errors import InputError, RunError
from softcount.labels.language_model.chat import Chat, Reply

PATIENCE = 20
"""How far the rows with no label may outnumber those with one, over any stretch. Less would stop by chance."""
FAILURE_COST = 5  # of that patience. A request that fails has been tried several times already.
CHECK_SECONDS = 0.1
NOTED_ROWS = 50  # between two notes on the progress


@dataclass
class Asker:
    chat: Chat
    concurrency: int
    watcher: Watcher
    sent: int = 0
    invalid: int = 0  # replies that gave no class
    failed: int = 0  # rows that got no reply
    last_invalid: str = ""
    last_failure: str = ""
    _strain: int = 0

    def ask(self, texts: Sequence[str], keep: Callable[[int, Reply], None]) -> None:
        """`keep` gets each reply as it comes, with its text's place. After an error, those on their way are awaited."""
        threads, waiting, started = ThreadPoolExecutor(self.concurrency), dict[Future[Reply], int](), 0
        error: Exception | None = None
        try:
            while waiting or (started < len(texts) and not error):
                room = self.concurrency if self.chat.has_replied else 1
                while started < len(texts) and len(waiting) < room and not error:
                    self.watcher.check()
                    waiting[threads.submit(self.chat.ask, texts[started])] = started
                    started, self.sent = started + 1, self.sent + 1
                for done in wait(waiting, CHECK_SECONDS, FIRST_COMPLETED).done:
                    try:
                        self._receive(done.result(), waiting[done], keep)
                    except (InputError, RunError) as raised:
                        error = error or raised
                    del waiting[done]
                    if (finished := self.sent - len(waiting)) % NOTED_ROWS == 0:
                        self.watcher.note(f"The language model has been asked about {finished:,} rows.")
        finally:
            threads.shutdown(wait=False)
        if error:
            raise error

    def _receive(self, reply: Reply, place: int, keep: Callable[[int, Reply], None]) -> None:
        if reply.failure:
            self.failed, self.last_failure = self.failed + 1, reply.failure
            self._strain += FAILURE_COST
        elif reply.label is None:
            self.invalid, self.last_invalid = self.invalid + 1, reply.quoted
            self._strain += 1
        else:
            self._strain = max(0, self._strain - 1)
        if not reply.failure:
            keep(place, reply)
        if self._strain >= PATIENCE:
            raise self.why_unlabelled()

    def why_unlabelled(self) -> Exception:
        if FAILURE_COST * self.failed > self.invalid:
            return RunError(
                f"The language model gave no reply for {self.failed:,} of {self.sent:,} rows. For the last, "
                f"{self.last_failure.rstrip('.')}. The same command will go on from the answers so far."
            )
        return InputError(
            f"For {self.invalid:,} of {self.sent:,} rows the language model's answer was none of the classes, as in "
            f"{self.last_invalid!r}. Try another model, or clearer --class-names or --instructions."
        )
