"""Turning a track into samples.

Looks are rarer than frames and arrive late. So each frame leaves a generous crop, and the exact
cut-out is taken from it once the track is known both before and after that frame.
"""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from edge_agent.domain.frame import Frame
from edge_agent.domain.geometry import Box, fitted, size_of
from edge_agent.domain.time import SECOND, Micros
from edge_agent.domain.tube import Sample
from edge_agent.media.images import encode_jpeg, resized
from edge_agent.panorama.calibration import Calibration
from edge_agent.perception.silhouette import silhouette
from edge_agent.pipeline.view import View

_LONGEST_CUT_OUT = 256
_LONGEST_MASK = 160
_LONGEST_CROP = 400
_LONGEST_GAP = 6 * SECOND // 5
_MOST_WAITING = 24
_SMALLEST = 4
_MARGIN, _MARGIN_ALONE = (0.07, 0.05), (0.2, 0.1)
"""How far beside and above its box an object is looked for, as shares of its longer side."""


@dataclass(frozen=True, slots=True)
class _Crop:
    time: Micros
    camera: int
    region: Box
    image: np.ndarray
    alone: bool


class Cutter:
    def __init__(self) -> None:
        self._waiting: deque[_Crop] = deque(maxlen=_MOST_WAITING)
        self._placed: deque[tuple[_Crop, Box]] = deque(maxlen=_MOST_WAITING)
        self._anchor: tuple[Micros, Box] | None = None
        self._first_kept: Micros = 0
        self.last_kept: Micros | None = None

    def keep(self, frame: Frame, expected: Box, *, alone: bool = False) -> None:
        """Keep the part of a frame where the track should be, in that camera's pixels.

        With nobody else near, whatever reaches out of its box is its own: an arm, a bag, a weapon.
        """
        size = max(expected.width, expected.height)
        region = expected.grown(0.3 * size, 0.2 * size).whole().clipped(frame.picture.size)
        if min(region.width, region.height) < _SMALLEST:
            return
        image = frame.picture.bgr[region.slices]
        image = resized(image, fitted(size_of(image), _LONGEST_CROP)).copy()
        self._waiting.append(_Crop(frame.time, frame.camera, region, image, alone))
        if self.last_kept is None:
            self._first_kept = frame.time
        self.last_kept = frame.time

    def anchor(self, time: Micros, box: Box) -> None:
        """The track was at this place in the panorama at this time."""
        since, before = self._anchor or (time, box)
        if time < since:
            return
        while self._waiting and self._waiting[0].time <= time:
            crop = self._waiting.popleft()
            if crop.time == time or time - since <= _LONGEST_GAP:
                share = (time - crop.time) / max(1, time - since)
                between = (b + share * (a - b) for a, b in zip(before, box, strict=True))
                self._placed.append((crop, Box(*between)))
        self._anchor = time, box

    def cut(self, calibration: Calibration, views: Mapping[int, View]) -> list[Sample]:
        """The samples that are ready."""
        samples = []
        for crop, place in self._placed:
            view = views[crop.camera]
            box = calibration.box_to_camera(crop.camera, place).clipped(view.size)
            if min(box.width, box.height) >= _SMALLEST and box.share_inside(crop.region) > 0.7:
                samples.append(_sample(crop, box, view, self._first_kept))
        self._placed.clear()
        return samples


def _sample(crop: _Crop, box: Box, view: View, since: Micros) -> Sample:
    patch = _patch(crop, box, _MARGIN_ALONE if crop.alone else _MARGIN)
    image = _pixels(crop, patch, _LONGEST_MASK)
    size = size_of(image)
    behind = view.background.behind(patch, size, since)
    mask = silhouette(image, behind, box.in_picture_of(patch, size))
    if crop.alone:
        wide, patch = patch, Box.enclosing([_patch(crop, box, _MARGIN), _extent(mask, patch)])
        mask = mask[patch.in_picture_of(wide, size).slices]
    image = _pixels(crop, patch, _LONGEST_CUT_OUT)
    bits = cv2.imencode(".pbm", mask)[1].tobytes()  # little larger than PNG, for a quarter the work
    return Sample(crop.time, crop.camera, box, patch, encode_jpeg(image), bits)


def _patch(crop: _Crop, box: Box, margin: tuple[float, float]) -> Box:
    size = max(box.width, box.height)
    return box.grown(margin[0] * size, margin[1] * size).whole().within(crop.region)


def _pixels(crop: _Crop, patch: Box, longest: int) -> np.ndarray:
    image = crop.image[patch.in_picture_of(crop.region, size_of(crop.image)).slices]
    return resized(image, fitted(size_of(image), longest))


def _extent(mask: np.ndarray, patch: Box) -> Box:
    """The part of the patch that the object fills, with room for a soft edge."""
    x, y, width, height = cv2.boundingRect(mask)
    filled = Box(x, y, x + width, y + height).grown(2, 2)
    filled = filled.scaled(patch.width / mask.shape[1], patch.height / mask.shape[0])
    return filled.moved(patch.left, patch.top).whole().within(patch)
