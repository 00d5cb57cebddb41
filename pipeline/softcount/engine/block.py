"""A block: the neighbouring shards that one task has made, as Dask holds, moves and spills them.

Dask would write a spilled value to disk again after every use. So the shards of a large corpus go to files of their own
at once, and spilling such a block writes only its key.
"""

from contextlib import suppress
from typing import Any

from distributed import Worker, WorkerPlugin, get_worker
from distributed.protocol.serialize import dask_deserialize, dask_serialize

from softcount.engine import dask_internals
from softcount.engine.parcel import Packed, size_of
from softcount.engine.shard_file import ShardFile

Key = tuple[str, int]


class Block:
    """Shards by their number. One of over `room` bytes is kept in a file, on whichever worker uses the block."""

    def __init__(self, key: Key, room: float) -> None:
        self.key, self.room = key, room
        self._shards: dict[int, Any] = {}
        self._sizes: dict[int, int] = {}

    def __setitem__(self, number: int, shard: object) -> None:
        self._shards[number], self._sizes[number] = shard, size_of(shard)
        self._move_to_disk_if_large(number)

    def __getitem__(self, number: int) -> Any:
        self._move_to_disk_if_large(number)  # It arrives from another worker in memory.
        return _opened(self._shards[number])

    @property
    def has_files(self) -> bool:
        return any(isinstance(shard, ShardFile) for shard in self._shards.values())

    def copy_shards_in_memory(self) -> None:
        """Give them aligned arrays of their own."""
        for number, shard in self._shards.items():
            if not isinstance(shard, ShardFile):
                self._shards[number] = Packed.of(shard).unpacked()

    def __sizeof__(self) -> int:
        """Shards in files count too, so that Dask takes a task to its block and not the block to the task."""
        return sum(self._sizes.values())

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_shards": {number: _opened(shard) for number, shard in self._shards.items()}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.copy_shards_in_memory()  # Dask sends arrays without copying them, and they arrive unaligned.

    def _move_to_disk_if_large(self, number: int) -> None:
        shard = self._shards[number]
        if self._sizes[number] > self.room and not isinstance(shard, ShardFile):
            worker = get_worker()
            if worker not in _workers:
                _workers.add(worker)
                dask_internals.add_plugin(worker, _Sweeper())
            with suppress(OSError):  # With a full disk the shard stays in memory, as it would if Dask were spilling it.
                self._shards[number] = ShardFile(shard, worker.local_directory)


def _opened(shard: Any) -> Any:
    return shard.mapped() if isinstance(shard, ShardFile) else shard


_workers: set[Worker] = set()  # those of this process that have written a file
_spilled: dict[Key, dict[int, Block]] = {}
"""Keeps their files until Dask lets go of the key. Two workers of one process may each have a copy, with its own id."""


@dask_serialize.register(Block)  # type: ignore[untyped-decorator]
def _spill(block: Block, context: object = None) -> tuple[dict[str, Any], list[bytes]]:
    """Dask gives a context when it sends a value to another process, and none when it spills one."""
    if context or not block.has_files:
        raise NotImplementedError  # Dask then pickles the block.
    _spilled.setdefault(block.key, {})[id(block)] = block
    return {"key": block.key, "copy": id(block)}, [b""]


@dask_deserialize.register(Block)  # type: ignore[untyped-decorator]
def _unspill(header: dict[str, Any], frames: list[bytes]) -> Block:
    return _spilled[header["key"]][header["copy"]]


class _Sweeper(WorkerPlugin):
    """Lets go of a spilled block, and so removes its files, when no worker of this process has it any more."""

    def transition(self, key: Any, start: str, finish: str, **details: Any) -> None:
        if key in _spilled and not any(key in worker.data for worker in list(_workers)):
            del _spilled[key]

    def teardown(self, worker: Worker) -> None:
        _workers.discard(worker)
        for key in list(_spilled):
            self.transition(key, "memory", "released")
