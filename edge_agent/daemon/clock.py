"""Monotonic time, and the one offset that turns it into UTC."""

import ctypes
import time

from edge_agent.domain.time import HOUR, SECOND, Micros

_TIME_ERROR = 5
_LEAST_STEP = SECOND
_LARGEST_CORRECTION = HOUR
"""A clock in sync drifts by less than this, even after months without a network."""


def monotonic() -> Micros:
    return time.monotonic_ns() // 1000


def wall_offset() -> Micros:
    return time.time_ns() // 1000 - monotonic()


def in_sync() -> bool:
    """Whether any time service has set the clock, as the kernel sees it."""
    return 0 <= ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(512)) != _TIME_ERROR


class Clock:
    def __init__(self, *, trust: bool = False) -> None:
        self.offset = wall_offset()
        self.synced = trust or in_sync()
        """Whether the offset has been right at some time in this run."""

    def utc(self) -> Micros:
        return monotonic() + self.offset

    @property
    def jumped(self) -> bool:
        return abs(wall_offset() - self.offset) > _LARGEST_CORRECTION

    @property
    def trusted(self) -> bool:
        return self.synced and not self.jumped

    def first_sync(self) -> Micros | None:
        """Once, when the clock is first set: take its time, and return how far off we were."""
        if self.synced or not in_sync():
            return None
        self.synced = True
        return self._take()

    def follow_drift(self) -> bool:
        """Take a small correction, which leaves earlier records as they are."""
        stepped = abs(wall_offset() - self.offset) > _LEAST_STEP
        return bool(stepped and self.trusted and self._take())

    def _take(self) -> Micros:
        earlier, self.offset = self.offset, wall_offset()
        return self.offset - earlier
