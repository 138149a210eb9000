"""How much network work may start now, and for which camera."""

from collections import deque

from edge_agent.domain.frame import Frame
from edge_agent.domain.time import SECOND, Micros

WINDOW = 2 * SECOND
_BURST_SECONDS = 0.3
_TURN_KEPT = 6 * SECOND // 5
"""For a camera that sends no frame. The slowest that is still in time sends one a second."""


class Budget:
    """Never more than `rate` GMAC per second over any 2 s, and spread evenly within them."""

    def __init__(self, rate: float) -> None:
        self.rate = rate
        self._spent: deque[list[float]] = deque()
        self._debt = 0.0
        self._time: Micros = 0

    def available(self, time: Micros) -> float:
        self._debt = max(0.0, self._debt - self.rate * max(0, time - self._time) / SECOND)
        self._time = max(time, self._time) if self._spent else time
        while self._spent and self._spent[0][0] < self._time - WINDOW:
            self._spent.popleft()
        return min(self.room, self.burst - self._debt)

    def allows(self, time: Micros, gmac: float) -> bool:
        """A look larger than a burst may start once the earlier ones are paid off.

        One larger than the whole window, as on a device that has slowed, must wait longer still.
        """
        if gmac <= self.available(time):
            return True
        return self._debt == 0 and (gmac <= self.room or not self._spent)

    def spend(self, time: Micros, gmac: float) -> None:
        self.available(time)
        self._spent.append([self._time, gmac])
        self._debt += gmac

    def refund(self, charged: float, used: float) -> None:
        """Give back what the latest look that was charged this much did not use."""
        for entry in reversed(self._spent):
            if entry[1] == charged:
                entry[1] = used
                self._debt = max(0.0, self._debt - (charged - used))
                return

    @property
    def burst(self) -> float:
        """The most that is ever available at once."""
        return self.rate * _BURST_SECONDS

    @property
    def room(self) -> float:
        """What is left of the window, bursts aside."""
        return self.rate * WINDOW / SECOND - sum(gmac for _, gmac in self._spent)


class Turns:
    """Cameras that wait for the budget get it in order, whichever's frame comes first."""

    def __init__(self) -> None:
        self._waiting: dict[int, Micros] = {}
        """In order, with the time of each one's latest frame."""

    def allow(self, frame: Frame) -> bool:
        live = (camera for camera, time in self._waiting.items() if frame.time - time < _TURN_KEPT)
        return next(live, frame.camera) == frame.camera

    def note(self, frame: Frame, *, waiting: bool) -> None:
        if waiting:
            self._waiting[frame.camera] = frame.time
        else:
            self._waiting.pop(frame.camera, None)
