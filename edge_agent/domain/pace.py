"""Doing something at most once per period."""

from edge_agent.domain.time import Micros


class Pace:
    def __init__(self, period: Micros) -> None:
        self.period = period
        self._last: Micros | None = None

    def due(self, time: Micros) -> bool:
        """Whether to act now, which is then taken as done."""
        if not self.ready(time):
            return False
        self.note(time)
        return True

    def ready(self, time: Micros) -> bool:
        """A little early counts, since frame times jitter."""
        return self._last is None or time - self._last >= 0.93 * self.period

    def note(self, time: Micros) -> None:
        self._last = time
