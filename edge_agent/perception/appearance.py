"""What someone is wearing, in few enough numbers to compare on every look."""

from collections.abc import Callable

import cv2
import numpy as np

from edge_agent.domain.geometry import Box
from edge_agent.domain.tube import Colour
from edge_agent.media.images import resized

_BANDS = 8
_WEIGHTS = np.array([1, 2.5, 2.5], np.float32) / 255
"""Brightness changes with the light, so colour counts for more."""
_HUES: tuple[tuple[int, Colour], ...] = (
    (8, "red"),
    (21, "orange"),
    (35, "yellow"),
    (85, "green"),
    (130, "blue"),
    (152, "purple"),
    (170, "pink"),
    (180, "red"),
)


def describe(image: np.ndarray, box: Box) -> np.ndarray:
    """The mean YCrCb of horizontal bands down the middle of the box, left and right of centre."""
    middle = image[box.grown(-0.27 * box.width, -0.06 * box.height).slices]
    bands = resized(resized(middle, (4, 2 * _BANDS)), (2, _BANDS)).mean(1, keepdims=True)
    return cv2.cvtColor(bands.astype(np.uint8), cv2.COLOR_BGR2YCrCb)[:, 0].astype(np.float32)


def recoloured(appearance: np.ndarray, recolour: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """As another camera would see it. `recolour` takes a BGR image."""
    bands = cv2.cvtColor(appearance[None].astype(np.uint8), cv2.COLOR_YCrCb2BGR)
    return cv2.cvtColor(recolour(bands), cv2.COLOR_BGR2YCrCb)[0].astype(np.float32)


def difference(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """About 0.1 between two looks at one person, and 0.3 between strangers. Broadcasts."""
    return (np.abs(a - b) @ _WEIGHTS).mean(-1)


def colours(appearance: np.ndarray) -> frozenset[Colour]:
    """Names for the top and the bottom."""
    parts = np.array([[np.median(appearance[1:4], 0), np.median(appearance[4:7], 0)]], np.uint8)
    hsv = cv2.cvtColor(cv2.cvtColor(parts, cv2.COLOR_YCrCb2BGR), cv2.COLOR_BGR2HSV)
    return frozenset(_name(*part) for part in hsv[0].tolist())


def _name(hue: int, saturation: int, value: int) -> Colour:
    if saturation * value < 26 * 255 or saturation < 45:
        return "black" if value < 75 else "grey" if value < 180 else "white"
    name = next(name for limit, name in _HUES if hue < limit)
    if name == "orange" and value < 170:
        return "brown"
    return "pink" if name == "red" and saturation < 110 and value > 170 else name
