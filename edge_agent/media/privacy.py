"""Blacking out parts of a picture."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from edge_agent.domain.frame import Picture
from edge_agent.domain.geometry import Size

Polygon = Sequence[tuple[float, float]]
_SPILL = 5
"""Pixels. Shrinking and chroma subsampling smear a picture by a pixel or two."""


class Stencil:
    """Polygons in a camera's pixels, drawn at any size so that they cover at least their area."""

    def __init__(self, polygons: Sequence[Polygon], size: Size) -> None:
        self._polygons = [np.array(polygon, np.float64) for polygon in polygons]
        self._size = size
        self._drawn: dict[Size, np.ndarray] = {}

    def __bool__(self) -> bool:
        return bool(self._polygons)

    def mask(self, size: Size) -> np.ndarray:
        """255 inside the polygons."""
        if size not in self._drawn:
            mask = np.zeros(size[::-1], np.uint8)
            for polygon in self._polygons:  # one call would leave their overlaps empty
                points = np.rint(polygon * size / self._size).astype(np.int32)
                cv2.fillPoly(mask, [points], (255,))
            self._drawn[size] = cv2.dilate(mask, np.ones((_SPILL, _SPILL), np.uint8))
        return self._drawn[size]

    def covers(self, x: float, y: float) -> bool:
        return any(
            cv2.pointPolygonTest(polygon.astype(np.float32), (x, y), False) >= 0
            for polygon in self._polygons
        )

    def hide(self, picture: Picture) -> Picture:
        return _Hidden(picture, self) if self else picture


class _Hidden:
    def __init__(self, picture: Picture, stencil: Stencil) -> None:
        self._picture, self._stencil = picture, stencil
        self.size = picture.size

    @cached_property
    def bgr(self) -> np.ndarray:
        return self._blacked(self._picture.bgr, self.size)

    def grey(self, size: Size) -> np.ndarray:
        return self._blacked(self._picture.grey(size), size)

    def thumbnail(self, size: Size) -> np.ndarray:
        return self._blacked(self._picture.thumbnail(size), size)

    def _blacked(self, image: np.ndarray, size: Size) -> np.ndarray:
        return cv2.subtract(image, image, image.copy(), self._stencil.mask(size))
