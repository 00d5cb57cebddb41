"""One pass, as the client's event loop drives it: sharing out the shards, following the workers, taking the result.

The scheduler sees only the tasks that lend the workers' threads to the pass, about one for each thread.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Coroutine, Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count as count_from
from math import ceil
from typing import Any

from dask.task_spec import Task
from distributed import Future as TaskFuture

from softcount.engine.layers import Layer
from softcount.engine.line import Lost
from softcount.engine.members import Member
from softcount.engine.messages import Kind, Order, Question, Report
from softcount.engine.parcel import Failure, Packed
from softcount.engine.relay.serving import serve
from softcount.engine.roster import POLL_SECONDS, RESUME, Roster
from softcount.engine.tree import Node
from softcount.engine.worker.batch import TURN_SECONDS
from softcount.engine.worker.depot import Depot, take_turn
from softcount.errors import RunError

WORTH_SHARING = 1.0  # seconds of waiting work, beyond which an idle worker takes some, although shards must then move
MOST_LOSSES = 3  # of workers that were on one shard, before the pass gives up
RELEASE_SECONDS = 1.0  # for a batch's tasks to end by themselves, so that the dashboard shows them as finished


@dataclass(eq=False)
class Assignment:
    """The client's record of a batch."""

    name: str
    member: Member
    numbers: list[int]
    waiting: int = 0  # shards that the worker has not begun, as last reported
    done: int = 0
    sums: list[Node] | None = None  # once it is over
    began: float = field(default_factory=time.monotonic)

    @property
    def age(self) -> float:
        return time.monotonic() - self.began

    @property
    def seconds_waiting(self) -> float:
        """How long the shards that have not begun would take, at the pace so far."""
        return self.waiting * self.age / max(self.done, 1) if self.age > WORTH_SHARING else 0


def shares(numbers: Sequence[int], threads: Sequence[int]) -> list[list[int]]:
    """Cut the shards into a run of neighbours for each worker, in proportion to its threads.

    The same workers always get the same runs, so shards stay where they are from pass to pass. Rounding up leaves the
    last workers less or nothing, which makes the pass no longer, and its sum cheaper.
    """
    runs, start = [], 0
    for own in threads:
        stop = start + ceil(len(numbers) * own / sum(threads))
        runs.append(list(numbers[start:stop]))
        start = stop
    return runs


