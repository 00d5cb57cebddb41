"""The allocator's settings, under versions of glibc that accept different thresholds."""

from types import SimpleNamespace

import pytest

from softcount.cli import allocator
from softcount.cli.allocator import M_ARENA_MAX, M_MMAP_THRESHOLD, M_TRIM_THRESHOLD, MEGABYTE


@pytest.mark.parametrize(
    ("tune", "limit", "expected"),
    [
        (allocator.share_one_heap, 1024, {M_MMAP_THRESHOLD: 64, M_TRIM_THRESHOLD: 128}),  # from 2.35
        (allocator.share_one_heap, 32, {M_MMAP_THRESHOLD: 32, M_TRIM_THRESHOLD: 128}),  # earlier
        (allocator.share_one_heap, 0.5, {}),  # earlier, on 32 bits
        (allocator.return_freed_memory, 32, {M_MMAP_THRESHOLD: 4, M_TRIM_THRESHOLD: 8}),
        (allocator.return_freed_memory, 0.5, {}),
    ],
)
def test_both_thresholds_are_set_or_neither(monkeypatch, tune, limit, expected):
    accepted = {}

    def mallopt(parameter, value):
        if parameter == M_MMAP_THRESHOLD and value > limit * MEGABYTE:
            return 0
        if parameter != M_ARENA_MAX:
            accepted[parameter] = value / MEGABYTE
        return 1

    monkeypatch.setattr(allocator, "os", SimpleNamespace(environ={}))
    monkeypatch.setattr(allocator, "platform", SimpleNamespace(libc_ver=lambda: ("glibc", "")))
    monkeypatch.setattr(allocator, "ctypes", SimpleNamespace(CDLL=lambda name: SimpleNamespace(mallopt=mallopt)))
    tune()
    assert accepted == expected
