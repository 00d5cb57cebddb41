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
    # Smaller blocks are used again, which spares the system clearing them. Before 2.35, glibc refuses over 32 MB.
    if not _set_thresholds(mmap=64 * MEGABYTE, trim=128 * MEGABYTE):
        _set_thresholds(mmap=32 * MEGABYTE, trim=128 * MEGABYTE)


def return_freed_memory() -> None:
    # NumPy asks for huge pages from 4 MB on, so such blocks are cheap to get again.
    _set_thresholds(mmap=4 * MEGABYTE, trim=8 * MEGABYTE)


def _set_thresholds(mmap: int, trim: int) -> bool:
    """Setting either stops glibc tuning both, so the one that it may refuse goes first."""
    return _set(M_MMAP_THRESHOLD, mmap) and _set(M_TRIM_THRESHOLD, trim)


def _set(parameter: int, value: int) -> bool:
    """Whether the value was accepted."""
    return platform.libc_ver()[0] == "glibc" and ctypes.CDLL(None).mallopt(parameter, value) == 1
