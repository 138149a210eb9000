"""Keeping the C allocator from holding on to freed pictures."""

import ctypes

_M_ARENA_MAX = -8
_libc = ctypes.CDLL(None)


def share_one_heap() -> None:
    """Otherwise each thread gets a heap of its own, and each grows to its own peak."""
    _libc.mallopt(_M_ARENA_MAX, 1)


def give_back() -> None:
    _libc.malloc_trim(0)
