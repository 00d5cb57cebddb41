"""A corpus in pieces on the workers, and the passes over it. Methods use nothing else of Dask."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, Protocol, TypeAlias, TypeVar

from softcount.engine.here import Here

if TYPE_CHECKING:  # A saved model's modules import this one, and must load without Dask.
    from softcount.engine.cluster import Cluster

Runner: TypeAlias = "Cluster | Here"
"""What runs passes."""

S = TypeVar("S", covariant=True)
T = TypeVar("T")
U = TypeVar("U")
P = ParamSpec("P")


class States(Protocol):
    """Keeps each shard's state after each round, somewhere that outlives a worker."""

    @property
    def url(self) -> str: ...

    def load(self, round: int, shard: int) -> Any: ...

    def save(self, round: int, shard: int, state: Any) -> None: ...


def runner_for(cluster: Runner, *urls: str) -> Runner:
    """What can work on these files: the cluster, or this process if some are the client's alone."""
    return cluster if all(map(cluster.reaches, urls)) else Here()


@dataclass(frozen=True)
class Shards(Generic[S]):
    """`map`, `zip` and `numbered` only describe work; it runs inside the tasks of the pass that follows them.

    A pass takes the name that the dashboard shows, a function of one shard, and that function's other arguments.
    Functions must not change their shard: other tasks share it.
    """

    cluster: Runner
    sources: tuple[Any, ...]  # layers that the cluster holds, each with a value for every shard
    view: Callable[..., S]  # (shard number, *its value in each source) -> the shard
    count: int

    @staticmethod
    def spread(cluster: Runner, name: str, values: Sequence[T]) -> "Shards[T]":
        """Send values from this process to the workers, each as one shard."""
        return Shards(cluster, (cluster.send(name, values),), _stored, len(values))

    @staticmethod
    def here(*values: T, threads: int = 1) -> "Shards[T]":
        """Shards whose passes run in the caller's own thread, or in so many of its process."""
        return Shards.spread(Here(threads), "", values)

    @staticmethod
    def of_frame(cluster: Runner, frame: Any) -> "Shards[Any]":
        """The pandas frames that make up a Dask frame."""
        assert not isinstance(cluster, Here)
        layer = cluster.partitions(frame)  # Dask's optimiser may join some, so `npartitions` need not count them.
        return Shards(cluster, (layer,), _stored, len(layer.blocks))

    def __len__(self) -> int:
        return self.count

    def map(self, function: Callable[Concatenate[S, P], T], *args: P.args, **kwargs: P.kwargs) -> "Shards[T]":
        return Shards(self.cluster, self.sources, partial(_mapped, self.view, function, args, kwargs), self.count)

    def zip(self, other: "Shards[T]") -> "Shards[tuple[S, T]]":
        if self.count != other.count:
            raise ValueError(f"Cannot pair {self.count} shards with {other.count}.")
        view = partial(_zipped, self.view, other.view, len(self.sources))
        return Shards(self.cluster, self.sources + other.sources, view, self.count)

    def numbered(self) -> "Shards[tuple[int, S]]":
        return Shards(self.cluster, self.sources, partial(_numbered, self.view), self.count)

    def first(self) -> "Shards[S]":
        """The first shard alone, for a glance at the corpus."""
        return Shards(self.cluster, self.sources, self.view, 1)

    def cache(self, name: str) -> "Shards[S]":
        """Start to compute the shards, and keep them on the workers, which spill or recompute them if they must."""
        layer = self.cluster.start(name, self.view, self.sources, self.count)
        return Shards(self.cluster, (layer,), _stored, self.count)

    def sum(self, name: str, function: Callable[Concatenate[S, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Add up the shards' statistics with `+`, in a fixed order."""
        total: T = self.cluster.total(name, self.map(function, *args, **kwargs).view, self.sources, self.count)
        return total

    def gather(self, name: str, function: Callable[Concatenate[S, P], T], *args: P.args, **kwargs: P.kwargs) -> list[T]:
        """Return each shard's result, in order. Results should be small, such as a sample or a written file's name."""
        return list(self.map(function, *args, **kwargs).fetch(name))

    def fetch(self, name: str) -> Iterator[S]:
        """Bring the shards to this process in order, a few at a time."""
        return self.cluster.results(name, self.view, self.sources, self.count)

    def advance(self, name: str, step: Callable[[S, Any], tuple[Any, T]], states: States, round: int) -> T:
        """Sum statistics from `step(shard, its last state) -> (its next state, statistics)`.

        The state before round 1 is None. States are stored rather than chained from task to task, so a lost worker
        costs one step however many rounds have passed.
        """
        if self.cluster.reaches(states.url):
            return self.numbered().sum(name, _advanced, step, states, round)
        last = Shards.spread(self.cluster, "states", [_last(states, round, number) for number in range(self.count)])
        stepped = self.zip(last).map(_stepped, step).cache(name)
        for number, state in enumerate(stepped.map(itemgetter(0)).fetch("states")):
            states.save(round, number, state)
        total: T = stepped.sum("counts", itemgetter(1))
        return total


def _stored(number: int, shard: T) -> T:
    return shard


def _mapped(view: Callable[..., Any], function: Callable[..., T], args: Any, kwargs: Any, *sources: Any) -> T:
    return function(view(*sources), *args, **kwargs)


def _zipped(left: Callable[..., T], right: Callable[..., U], split: int, number: int, *sources: Any) -> tuple[T, U]:
    return left(number, *sources[:split]), right(number, *sources[split:])


def _numbered(view: Callable[..., T], number: int, *sources: Any) -> tuple[int, T]:
    return number, view(number, *sources)


def _advanced(numbered: tuple[int, U], step: Callable[[U, Any], tuple[Any, T]], states: States, round: int) -> T:
    number, shard = numbered
    state, statistics = step(shard, _last(states, round, number))
    states.save(round, number, state)
    return statistics


def _stepped(both: tuple[U, Any], step: Callable[[U, Any], tuple[Any, T]]) -> tuple[Any, T]:
    return step(*both)


def _last(states: States, round: int, number: int) -> Any:
    return states.load(round - 1, number) if round > 1 else None
