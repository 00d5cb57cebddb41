"""Keeping the memory of the command's process close to what it uses. A library must leave that to its caller."""

import ctypes
import os
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h
LARGE_BLOCK = 4 << 20  # NumPy asks for huge pages from this size on, which makes such a block cheap to get again
KEPT_FREE = 8 << 20


def share_one_heap() -> None:
    """Call this before Arrow is imported. By default, it and glibc each keep the most that each thread has used."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    _set(M_ARENA_MAX, 1)


def return_freed_memory() -> None:
    _set(M_MMAP_THRESHOLD, LARGE_BLOCK)
    _set(M_TRIM_THRESHOLD, KEPT_FREE)


def _set(parameter: int, value: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(parameter, value)
