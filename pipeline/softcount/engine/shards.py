"""A corpus in pieces on the workers, and the passes over it. Methods use nothing else of Dask."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, Protocol, TypeAlias, TypeVar

from softcount.engine.here import Here

if TYPE_CHECKING:  # A saved model's modules import this one, and must load without Dask.
    from softcount.engine.cluster import Cluster, Sources

Runner: TypeAlias = "Cluster | Here"
"""What runs passes."""

S = TypeVar("S", covariant=True)
T = TypeVar("T")
U = TypeVar("U")
P = ParamSpec("P")


class States(Protocol):
    """Keeps each shard's state after each round, somewhere that outlives a worker."""

    def load(self, round: int, shard: int) -> Any: ...

    def save(self, round: int, shard: int, state: Any) -> None: ...


@dataclass(frozen=True)
class Shards(Generic[S]):
    """`map`, `zip` and `numbered` only describe work; it runs inside the tasks of the pass that follows them.

    A pass takes the name that the dashboard shows, a function of one shard, and that function's other arguments.
    Functions must not change their shard: other tasks share it.
    """

    cluster: Runner
    sources: "Sources"
    view: Callable[..., S]  # (shard number, *its sources) -> the shard

    @staticmethod
    def spread(cluster: Runner, name: str, values: Sequence[T]) -> "Shards[T]":
        """Send values from this process to the workers, each as one shard."""
        return _from_futures(cluster, cluster.send(name, values))

    @staticmethod
    def here(*values: T) -> "Shards[T]":
        """Shards whose passes run in the caller's own thread."""
        return Shards.spread(Here(), "", values)

    @staticmethod
    def of_frame(cluster: Runner, frame: Any) -> "Shards[Any]":
        """The pandas frames that make up a Dask frame."""
        assert not isinstance(cluster, Here)
        return _from_futures(cluster, cluster.partitions(frame))

    def __len__(self) -> int:
        return len(self.sources)

    def map(self, function: Callable[Concatenate[S, P], T], *args: P.args, **kwargs: P.kwargs) -> "Shards[T]":
        return Shards(self.cluster, self.sources, partial(_mapped, self.view, function, args, kwargs))

    def zip(self, other: "Shards[T]") -> "Shards[tuple[S, T]]":
        sources = [ours + theirs for ours, theirs in zip(self.sources, other.sources, strict=True)]
        return Shards(self.cluster, sources, partial(_zipped, self.view, other.view, len(self.sources[0])))

    def numbered(self) -> "Shards[tuple[int, S]]":
        return Shards(self.cluster, self.sources, partial(_numbered, self.view))

    def first(self) -> "Shards[S]":
        """The first shard alone, for a glance at the corpus."""
        return Shards(self.cluster, self.sources[:1], self.view)

    def cache(self, name: str) -> "Shards[S]":
        """Compute the shards once and keep them on the workers, which spill or recompute them if they must."""
        return _from_futures(self.cluster, self.cluster.start(name, self.view, self.sources))

    def sum(self, name: str, function: Callable[Concatenate[S, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Add up the shards' statistics with `+`, in a fixed order."""
        total: T = self.cluster.total(name, self.map(function, *args, **kwargs).view, self.sources)
        return total

    def gather(self, name: str, function: Callable[Concatenate[S, P], T], *args: P.args, **kwargs: P.kwargs) -> list[T]:
        """Return each shard's result, in order. Results should be small, such as a sample or a written file's name."""
        return self.cluster.collect(name, self.map(function, *args, **kwargs).view, self.sources)

    def advance(self, name: str, step: Callable[[S, Any], tuple[Any, T]], states: States, round: int) -> T:
        """Sum statistics from `step(shard, its last state) -> (its next state, statistics)`.

        The state before round 1 is None. States are stored rather than chained from task to task, so a lost worker
        costs one step however many rounds have passed.
        """
        return self.numbered().sum(name, _advanced, step, states, round)


def _from_futures(cluster: Runner, futures: list[Any]) -> Shards[Any]:
    return Shards(cluster, [(future,) for future in futures], _stored)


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
    state, statistics = step(shard, states.load(round - 1, number) if round > 1 else None)
    states.save(round, number, state)
    return statistics
