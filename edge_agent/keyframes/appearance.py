"""What a fixed camera's thumbnail shows: a scene, whatever its light, and whoever is in it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from edge_agent.domain.geometry import Size
from edge_agent.domain.time import SECOND, Micros
from edge_agent.keyframes.features import MOMENTS

THUMBNAIL: Size = (96, 64)
"""Of each camera."""
_LAYOUT: Size = (16, 8)
_PLACES: Size = (8, 2)
"""Grids that divide the thumbnail evenly, which OpenCV averages much faster."""
_COLOURS = 4

COLOUR = slice(0, MOMENTS)
"""Room for the RGB moments that SCC and MSR use. `auto` leaves it at 0."""
SCENE = slice(COLOUR.stop, COLOUR.stop + _LAYOUT[0] * _LAYOUT[1])
VISITORS = slice(SCENE.stop, SCENE.stop + _COLOURS**3 + _PLACES[0] * _PLACES[1])
LENGTH = VISITORS.stop

_LOGARITHM = (64 * np.log((np.arange(256) + 16) / 16)).astype(np.float32)
"""A change of light adds a constant to this; one unit is 1.6% of brightness."""
_LEAST_CONTRAST = 9.0
_LEAST_PIXELS = 5
_UPHEAVAL = 0.45
"""When this share of the picture differs, it is another scene."""
_TICK = SECOND // 10
_LINGER = 255
"""The most ticks that a still thing stays foreground. Each tick of motion earns five."""
_KERNEL = np.ones((5, 5), np.uint8)


@dataclass(frozen=True, slots=True)
class Appearance:
    features: np.ndarray
    """The parts `COLOUR`, `SCENE` and `VISITORS`, end to end."""
    occupied: bool = False
    prominence: float = 0.0
    """Pixels of foreground, counting for less near the edges; 0 unless some of it is moving."""


class Describer:
    """Describes successive thumbnails of one size.

    A motion mask also marks patches of sun, and loses a person who stands still. So foreground
    is what moved lately and also differs, in its detail, from a slower picture of the scene.
    """

    def __init__(self, first: np.ndarray) -> None:
        self.shape = first.shape
        self._empty = _brightness(first)
        self._linger = np.zeros(self.shape[:2], np.uint8)
        self._flutter = np.zeros_like(self._empty)
        rows, columns = (np.sin(np.linspace(0.2, np.pi - 0.2, n)) for n in self.shape[:2])
        self._central = np.outer(np.sqrt(rows), columns).astype(np.float32)

    def describe(self, thumbnail: np.ndarray, motion: np.ndarray, passed: Micros) -> Appearance:
        brightness = _brightness(thumbnail)
        moving = _above(motion, 127)
        foreground = self._foreground(brightness, moving, passed)
        features = np.zeros(LENGTH, np.float32)
        features[SCENE] = _layout(brightness)
        pixels = cv2.countNonZero(foreground)
        if pixels < _LEAST_PIXELS:
            return Appearance(features)
        features[VISITORS] = _visitors(thumbnail, foreground)
        if cv2.countNonZero(foreground & moving) < _LEAST_PIXELS:
            return Appearance(features, True)
        return Appearance(features, True, pixels * cv2.mean(self._central, foreground)[0])

    def _foreground(self, brightness: np.ndarray, moving: np.ndarray, passed: Micros) -> np.ndarray:
        contrast = np.abs(_detail(brightness - self._empty, 9))
        differs = _above(cv2.scaleAdd(self._flutter, -3, contrast), _LEAST_CONTRAST).astype(
            np.uint8
        )
        if cv2.countNonZero(differs) > _UPHEAVAL * differs.size:
            self._empty, differs = brightness, np.zeros_like(differs)
        foreground, clear = moving, None
        if cv2.hasNonZero(moving) or cv2.hasNonZero(self._linger):
            foreground = self._lingering(differs, moving, passed)
            clear = cv2.bitwise_not(cv2.dilate(foreground | moving, _KERNEL))
        cv2.accumulateWeighted(brightness, self._empty, 0.3, clear)
        cv2.accumulateWeighted(contrast, self._flutter, 0.05, clear)
        return foreground

    def _lingering(self, differs: np.ndarray, moving: np.ndarray, passed: Micros) -> np.ndarray:
        """255 where the picture differs and moved lately, except for specks."""
        ticks = min(max(1, round(passed / _TICK)), _LINGER)
        earned = cv2.add(self._linger, moving & min(6 * ticks, _LINGER))
        self._linger = cv2.subtract(earned, np.full_like(earned, ticks)) & differs
        lingering = _above(self._linger, 0)
        density = cv2.blur(lingering, _KERNEL.shape)
        return lingering & _above(density, 255 * (_LEAST_PIXELS - 0.5) / _KERNEL.size)


def _above(image: np.ndarray, level: float) -> np.ndarray:
    return cv2.threshold(image, level, 255, cv2.THRESH_BINARY)[1]


def _brightness(thumbnail: np.ndarray) -> np.ndarray:
    return cv2.LUT(cv2.cvtColor(thumbnail, cv2.COLOR_BGR2GRAY), _LOGARITHM)


def _detail(image: np.ndarray, reach: int) -> np.ndarray:
    """What is left without the smooth part, which is mostly light."""
    return image - cv2.blur(image, (reach, reach))


def _layout(brightness: np.ndarray) -> np.ndarray:
    """Of length nearly 1, or near 0 for a blank picture."""
    small = cv2.resize(brightness, _LAYOUT, interpolation=cv2.INTER_AREA)
    detail = _detail(small, 3).ravel()
    return detail / math.hypot(cv2.norm(detail), 12)


def _visitors(thumbnail: np.ndarray, foreground: np.ndarray) -> np.ndarray:
    """Their colours and, counting for less, their places. A small person counts as a large one."""
    left, top, width, height = cv2.boundingRect(foreground)
    box = np.s_[top : top + height, left : left + width]
    colours = cv2.calcHist(
        [thumbnail[box]], [0, 1, 2], foreground[box], [_COLOURS] * 3, [0, 256] * 3
    )
    places = cv2.resize(foreground.astype(np.float32), _PLACES, interpolation=cv2.INTER_AREA)
    shares = [
        colours.ravel() / cv2.norm(colours, cv2.NORM_L1),
        places.ravel() / (4 * cv2.norm(places, cv2.NORM_L1)),
    ]
    return np.sqrt(np.concatenate(shares))
