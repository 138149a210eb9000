"""Putting a live stream's timestamps on our own clock."""

from edge_agent.domain.time import SECOND, Micros

_DRIFT = 1000
"""A camera's clock may run slow by one part in this many."""
_LATE = SECOND // 2


class Stamper:
    """A packet cannot arrive before it was taken, so the promptest one sets the offset."""

    def __init__(self) -> None:
        self._offset: Micros | None = None
        self._stamp: Micros = 0
        self._time: Micros = -(2**62)

    def place(self, stamp: Micros, arrival: Micros, *, waited: bool) -> Micros:
        """`waited` says that we were idle when it came, so any lateness is not ours."""
        offset = arrival - stamp
        if self._offset is not None and stamp >= self._stamp - SECOND:
            expected = self._offset + max(0, stamp - self._stamp) // _DRIFT
            if not (waited and offset - expected > _LATE):
                offset = min(offset, expected)
        self._offset, self._stamp = offset, stamp
        self._time = max(stamp + offset, self._time + 1000)
        return self._time
