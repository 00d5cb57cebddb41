"""The client's record of the shards on the workers: where each is, and how it is made again."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from softcount.engine.line import Contact
from softcount.engine.messages import Origins
from softcount.engine.parcel import Packed

if TYPE_CHECKING:
    from softcount.engine.passes import Pass

SENT_AT_ONCE = 16 << 20  # bytes; a worker asks again when it has used them


@dataclass(eq=False)
class Layer:
    """One value for each shard, such as its plan, its tokens or its matrix. The client sent them, or a pass made them.

    A worker takes what it lacks only when a pass needs it. That one rule covers first, lost and new workers.
    """

    key: str
    values: Sequence[Packed] = ()  # if the client sent them
    recipe: Packed | None = None  # otherwise, these two
    sources: tuple["Layer", ...] = ()
    maker: "Pass | None" = None  # until that pass has succeeded
    holders: dict[int, Contact] = field(default_factory=dict)  # by shard, as last reported
    readers: set["Pass"] = field(default_factory=set)  # the unfinished passes that have it as a source
    has_handle: bool = True

    @property
    def is_wanted(self) -> bool:
        return self.has_handle or bool(self.readers)

    def lineage(self) -> Iterator["Layer"]:
        """This layer, after all that it is made from."""
        for source in self.sources:
            yield from source.lineage()
        yield self

    def origins(self, numbers: Sequence[int], asker: Contact, present: Container[Contact]) -> Origins:
        """Tell a worker where to get the first of these shards, and as many of the others as suits one answer."""
        shards: dict[int, Packed | Contact | None] = {}
        size = 0
        for number in numbers:
            holder = self.holders.get(number)
            if holder == asker and shards:
                continue
            if self.values:
                if shards and size + len(self.values[number].content) > SENT_AT_ONCE:
                    break
                shards[number] = self.values[number]
                size += len(self.values[number].content)
            else:
                shards[number] = holder if holder in present and holder != asker else None
        return Origins(shards, self.is_wanted)


@dataclass(frozen=True, eq=False)
class Handle:
    """What `Shards` holds of a layer. Once it is collected, the workers free the values. The recipe stays."""

    layer: Layer
