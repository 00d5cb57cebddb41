"""Vectors that took long to compute, kept for a resumed run and for later ones.

Texts are grouped into blocks. A text's checksum decides whether it starts a block, and a block's file is named by a
hash of its texts. So the same texts find their vectors however they are sharded, and after an edit to a corpus only
the block around the edit is computed again.
"""

import hashlib
import os
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

import msgspec
import numpy as np

from softcount.arrays import Floats
from softcount.errors import InputError
from softcount.store.npy import read_npy
from softcount.store.place import Place

VARIABLE, USUAL_FOLDER = "SOFTCOUNT_CACHE", "~/.cache/softcount"
BLOCK_ROWS = 64  # on average
STEP_BLOCKS = 16  # blocks that are embedded and saved together, which is the most that an interruption loses
FEWEST_ROWS = 32  # smaller batches, such as a service's requests, are not cached

Embed = Callable[[Sequence[str]], Floats]


@dataclass(frozen=True)
class VectorCache:
    folder: Place

    @staticmethod
    def of(model: str) -> "VectorCache":
        return VectorCache(Place.at(os.environ.get(VARIABLE) or USUAL_FOLDER) / "vectors" / model)

    def vectors(self, texts: Sequence[str], embed: Embed) -> Floats:
        if len(texts) < FEWEST_ROWS:
            return embed(texts)
        checksums = np.fromiter(map(zlib.crc32, map(str.encode, texts)), np.uint32)
        cuts = np.union1d(np.flatnonzero(checksums % BLOCK_ROWS == 1), [0, len(texts)])
        blocks = [texts[start:stop] for start, stop in pairwise(cuts)]
        found = {at: vectors for at, block in enumerate(blocks) if (vectors := self._load(block)) is not None}
        missing = [at for at in range(len(blocks)) if at not in found]
        for start in range(0, len(missing), STEP_BLOCKS):
            step = missing[start : start + STEP_BLOCKS]
            fresh = embed([text for at in step for text in blocks[at]])
            for at, vectors in zip(step, np.split(fresh, np.cumsum(np.diff(cuts)[step])[:-1]), strict=True):
                found[at] = vectors
                self._save(blocks[at], vectors)
        return np.concatenate([found[at] for at in range(len(blocks))])

    def _file(self, block: Sequence[str]) -> Place:
        name = hashlib.sha256(msgspec.msgpack.encode(block)).hexdigest()
        return self.folder / name[:2] / f"{name[2:32]}.npy"

    def _load(self, block: Sequence[str]) -> Floats | None:
        with suppress(OSError, ValueError):  # missing or damaged
            return read_npy(self._file(block).read())
        return None

    def _save(self, block: Sequence[str], vectors: Floats) -> None:
        try:
            if self.folder.local:  # private to the user, because much of a text can be recovered from its vector
                os.makedirs(self.folder.path, mode=0o700, exist_ok=True)
            with self._file(block).writing() as stream:
                np.save(stream, vectors)
        except OSError as error:
            raise InputError(
                f"Cannot keep vectors in {self.folder}: {error}. Set {VARIABLE} to another folder."
            ) from error
