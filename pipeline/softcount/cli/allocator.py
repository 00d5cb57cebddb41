"""Keeping the memory of the command's process close to what it uses. A library must leave that to its caller."""

import ctypes
import os
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h
MEGABYTE = 1 << 20


def share_one_heap() -> None:
    """By default, glibc and Arrow each keep the most that each thread has used. Arrow reads its setting on import."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    _set(M_ARENA_MAX, 1)
    _set(M_MMAP_THRESHOLD, 64 * MEGABYTE)  # Smaller blocks are used again, which spares the system clearing them.
    _set(M_TRIM_THRESHOLD, 128 * MEGABYTE)


def return_freed_memory() -> None:
    _set(M_MMAP_THRESHOLD, 4 * MEGABYTE)  # NumPy asks for huge pages from this size on, so they are cheap to get again.
    _set(M_TRIM_THRESHOLD, 8 * MEGABYTE)


def _set(parameter: int, value: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(parameter, value)
