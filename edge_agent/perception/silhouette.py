"""Which pixels of a cut-out are the object, and not the scene or a shadow on it."""

import cv2
import numpy as np

from edge_agent.domain.geometry import Box
from edge_agent.perception.background import Behind

_LEAST_CHANGE, _NOISES = 12, 3
"""A pixel has changed if it differs by so many levels plus so many times the camera's noise."""
_COLOUR_WEIGHTS = np.array([[1.0, 1.5, 1.5]])
_DOUBT = 1.5
"""How much more change it takes away from the middle of the box."""
_SHADOW_LIGHT = 0.62
"""A shadow leaves at least this share of the light."""
_LEAST_FILL = 0.06
"""A mask that covers less of its box than this has failed."""


def silhouette(image: np.ndarray, behind: Behind, box: Box) -> np.ndarray:
    """255 on the object in `box`. Where the scene behind it is unknown, its likely outline."""
    least = _LEAST_CHANGE + _NOISES * behind.noise
    now = cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb)
    empty = cv2.cvtColor(behind.scene, cv2.COLOR_BGR2YCrCb)
    change = cv2.transform(cv2.absdiff(now, empty), _COLOUR_WEIGHTS)
    mask = _above(change, _DOUBT * least) & _not_shadow(now, empty, change, least)
    # A grey coat looks like a shadow too, so the trunk is not asked.
    inset = 0.25 * box.width
    trunk = Box(box.left + inset, box.top, box.right - inset, box.bottom - 0.12 * box.height).slices
    mask[trunk] = _above(change, least)[trunk]
    if behind.unseen is not None:
        mask |= _oval(mask, box) & behind.unseen
    mask = _tidied(mask, box)
    return mask if cv2.countNonZero(mask) >= _LEAST_FILL * box.area else _oval(mask, box)


def _above(levels: np.ndarray, limit: float) -> np.ndarray:
    return cv2.threshold(levels, limit, 255, cv2.THRESH_BINARY)[1]


def _not_shadow(now: np.ndarray, empty: np.ndarray, change: np.ndarray, least: float) -> np.ndarray:
    """A shadow is somewhat darker than the scene, and of the same colour."""
    light, before = cv2.extractChannel(now, 0), cv2.extractChannel(empty, 0)
    tinted = _above(cv2.subtract(change, cv2.absdiff(light, before)), least)
    deep = cv2.compare(light, cv2.convertScaleAbs(before, alpha=_SHADOW_LIGHT), cv2.CMP_LT)
    return tinted | deep | cv2.compare(light, before, cv2.CMP_GT)


def _oval(like: np.ndarray, box: Box) -> np.ndarray:
    sides = 0.9 * box.width, 1.04 * box.height
    return cv2.ellipse(np.zeros_like(like), (box.centre, sides, 0), (255,), cv2.FILLED)


def _tidied(mask: np.ndarray, box: Box) -> np.ndarray:
    """Without specks, cracks, holes, or pieces of whoever passes beside the box."""
    side = 3 + 2 * int(max(box.width, box.height) / 70)
    mask = _above(cv2.GaussianBlur(mask, (3, 3), 0), 150)
    mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    middle, parts = box.grown(-0.2 * box.width, -0.03 * box.height), []
    for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        if middle.shared_area(Box(x, y, x + width, y + height)) > 0.004 * box.area:
            parts.append(outline)
    mask[:] = 0
    return cv2.drawContours(mask, parts, -1, (255,), cv2.FILLED)
