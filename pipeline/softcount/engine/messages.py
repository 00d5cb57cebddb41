"""What the client and a worker tell each other during a pass."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from softcount.engine.line import Contact
from softcount.engine.parcel import Failure, Packed
from softcount.engine.tree import Node

Kind = Literal["cache", "sum", "gather"]
"""What becomes of each shard's result: it is kept on the worker, added up there, or sent to the client."""

Topic = Literal["recipe", "origins", "file"]
"""What a worker may ask the client: for a layer's recipe, where its shards are, or to act on a relayed file."""


@dataclass(frozen=True)
class Recipe:
    """How a pass makes each shard's result: `function(shard number, *its value in each source)`."""

    function: Callable[..., Any]
    sources: tuple[str, ...]  # the keys of layers


@dataclass(frozen=True)
class Order:
    """The shards of a pass that one worker is to work through."""

    key: str  # the pass's, which is also that of its recipe and of any layer that it makes
    kind: Kind
    sources: tuple[str, ...]  # as in its recipe
    count: int  # of the whole pass's shards
    numbers: list[int]


@dataclass(frozen=True)
class Question:
    """Something that a worker needs from the client before it can go on."""

    number: int
    topic: Topic
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Origins:
    """Where a worker gets shards of a layer that it lacks."""

    # By shard: its value, the worker that has it, or None if it must be computed from the layer's recipe.
    shards: dict[int, Packed | Contact | None]
    worth_keeping: bool


@dataclass(frozen=True)
class Report:
    """What has happened in a batch since its last report."""

    finished: dict[int, Packed | None]  # by shard, with its result if the pass gathers them
    kept: list[tuple[str, int]]  # the layer and shard of each value that the worker has come to hold
    questions: list[Question]
    waiting: int  # shards not yet begun
    failure: Failure | None
    sums: list[Node] | None  # once the batch is over, the nodes of a sum's tree that the worker holds
