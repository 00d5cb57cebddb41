"""A worker's part of one pass: a queue of shards, which its threads work through together."""

import asyncio
import sys
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import count
from math import ceil
from threading import Lock
from typing import TYPE_CHECKING, Any

from threadpoolctl import ThreadpoolController

from softcount.engine.line import Contact
from softcount.engine.messages import Order, Origins, Question, Recipe, Report, Topic
from softcount.engine.parcel import Failure, Packed, Parcel
from softcount.engine.relay.files import ClientFiles, client_files
from softcount.engine.tree import PartialSums

if TYPE_CHECKING:
    from softcount.engine.worker.depot import Depot

REPORT_SECONDS = 0.25  # the longest that the client waits for a report
TURN_SECONDS = 4.0  # after this a task takes no further shard, so that other jobs' tasks get a turn at its thread
PAUSE_SECONDS = 0.05


@dataclass(frozen=True)
class Shard:
    """A shard that a thread has begun."""

    number: int
    held: dict[str, Any]  # its values by layer, as far as they have been looked up


class Batch:
    """Its state belongs to the worker's event loop. The threads that compute reach it through `Depot.on_loop`."""

    def __init__(self, depot: "Depot", order: Order, recipe: Packed | None) -> None:
        self.order, self.sums = order, PartialSums(order.count)
        self.running: set[int] = set()
        self._depot, self._waiting = depot, deque(order.numbers)
        self._done: list[int] = []
        self._spent: list[str] = []  # layers that nothing will read once this pass has
        self._stopped = False
        # For the next report:
        self._finished: dict[int, Packed | None] = {}
        self._kept: list[tuple[str, int]] = []
        self._questions: list[Question] = []
        self._failure: Failure | None = None
        self._has_news = asyncio.Event()
        # What the client has been asked, and what it has said. The threads share the last three under the lock.
        self._answers: dict[int, asyncio.Future[Any]] = {}
        self._question_numbers = count()
        self._lock = Lock()
        self._delivered = {order.key: recipe} if recipe else {}
        self._recipes: dict[str, Recipe] = {}
        self._origins: dict[str, Origins] = {}

    # For the client

    async def report(self, spent: list[str]) -> Report:
        """Wait a moment, or until the batch ends or has a question, and say what has happened."""
        if spent != self._spent:
            self._spent = spent
            self._remove_spent(self._done)
        if self._waiting or self.running:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._has_news.wait(), REPORT_SECONDS)
        self._has_news.clear()
        sums = None if self._waiting or self.running else list(self.sums.nodes)
        report = Report(self._finished, self._kept, self._questions, len(self._waiting), self._failure, sums)
        self._finished, self._kept, self._questions = {}, [], []
        return report

    def answer(self, number: int, answer: Any) -> None:
        if waiting := self._answers.pop(number, None):
            waiting.set_result(answer)

    def give_up(self, share: float) -> list[int]:
        """Take the last `share` of the waiting shards off the queue, for another worker."""
        numbers = [self._waiting.pop() for _ in range(ceil(share * len(self._waiting)))]
        self._has_news.set()
        return numbers[::-1]

    def stop(self) -> None:
        """Begin no further shard, and fail those that are waiting for the client."""
        self._stopped = True
        self._waiting.clear()
        for number in list(self._answers):
            self.answer(number, _STOPPED)

    # In the threads

    def take_turn(self) -> None:
        """Work on shards until there are none left, or the turn is over. Dask gives each task its own context."""
        client_files.set(ClientFiles(self._depot.relayed, partial(self.ask, "file"), self._depot.remembered))
        deadline = time.monotonic() + TURN_SECONDS
        shard = self._depot.on_loop(self._next(deadline))
        while shard:
            outcome: Parcel | Packed | Failure | None
            try:
                outcome = self._work_on(shard)
            except BaseException as error:
                outcome = Failure.of(error)
            shard.held.clear()
            shard = self._depot.on_loop(self._finish_and_go_on(shard.number, outcome, deadline))

    def ask(self, topic: Topic, *arguments: object) -> Any:
        """Put a question to the client, and wait for its answer."""
        answer = self._depot.on_loop(self._ask(topic, arguments))
        if isinstance(answer, Failure):
            raise answer.rebuilt()
        return answer

    def _work_on(self, shard: Shard) -> Parcel | Packed | None:
        result = self._compute(self.order.key, shard)
        if self.order.kind == "sum":
            self.sums.add(shard.number, result)
            return None
        return Parcel.of(result) if self.order.kind == "cache" else Packed.of(result)

    def _compute(self, key: str, shard: Shard) -> Any:
        with self._lock:
            if key not in self._recipes:
                self._recipes[key] = (self._delivered.pop(key, None) or self.ask("recipe", key)).unpacked()
        recipe = self._recipes[key]
        sources = [self._value(layer, shard) for layer in recipe.sources]
        limit_threads()
        return recipe.function(shard.number, *sources)

    def _value(self, layer: str, shard: Shard) -> Any:
        """A shard's value in a layer: from this worker's shelves, from the client or another worker, or made anew."""
        if layer in shard.held:
            return shard.held[layer]
        number = shard.number
        if parcel := self._depot.on_loop(self._depot.find(layer, number)):
            return parcel.value
        origin = self._origin(layer, number)
        if isinstance(origin, Contact):
            origin = self._depot.on_loop(self._depot.fetch(origin, layer, number))
        value = origin.unpacked() if origin else self._compute(layer, shard)
        if self._origins[layer].worth_keeping:
            self._depot.on_loop(self._keep(layer, number, Parcel.of(value)))
        return value

    def _origin(self, layer: str, number: int) -> Packed | Contact | None:
        """Ask the client where a shard comes from. The same question covers the shards that will follow it."""
        with self._lock:
            known = self._origins[layer].shards if layer in self._origins else {}
            if number not in known:
                others = [one for one in self._depot.on_loop(self._unfinished()) if one != number and one not in known]
                origins: Origins = self.ask("origins", layer, [number, *others])
                self._origins[layer] = Origins(known | origins.shards, origins.worth_keeping)
            return self._origins[layer].shards.pop(number)

    # On the event loop, for the threads

    async def _next(self, deadline: float) -> Shard | None:
        while self._waiting and time.monotonic() < deadline and self._depot.is_short_of_memory():
            await asyncio.sleep(PAUSE_SECONDS)
        if not self._waiting or time.monotonic() >= deadline:
            if not self._waiting and not self.running:
                self._has_news.set()
            return None
        shard = Shard(self._waiting.popleft(), {})
        self.running.add(shard.number)
        # This saves the thread a trip to the event loop for each source. It meets any error when it looks for itself.
        with suppress(Exception):
            for layer in self.order.sources:
                if parcel := self._depot.shelves.find(layer, shard.number):
                    shard.held[layer] = parcel.value
        return shard

    async def _finish_and_go_on(
        self, number: int, outcome: Parcel | Packed | Failure | None, deadline: float
    ) -> Shard | None:
        self.running.remove(number)
        if isinstance(outcome, Parcel):
            outcome = await self._keep(self.order.key, number, outcome)
        if isinstance(outcome, Failure):
            self._failure = self._failure or outcome
            self._waiting.clear()
            self._has_news.set()
        else:
            self._finished[number] = outcome
            self._done.append(number)
            self._remove_spent([number])
        return await self._next(deadline)

    async def _keep(self, layer: str, number: int, parcel: Parcel) -> Failure | None:
        try:
            self._depot.shelves.keep(layer, number, parcel)
        except Exception as error:  # a value that is too large for memory, and cannot be pickled either
            return Failure.of(error)
        self._kept.append((layer, number))
        return None

    async def _unfinished(self) -> list[int]:
        return [*self.running, *self._waiting]

    async def _ask(self, topic: Topic, arguments: tuple[object, ...]) -> Any:
        if self._stopped:
            return _STOPPED
        question = Question(next(self._question_numbers), topic, arguments)
        self._answers[question.number] = answer = asyncio.get_running_loop().create_future()
        self._questions.append(question)
        self._has_news.set()
        return await answer

    def _remove_spent(self, numbers: list[int]) -> None:
        for layer in self._spent:
            self._depot.shelves.remove(layer, numbers)


_STOPPED = Failure.of(ConnectionError("The pass has been stopped."))


def limit_threads() -> None:
    """BLAS gives other bits on two threads than on one."""
    _thread_pools(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """The process's BLAS and OpenMP pools. The search takes milliseconds, so it is repeated only after an import."""
    return ThreadpoolController()
