"""Doing something at most once per period."""

from edge_agent.domain.time import Micros


class Pace:
    def __init__(self, period: Micros) -> None:
        self.period = period
        self._last: Micros | None = None

    def due(self, time: Micros) -> bool:
        """Whether to act now. A little early counts, since frame times jitter."""
        if self._last is not None and time - self._last < 0.93 * self.period:
            return False
        self._last = time
        return True
