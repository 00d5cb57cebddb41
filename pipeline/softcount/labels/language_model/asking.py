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
LAST_SECONDS = 20  # for requests that are under way when the run stops. They are paid for, but the user is waiting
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
        """`keep` gets each reply with its text's place, in the request's own thread, which no interruption reaches."""

        def request(place: int) -> Reply:
            if not (reply := self.chat.ask(texts[place])).failure:
                keep(place, reply)
            return reply

        threads, waiting, started = ThreadPoolExecutor(self.concurrency), set[Future[Reply]](), 0
        try:
            while waiting or started < len(texts):
                while started < len(texts) and len(waiting) < (self.concurrency if self.chat.has_replied else 1):
                    waiting.add(threads.submit(request, started))
                    started, self.sent = started + 1, self.sent + 1
                for done in wait(waiting, CHECK_SECONDS, FIRST_COMPLETED).done:
                    waiting.remove(done)
                    self._count(done.result())
                    if (finished := self.sent - len(waiting)) % NOTED_ROWS == 0:
                        self.watcher.note(f"The language model has been asked about {finished:,} rows.")
        finally:
            threads.shutdown(wait=False)
            if waiting:
                self.watcher.note(f"Waiting up to {LAST_SECONDS} seconds for the answers that are on their way.")
                wait(waiting, LAST_SECONDS)

    def _count(self, reply: Reply) -> None:
        if reply.failure:
            self.failed, self.last_failure = self.failed + 1, reply.failure
            self._strain += FAILURE_COST
            if self.failed == 1:  # With time-outs, it may be long before the run gives up.
                self.watcher.note(f"A row got no reply from the language model: {reply.failure.rstrip('.')}.")
        elif reply.label is None:
            self.invalid, self.last_invalid = self.invalid + 1, reply.quoted
            self._strain += 1
        else:
            self._strain = max(0, self._strain - 1)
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