class Pass:
    """Computes the layer's recipe for each of `count` shards. Only a pass of the kind "cache" keeps that layer."""

    outcome: Future[Any]  # of `run`, once that has been started

    def __init__(self, roster: Roster, name: str, kind: Kind, layer: Layer, count: int) -> None:
        self.name, self.kind, self.layer, self.count = name, kind, layer, count
        self.finished: dict[int, Packed | None] = {}
        self._roster, self._layers = roster, {one.key: one for one in layer.lineage()}
        self._unassigned = list(range(count))
        self._assignments: list[Assignment] = []
        self._activities: set[asyncio.Task[None]] = set()
        self._losses: Counter[int] = Counter()
        self._serials = count_from()

    async def run(self) -> Packed | list[Packed | None] | None:
        """The sum, each shard's result, or nothing, by the kind of pass."""
        try:
            for maker in [source.maker for source in self.layer.sources if source.maker]:
                await asyncio.shield(asyncio.wrap_future(maker.outcome))
            while True:
                await self._finish_shards()
                if self.kind != "sum":
                    return [self.finished[number] for number in range(self.count)] if self.kind == "gather" else None
                try:
                    return await self._total()
                except Lost as lost:
                    self._roster.leave(lost)
        finally:
            for activity in self._activities:
                activity.cancel()
            self._roster.tell(Depot.end, self.layer.key)

    async def _finish_shards(self) -> None:
        while True:
            self._take_back_from_the_lost()
            if self._unassigned and self._roster.members:
                await self._share_out()
            elif not self._unassigned and all(one.sums is not None for one in self._assignments):
                return
            else:
                await self._relieve_the_slow()
            await self._wait_for_news()

    async def _wait_for_news(self) -> None:
        if not self._activities:
            await asyncio.sleep(POLL_SECONDS if self._unassigned else 0)
            return
        ended, _ = await asyncio.wait(self._activities, timeout=POLL_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        self._activities -= ended
        for error in [activity.exception() for activity in ended]:
            if error:
                raise error

    async def _share_out(self) -> None:
        members = self._roster.members
        runs = shares(sorted(self._unassigned), [member.threads for member in members])
        given = {member: run for member, run in zip(members, runs, strict=True) if run}
        self._unassigned = []
        if not self._assignments:
            await self._deliver(list(given))
        for member, run in given.items():
            self._assign(member, run)

    async def _deliver(self, members: list[Member]) -> None:
        """Send the recipe once, for the workers to pass on. Any that it fails to reach will ask for it."""
        assert self.layer.recipe
        first, *others = members
        try:
            await first.call(Depot.deliver, self.layer.key, self.layer.recipe, [other.contact for other in others])
        except Lost as lost:
            self._roster.leave(lost)

    def _assign(self, member: Member, numbers: list[int]) -> None:
        assignment = Assignment(f"{self.layer.key}-{next(self._serials)}", member, numbers)
        self._assignments.append(assignment)
        self._start(self._follow(assignment))

    def _start(self, activity: Coroutine[Any, Any, None]) -> None:
        self._activities.add(asyncio.create_task(activity))

    async def _relieve_the_slow(self) -> None:
        """Give idle workers, such as any that have just joined, some of the shards that are waiting for others."""
        busy = [one for one in self._assignments if one.sums is None]
        occupied = {one.member for one in busy}
        for idle in [member for member in self._roster.members if member not in occupied]:
            slowest = max(busy, key=lambda one: one.seconds_waiting, default=None)
            if not slowest or slowest.seconds_waiting < WORTH_SHARING:
                return
            with suppress(Lost):
                share = idle.threads / (idle.threads + slowest.member.threads)
                numbers = await slowest.member.call(Depot.give_up, slowest.name, share)
                slowest.waiting = max(slowest.waiting - len(numbers), 0) if numbers else 0
                if numbers:
                    del slowest.numbers[-len(numbers) :]
                    self._assign(idle, numbers)

    def _take_back_from_the_lost(self) -> None:
        """A lost worker's shards are assigned again. In a sum, that includes those which it had finished."""
        for lost in [one for one in self._assignments if not one.member.is_open]:
            self._assignments.remove(lost)
            unfinished = [number for number in lost.numbers if number not in self.finished]
            if self.kind == "sum":
                for number in lost.numbers:
                    self.finished.pop(number, None)
            again = lost.numbers if self.kind == "sum" else unfinished
            self._unassigned += again
            suspects = (unfinished or again)[: lost.member.threads]
            self._losses.update(suspects)
            if any(self._losses[number] > MOST_LOSSES for number in suspects):
                raise RunError(
                    f"Workers keep dying, last {lost.member.contact.address}. They may be short of memory, "
                    f"or unable to reach one another: see their logs. {RESUME}"
                )

    async def _total(self) -> Packed:
        holders = {node: (one.member.contact, one.name) for one in self._assignments for node in one.sums or ()}
        first = next(one.member for one in self._assignments if 0 in one.numbers)
        return await first.call(Depot.total, (0, self.count), holders)

    # Following one batch

    async def _follow(self, assignment: Assignment) -> None:
        member = assignment.member
        sources = tuple(layer.key for layer in self.layer.sources)
        order = Order(self.layer.key, self.kind, sources, self.count, assignment.numbers)
        turns: list[TaskFuture[None]] = []
        try:
            await member.call(Depot.begin, assignment.name, order)
            turns = self._lend_threads(assignment, min(member.threads, len(assignment.numbers)))
            while assignment.sums is None:
                spent = [one.key for one in self.layer.sources if not one.has_handle and one.readers == {self}]
                report = await member.call(Depot.report, assignment.name, spent)
                if not member.is_open:
                    break
                self._record(assignment, report)
                turns = self._renew_turns(assignment, turns)
        except Lost:
            pass  # `_finish_shards` sees to its shards
        finally:
            asyncio.get_running_loop().call_later(
                RELEASE_SECONDS if assignment.sums is not None else 0, _release, turns
            )

    def _record(self, assignment: Assignment, report: Report) -> None:
        if report.failure:
            raise report.failure.rebuilt()
        for key, number in report.kept:
            self._layers[key].holders[number] = assignment.member.contact
        self.finished.update(report.finished)
        assignment.done += len(report.finished)
        assignment.waiting, assignment.sums = report.waiting, report.sums
        for question in report.questions:
            self._start(self._answer(assignment, question))

    def _renew_turns(self, assignment: Assignment, turns: list[TaskFuture[None]]) -> list[TaskFuture[None]]:
        """In a long batch, keep a task in line behind each running one, to take over when its turn ends."""
        if assignment.age < TURN_SECONDS / 2:
            return turns
        turns = [turn for turn in turns if not turn.done()]
        running = len(assignment.numbers) - assignment.done - assignment.waiting
        wanted = min(2 * assignment.member.threads, running + assignment.waiting) if assignment.waiting else 0
        return turns + self._lend_threads(assignment, wanted - len(turns))

    def _lend_threads(self, assignment: Assignment, tasks: int) -> list[TaskFuture[None]]:
        contact = assignment.member.contact
        keys = [(self.layer.key, next(self._serials)) for _ in range(tasks)]
        graph = {key: Task(key, take_turn, contact.depot, assignment.name) for key in keys}
        return list(self._roster.client.get(graph, keys, workers=[contact.address], sync=False)) if keys else []

    async def _answer(self, assignment: Assignment, question: Question) -> None:
        member = assignment.member
        answer: object
        if question.topic == "recipe":
            [key] = question.arguments
            answer = self._layers[key].recipe
        elif question.topic == "origins":
            key, numbers = question.arguments
            answer = self._layers[key].origins(numbers, member.contact, {one.contact for one in self._roster.members})
        else:
            try:
                answer = await asyncio.to_thread(serve, member.relayed, *question.arguments)
            except Exception as error:
                answer = Failure.of(error)
        with suppress(Lost):
            await member.call(Depot.answer, assignment.name, question.number, answer)


def _release(turns: Iterable[TaskFuture[None]]) -> None:
    for turn in turns:
        turn.release()
