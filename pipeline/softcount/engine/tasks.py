"""What the tasks of a pass run on the workers. Each works through one block of shards."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from distributed import Reschedule, get_worker
from threadpoolctl import ThreadpoolController

from softcount.engine import dask_internals
from softcount.engine.block import Block, Key
from softcount.engine.parcel import Packed, Parcel
from softcount.engine.tree import tree_sum


@dataclass(frozen=True)
class Assignment:
    """What one task is to do."""

    key: Key
    numbers: range  # of its shards
    room: float  # the bytes up to which a shard that it caches stays in memory


def receive(assignment: Assignment, shards: Packed) -> Block:
    """Hold values that the client has sent."""
    return _block(assignment, iter(shards.unpacked()))


def adopt(assignment: Assignment, shard: object) -> Block:
    """Hold the result of a task that is not ours."""
    return _block(assignment, iter([shard]))


def keep(assignment: Assignment, model: Parcel, *sources: Block) -> Block:
    block = _block(assignment, _results(assignment, model, sources))
    if any(source.has_files for source in sources):
        block.copy_shards_in_memory()  # One array of a source's would keep its whole file open and mapped.
    return block


def hand_back(assignment: Assignment, model: Parcel, *sources: Block) -> Packed:
    return Packed.of(list(_results(assignment, model, sources)))


def add_shards(assignment: Assignment, model: Parcel, *sources: Block) -> Parcel:
    return Parcel.of(tree_sum(_results(assignment, model, sources)))


def add_sums(*sums: Parcel) -> Parcel:
    _limit_threads()
    return Parcel.of(tree_sum(one.value for one in sums))


def pack(total: Parcel) -> Packed:
    """A result is always copied, even within one process, so that the client cannot change a cached shard by it."""
    return Packed.of(total.value)


def _block(assignment: Assignment, shards: Iterator[Any]) -> Block:
    block = Block(assignment.key, assignment.room)
    for number in assignment.numbers:
        block[number] = next(shards)
    return block


def _results(assignment: Assignment, model: Parcel, sources: tuple[Block, ...]) -> Iterator[Any]:
    for number in assignment.numbers:
        if dask_internals.is_cancelled(get_worker(), assignment.key):
            raise Reschedule  # Dask drops the task, unless it has come to be wanted again.
        shards = [source[number] for source in sources]
        _limit_threads()
        yield model.value(number, *shards)


def _limit_threads() -> None:
    """BLAS gives other bits on two threads than on one."""
    _thread_pools(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """The process's BLAS and OpenMP pools. The search takes milliseconds, so it is repeated only after an import."""
    return ThreadpoolController()
