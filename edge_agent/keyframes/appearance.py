"""What a fixed camera's thumbnail shows: a scene, whatever its light, and whoever is in it."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge_agent.domain.geometry import Size
from edge_agent.domain.time import SECOND, Micros
from edge_agent.keyframes.features import MOMENTS, rgb_moments

THUMBNAIL: Size = (96, 64)
"""Of each camera."""
_LAYOUT: Size = (16, 10)
_PLACES: Size = (6, 3)
_COLOURS = 4

COLOUR = slice(0, MOMENTS)
SCENE = slice(COLOUR.stop, COLOUR.stop + _LAYOUT[0] * _LAYOUT[1])
VISITORS = slice(SCENE.stop, SCENE.stop + _COLOURS**3 + _PLACES[0] * _PLACES[1])
LENGTH = VISITORS.stop

_LOGARITHM = (64 * np.log((np.arange(256) + 16) / 16)).astype(np.float32)
"""A change of light adds a constant to this; one unit is 1.6% of brightness."""
_LEAST_CONTRAST = 9.0
_LEAST_PIXELS = 5
_LINGER = 20 * SECOND
"""What stays still for this long becomes part of the scene."""
_KERNEL = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, slots=True)
class Appearance:
    features: np.ndarray
    """The parts `COLOUR`, `SCENE` and `VISITORS`, end to end."""
    presence: float
    """Pixels of foreground, counting for less near the edges. It is 0 in an empty scene."""


class Describer:
    """Describes successive thumbnails of one size.

    A motion mask also marks patches of sun, and loses a person who stands still. So foreground
    is what moved lately and also differs, in its detail, from a slower picture of the scene.
    """

    def __init__(self, first: np.ndarray) -> None:
        self.shape = first.shape
        self._empty = _brightness(first)
        self._linger = np.zeros_like(self._empty)
        rows, columns = (np.sin(np.linspace(0.2, np.pi - 0.2, n)) for n in self.shape[:2])
        self._central = np.outer(np.sqrt(rows), columns).astype(np.float32)

    def describe(self, thumbnail: np.ndarray, motion: np.ndarray, passed: Micros) -> Appearance:
        brightness = _brightness(thumbnail)
        foreground = self._foreground(brightness, motion, passed)
        features = np.zeros(LENGTH, np.float32)
        features[COLOUR] = rgb_moments(thumbnail)
        features[SCENE] = _layout(brightness)
        pixels = cv2.countNonZero(foreground)
        if pixels < _LEAST_PIXELS:
            return Appearance(features, 0.0)
        features[VISITORS] = _visitors(thumbnail, foreground)
        return Appearance(features, pixels * cv2.mean(self._central, foreground)[0])

    def _foreground(self, brightness: np.ndarray, motion: np.ndarray, passed: Micros) -> np.ndarray:
        differs = np.abs(_detail(brightness - self._empty, 9)) > _LEAST_CONTRAST
        self._linger -= passed
        self._linger *= differs
        self._linger[differs & (motion > 127)] = _LINGER
        foreground = (self._linger > 0).view(np.uint8)
        clear = 1 - cv2.dilate(foreground, _KERNEL, iterations=2)
        cv2.accumulateWeighted(brightness, self._empty, 0.5, clear)
        return foreground


def _brightness(thumbnail: np.ndarray) -> np.ndarray:
    return cv2.LUT(cv2.cvtColor(thumbnail, cv2.COLOR_BGR2GRAY), _LOGARITHM)


def _detail(image: np.ndarray, reach: int) -> np.ndarray:
    """What is left without the smooth part, which is mostly light."""
    return image - cv2.blur(image, (reach, reach))


def _layout(brightness: np.ndarray) -> np.ndarray:
    """Of length nearly 1, or near 0 for a blank picture."""
    small = cv2.resize(brightness, _LAYOUT, interpolation=cv2.INTER_AREA)
    detail = _detail(small, 3).ravel()
    return detail / np.hypot(np.linalg.norm(detail), 12)


def _visitors(thumbnail: np.ndarray, foreground: np.ndarray) -> np.ndarray:
    """Their colours and, counting for less, their places. A small person counts as a large one."""
    colours = cv2.calcHist([thumbnail], [0, 1, 2], foreground, [_COLOURS] * 3, [0, 256] * 3)
    places = cv2.resize(foreground.astype(np.float32), _PLACES, interpolation=cv2.INTER_AREA)
    shares = [colours.ravel() / colours.sum(), 0.25 * places.ravel() / places.sum()]
    return np.sqrt(np.concatenate(shares))
