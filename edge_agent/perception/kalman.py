"""Where a box is and where it is going. Noise scales with the box, so distance does not matter."""

import math

from edge_agent.domain.geometry import Box
from edge_agent.domain.time import SECOND, Micros

_MEASUREMENT = 0.035
"""The error of a detected centre, in heights."""
_ACCELERATION = (0.45, 0.25)
"""Across and down, in heights per second per root second."""
_FIRST_SPEED = (0.9, 0.5)
_COASTING_SECONDS = 2.5
"""Unseen, a thing is expected to slow down over about this long."""


class _Axis:
    """A constant-velocity Kalman filter."""

    __slots__ = ("_acceleration", "_covariance", "position", "speed")

    def __init__(self, position: float, speed_error: float, acceleration: float) -> None:
        self.position, self.speed = position, 0.0
        self._acceleration = acceleration**2
        self._covariance = (_MEASUREMENT**2, 0.0, speed_error**2)

    def spread(self, seconds: float) -> tuple[float, float, float]:
        pp, pv, vv = self._covariance
        q = self._acceleration * seconds
        return (
            pp + seconds * (2 * pv + seconds * vv) + q * seconds**2 / 3,
            pv + seconds * vv + q * seconds / 2,
            vv + q,
        )

    def correct(self, seconds: float, expected: float, measured: float, error: float) -> None:
        pp, pv, vv = self.spread(seconds)
        total = pp + error**2
        self.position = expected + pp / total * (measured - expected)
        self.speed += pv / total * (measured - expected)
        self._covariance = (pp - pp * pp / total, pv - pp * pv / total, vv - pv * pv / total)


class BoxFilter:
    def __init__(self, time: Micros, box: Box) -> None:
        self.time = time
        self._x, self._y = map(_Axis, box.centre, _FIRST_SPEED, _ACCELERATION)
        self._width, self._height = box.width, box.height

    @property
    def speed(self) -> float:
        """In heights per second."""
        return math.hypot(self._x.speed, self._y.speed) / self._height

    def at(self, time: Micros) -> Box:
        seconds = _COASTING_SECONDS * math.tanh((time - self.time) / SECOND / _COASTING_SECONDS)
        x, y = (
            self._x.position + self._x.speed * seconds,
            self._y.position + self._y.speed * seconds,
        )
        return Box.around(x, y, self._width, self._height)

    def doubt(self, time: Micros) -> tuple[float, float]:
        """The standard deviation of a detection around `at(time)`, across and down, in pixels."""
        seconds = max(0, time - self.time) / SECOND
        across, down = (a.spread(seconds)[0] + _MEASUREMENT**2 for a in (self._x, self._y))
        return math.sqrt(across) * self._height, math.sqrt(down) * self._height

    def correct(self, time: Micros, box: Box, trust: float = 1.0) -> None:
        """Take a sighting. `trust` is below 1 for a box that is weak or partly hidden."""
        seconds = max(0, time - self.time) / SECOND
        expected = self.at(time).centre
        for axis, guess, measured in zip((self._x, self._y), expected, box.centre, strict=True):
            axis.correct(seconds, guess, measured, _MEASUREMENT / trust)
        gain = trust * (1 - 0.6 * math.exp(-2 * seconds))
        self._width += gain * (box.width - self._width)
        self._height += gain * (box.height - self._height)
        self.time = max(time, self.time)

    def halt(self, time: Micros) -> None:
        """The thing is known not to have moved since it was last seen."""
        self._x.speed = self._y.speed = 0.0
        self.correct(time, self.at(time))
