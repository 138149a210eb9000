"""A colour picture of one camera's scene with nobody in it."""

from collections.abc import Sequence

import cv2
import numpy as np

from edge_agent.domain.frame import Picture
from edge_agent.domain.geometry import Box, Size, fitted
from edge_agent.domain.time import SECOND, Micros
from edge_agent.media.images import resized

_LONGEST_SIDE = 1280
_BUSY_PERIOD = SECOND
_IDLE_PERIOD = 4 * SECOND


class Background:
    """Follows the light closely wherever nothing is moving or being tracked."""

    def __init__(self, size: Size) -> None:
        self._size = fitted(size, _LONGEST_SIDE)
        self._scale = self._size[0] / size[0], self._size[1] / size[1]
        self.image = np.zeros((*self._size[::-1], 3), np.uint8)
        self.steady = self.image
        """A running median, free of anyone who stood unnoticed for a while."""
        self._unseen = np.full(self._size[::-1], 255, np.uint8)
        self._time: Micros | None = None
        self._updates = 0

    def restart(self, picture: Picture, time: Micros) -> None:
        """Begin again from a frame in which people may be standing."""
        self.image = self.steady = resized(picture.bgr, self._size)
        self._unseen[:] = 255
        self._time, self._updates = time, 0

    def update(self, picture: Picture, time: Micros, occupied: Sequence[Box], busy: bool) -> None:
        if self._time is None or time - self._time < (_BUSY_PERIOD if busy else _IDLE_PERIOD):
            return
        self._time = time
        frame = resized(picture.bgr, self._size)
        blended = cv2.addWeighted(self.image, 0.5, frame, 0.5, 0)
        cv2.copyTo(frame, self._unseen, blended)
        unseen = np.zeros_like(self._unseen)
        for box in occupied:
            area = self._own(box.grown(0.2 * box.height, 0.12 * box.height)).slices
            blended[area], unseen[area] = self.image[area], self._unseen[area]
        self._updates += 1
        step = (max(2, 60 // self._updates) * (1 if busy else 3),) * 3
        nearer = cv2.min(cv2.add(self.steady, step), blended)  # type: ignore[call-overload]
        nearer = cv2.max(cv2.subtract(self.steady, step), nearer)  # type: ignore[call-overload]
        self.steady = cv2.copyTo(blended, self._unseen, nearer)
        self.image, self._unseen = blended, unseen

    def behind(self, patch: Box, size: Size) -> tuple[np.ndarray, np.ndarray]:
        """The scene in a patch of the camera's picture, and a mask of what was never seen."""
        area = self._own(patch).slices
        return resized(self.image[area], size), cv2.resize(self._unseen[area], size)

    def _own(self, box: Box) -> Box:
        return box.scaled(*self._scale)
