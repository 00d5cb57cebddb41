"""A pass as a Dask graph: a task for each block of shards, which depends on the model and the blocks it reads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from dask.task_spec import Task, TaskRef
from distributed import Future

from softcount.engine import tasks
from softcount.engine.block import Key
from softcount.engine.parcel import Packed, Parcel

TASKS_A_THREAD = 4  # the fewest that keep threads from idling at the end of a pass
MEMORY_A_SHARD = 500e6  # of a worker's, for each shard of a block. Dask may move several blocks at once, in memory
# These two must be powers of two, for the sake of `tree_sum`.
LARGEST_BLOCK = 8  # shards. Larger blocks mean fewer tasks, but more to move to another worker, or to make again
FAN_IN = 4  # sums that a task adds. More means fewer tasks, but more counts in memory at once

TaskGraph = dict[Key, Task]


@dataclass(frozen=True)
class Layer:
    """One value for each shard, such as its plan or its matrix. The workers hold them while the futures last."""

    blocks: Sequence[Future[Any]]
    block_size: int


@dataclass(frozen=True)
class GraphLayout:
    """How one pass is cut into tasks."""

    name: str  # that the dashboard shows
    token: str  # makes the keys unique, since Dask answers a key that it knows with its old result
    count: int  # of shards
    block_size: int
    room: float  # the bytes up to which a cached shard stays in memory

    def key(self, name: str, number: int = 0) -> Key:
        return f"{name}-{self.token}", number

    @property
    def assignments(self) -> list[tasks.Assignment]:
        blocks = [range(self.count)[start : start + self.block_size] for start in range(0, self.count, self.block_size)]
        return [tasks.Assignment(self.key(self.name, at), block, self.room) for at, block in enumerate(blocks)]


def block_size(count: int, threads: int, least_memory: float, sources: Sequence[Layer]) -> int:
    """As large as keeps every thread busy and suits the smallest worker. A task reads one block of each source."""
    size = min([LARGEST_BLOCK, *(source.block_size for source in sources)])
    while size > 1 and (count < size * TASKS_A_THREAD * threads or least_memory < size * MEMORY_A_SHARD):
        size //= 2
    return size


def sending(layout: GraphLayout, values: Sequence[object]) -> TaskGraph:
    """The values are part of the tasks. Unlike scattered data, Dask can make them again if their worker is lost."""
    graph = {}
    for one in layout.assignments:
        graph[one.key] = Task(one.key, tasks.receive, one, Packed.of([values[number] for number in one.numbers]))
    return graph


def adopting(layout: GraphLayout, futures: Sequence[Future[Any]]) -> TaskGraph:
    both = zip(layout.assignments, futures, strict=True)
    return {one.key: Task(one.key, tasks.adopt, one, TaskRef(future.key)) for one, future in both}


def mapping(
    layout: GraphLayout, work: Callable[..., object], function: Callable[..., object], sources: Sequence[Layer]
) -> TaskGraph:
    """Tasks that do `work` with `function(shard number, *its value in each source)`."""
    # The function holds the model, so it is a task of its own and travels once to each worker. It claims no size, or a
    # large model would draw tasks away from their shards.
    model = layout.key("model")
    graph = {model: Task(model, Parcel.opened, Packed.of(function), 0)}
    for one in layout.assignments:
        blocks = [source.blocks[one.numbers.start // source.block_size] for source in sources]
        graph[one.key] = Task(one.key, work, one, TaskRef(model), *(TaskRef(block.key) for block in blocks))
    return graph


def summing(layout: GraphLayout, graph: TaskGraph) -> tuple[TaskGraph, Key]:
    """The graph with a tree of tasks that add up its blocks' sums, and the key of the total."""
    graph, tier = dict(graph), [one.key for one in layout.assignments]
    while len(tier) > 1:
        groups, tier = [tier[start : start + FAN_IN] for start in range(0, len(tier), FAN_IN)], []
        for group in groups:
            key = group[0]
            if len(group) > 1:
                key = layout.key("sum", len(graph))
                graph[key] = Task(key, tasks.add_sums, *map(TaskRef, group))
            tier.append(key)
    [total] = tier
    graph[total] = Task(total, tasks.pack, graph[total])
    return graph, total
