"""Having this process return freed memory to the system."""

import ctypes
import os
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
LARGE_BLOCK = 4 << 20  # NumPy asks for huge pages from this size on, which makes such a block cheap to get again
KEPT_FREE = 8 << 20


def return_freed_memory() -> None:
    """Call this before Arrow is imported. By default, it and glibc keep the most that each thread has ever used."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if platform.libc_ver()[0] == "glibc":
        library = ctypes.CDLL(None)
        library.mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK)
        library.mallopt(M_TRIM_THRESHOLD, KEPT_FREE)
