"""Which pixels of a cut-out are the object, and not the scene or a shadow on it."""

import cv2
import numpy as np

from edge_agent.domain.geometry import Box

_LEAST_CHANGE = 14
_COLOUR_WEIGHTS = np.array([[1.0, 2.2, 2.2]])
_SHADOW_LIGHT = (0.5, 0.97)
_LEAST_FILL = 0.12
"""A mask that covers less of its box than this has failed."""


def silhouette(image: np.ndarray, scene: np.ndarray, unseen: np.ndarray, box: Box) -> np.ndarray:
    """255 on the object in `box`. Where the scene behind it is unknown, its likely outline."""
    now, empty = (cv2.cvtColor(cv2.blur(x, (2, 2)), cv2.COLOR_BGR2YCrCb) for x in (image, scene))
    change = cv2.transform(cv2.absdiff(now, empty), _COLOUR_WEIGHTS)
    likely = np.zeros(change.shape, np.uint8)
    cv2.ellipse(likely, (box.centre, (0.9 * box.width, 1.04 * box.height), 0), (255,), -1)
    mask = cv2.compare(change, np.uint8([2 * _LEAST_CHANGE]), cv2.CMP_GT)
    mask |= cv2.compare(change, np.uint8([_LEAST_CHANGE]), cv2.CMP_GT) & likely
    feet = int(max(0, box.bottom - 0.22 * box.height))
    if feet < len(mask):
        mask[feet:] &= ~_shadow(now[feet:], empty[feet:], change[feet:])
    bounds = np.zeros_like(mask)
    bounds[box.grown(0.08 * box.height, 0.05 * box.height).slices] = 255
    mask = _tidied(cv2.copyTo(likely, unseen, mask) & bounds, max(box.width, box.height))
    return mask if cv2.countNonZero(mask) >= _LEAST_FILL * box.area else likely


def _shadow(now: np.ndarray, empty: np.ndarray, change: np.ndarray) -> np.ndarray:
    """Somewhat darker than the scene, and of the same colour."""
    light, before = now[..., 0], empty[..., 0]
    ratio = cv2.divide(light, before, scale=128)
    darker = cv2.inRange(ratio, *(np.uint8([128 * limit]) for limit in _SHADOW_LIGHT))
    tint = cv2.subtract(change, cv2.absdiff(light, before))
    return darker & cv2.compare(tint, np.uint8([_LEAST_CHANGE]), cv2.CMP_LT)


def _tidied(mask: np.ndarray, length: float) -> np.ndarray:
    """Without specks, cracks or holes."""
    side = 3 + 2 * int(length / 70)
    kernel = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
    mask = cv2.morphologyEx(cv2.medianBlur(mask, 3), cv2.MORPH_CLOSE, kernel)
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    sizes = [cv2.contourArea(outline) for outline in outlines]
    parts = [part for part, size in zip(outlines, sizes, strict=True) if size >= 0.05 * max(sizes)]
    return cv2.drawContours(np.zeros_like(mask), parts, -1, (255,), cv2.FILLED)
