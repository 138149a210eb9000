"""Motion in one camera, found on a small grey picture."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edge_agent.domain.frame import Picture
from edge_agent.domain.geometry import Box, Size
from edge_agent.domain.time import SECOND, Micros

_LONGEST_SIDE = 320
_LEAST_CHANGE = 10
"""Grey levels."""
_SMALLEST_BLOB = 10
"""Pixels of the small picture."""
_MOST_BLOBS = 24
_SCENE_CHANGE = 0.5
_FOREGROUND, _SAME_EDGES = 0.1, 0.9
"""The share of a box that must have changed, and the correlation of edges that have not."""
_LIGHT_SECONDS = 1.5
_PARKED_SECONDS = 8.0
_FLUTTER_SECONDS = 20.0
_KERNEL = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, slots=True)
class Blob:
    box: Box
    """In the camera's pixels."""
    solid: bool
    """It hides the scene behind it, as a shadow or a patch of sun does not."""


@dataclass(frozen=True, slots=True)
class Motion:
    grey: np.ndarray
    scene: np.ndarray
    """The empty scene, as small and grey."""
    mask: np.ndarray
    """255 where the small picture differs from the empty scene."""
    blobs: list[Blob]
    """Parts of the mask that moved since the last frame, largest first."""
    scene_changed: bool
    """This is the first frame, or nearly everything changed and the empty scene was relearnt."""

    def stands_out(self, area: tuple[slice, slice]) -> bool:
        """Whether something new is in a part of the small picture. Light moves no edges."""
        mask = self.mask[area]
        if cv2.countNonZero(mask) <= _FOREGROUND * mask.size:
            return False
        now, before = (
            np.array(cv2.spatialGradient(image[area].copy()), np.float32).ravel()
            for image in (self.grey, self.scene)
        )
        return bool(now @ before <= _SAME_EDGES * np.linalg.norm(now) * np.linalg.norm(before))


def small_size(size: Size) -> Size:
    width, height = size
    while max(width, height) > _LONGEST_SIDE:
        width, height = width // 2, max(1, height // 2)
    return width, height


class MotionDetector:
    """Compares each frame with a running picture of the empty scene.

    Exposure changes are divided out. Where things flutter, such as leaves, the threshold rises.
    """

    def __init__(self, size: Size, ignored: np.ndarray | None = None) -> None:
        """`ignored` is nonzero, at `small_size(size)`, where motion does not count."""
        self.size = small_size(size)
        self._scale = size[0] / self.size[0], size[1] / self.size[1]
        self._watched = None if ignored is None else (ignored == 0).astype(np.uint8) * 255
        self._scene = np.zeros(self.size[::-1], np.float32)
        self._flutter = np.zeros_like(self._scene)
        self._previous = np.zeros(self.size[::-1], np.uint8)
        self._time: Micros | None = None

    def update(self, picture: Picture, time: Micros, held: Sequence[Box] = ()) -> Motion:
        """Analyse a frame. `held` boxes are people, who must not fade into the scene."""
        grey = cv2.blur(picture.grey(self.size), (2, 2))
        previous, self._previous = self._previous, grey
        last, self._time = self._time, time
        if last is None:
            return self._restart(grey)
        self._follow_exposure(grey)
        scene = cv2.convertScaleAbs(self._scene)
        difference = cv2.absdiff(grey, scene)
        step = cv2.absdiff(grey, previous)
        least = max(_LEAST_CHANGE, 4 * _median(step[::6, ::6]))
        threshold = cv2.convertScaleAbs(self._flutter, alpha=4, beta=least)
        mask = cv2.compare(difference, threshold, cv2.CMP_GT)
        if self._watched is not None:
            mask = cv2.bitwise_and(mask, self._watched)
        changed = cv2.countNonZero(mask)
        if changed > _SCENE_CHANGE * mask.size and not held:
            return self._restart(grey)
        blobs = []
        if changed >= _SMALLEST_BLOB:
            mask = cv2.morphologyEx(cv2.medianBlur(mask, 3), cv2.MORPH_CLOSE, _KERNEL)
            moving = cv2.bitwise_and(mask, cv2.compare(step, threshold // 2, cv2.CMP_GT))
            blobs = _moving_parts(mask, moving)
        self._learn(grey, step, blobs, held, min(1.0, (time - last) / SECOND))
        found = [Blob(box.scaled(*self._scale), _solid(grey, scene, mask, box)) for box in blobs]
        return Motion(grey, scene, mask, found, scene_changed=False)

    def _restart(self, grey: np.ndarray) -> Motion:
        self._scene = grey.astype(np.float32)
        return Motion(grey, grey, np.zeros_like(grey), [], scene_changed=True)

    def _follow_exposure(self, grey: np.ndarray) -> None:
        gain = _median((grey[::6, ::6] + np.float32(8)) / (self._scene[::6, ::6] + 8))
        if abs(gain - 1) > 0.015:
            self._scene = np.minimum((self._scene + 8) * np.float32(gain) - 8, 255)

    def _learn(
        self,
        grey: np.ndarray,
        step: np.ndarray,
        blobs: list[Box],
        held: Sequence[Box],
        seconds: float,
    ) -> None:
        free = np.full_like(grey, 255)
        for box in held:
            free[box.scaled(1 / self._scale[0], 1 / self._scale[1]).grown(1, 1).slices] = 0
        cv2.accumulateWeighted(step, self._flutter, seconds / _FLUTTER_SECONDS, free)
        if blobs:
            cv2.accumulateWeighted(grey, self._scene, seconds / _PARKED_SECONDS, free)
            for box in blobs:
                free[box.slices] = 0
        cv2.accumulateWeighted(grey, self._scene, 1 - math.exp(-seconds / _LIGHT_SECONDS), free)


def _median(values: np.ndarray) -> float:
    return float(np.partition(values, values.size // 2, axis=None)[values.size // 2])


def _moving_parts(mask: np.ndarray, moving: np.ndarray) -> list[Box]:
    parts = []
    for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        if width * height < _SMALLEST_BLOB:
            continue
        area = cv2.countNonZero(mask[y : y + height, x : x + width])
        stirring = cv2.countNonZero(moving[y : y + height, x : x + width])
        if area >= _SMALLEST_BLOB and stirring > max(2, 0.02 * area):
            parts.append((area, Box(x, y, x + width, y + height)))
    return [box for _, box in sorted(parts, reverse=True)[:_MOST_BLOBS]]


def _solid(grey: np.ndarray, scene: np.ndarray, mask: np.ndarray, box: Box) -> bool:
    """A change of light multiplies the scene by nearly one factor throughout."""
    area = box.slices
    ratio = (grey[area] + np.float32(8)) / (scene[area] + np.float32(8))
    mean, spread = cv2.meanStdDev(ratio, mask=mask[area])
    return bool(spread[0, 0] > 0.11 * mean[0, 0] or not 0.5 < mean[0, 0] < 2)
