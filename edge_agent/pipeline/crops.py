"""Choosing the crops of one search: each target at the size that the detector sees best."""

import math
from collections.abc import Iterable

import numpy as np

from edge_agent.domain.geometry import Box, Size
from edge_agent.domain.time import SECOND, Micros
from edge_agent.perception.atlas import Crop

_TRACK_HEIGHT = 96
_BLOB_HEIGHT = 56
"""Smaller than a track's, since a blob may be only part of someone."""
_MOST_ENLARGED = 1.6
_CELLS = 24


def around_track(box: Box, doubt: tuple[float, float]) -> Crop:
    size = max(box.height, box.width, 12)
    across, down = (min(1.5 * error, 0.5 * size) for error in doubt)
    region = box.grown(0.25 * size + across, 0.15 * size + down)
    return Crop(region, min(_MOST_ENLARGED, _TRACK_HEIGHT / size))


def around_blob(box: Box) -> Crop:
    size = max(box.height, 0.4 * box.width, 28)
    region = Box.around(*box.centre, box.width + 1.1 * size, box.height + 1.2 * size)
    return Crop(region, min(_MOST_ENLARGED, _BLOB_HEIGHT / size))


def whole(size: Size, longest: int) -> Crop:
    return Crop(Box(0, 0, *size), min(_MOST_ENLARGED, longest / max(size)))


def in_view(crop: Crop, size: Size) -> bool:
    shown = crop.region.clipped(size)
    return min(shown.width, shown.height) >= 4


def _pixels(crop: Crop) -> float:
    return crop.region.area * crop.scale**2


def merged(crops: Iterable[Crop], size: Size) -> list[Crop]:
    """Crops of a similar scale become one where that is no more work."""
    done: list[Crop] = []
    for region, scale in crops:
        crop = Crop(region.clipped(size), scale)
        for other in done[::-1]:
            if crop.region.shared_area(other.region) and 0.65 < crop.scale / other.scale < 1.55:
                scale = math.sqrt(crop.scale * other.scale)
                both = Crop(Box.enclosing([crop.region, other.region]), scale)
                if _pixels(both) <= 1.15 * (_pixels(crop) + _pixels(other)):
                    done.remove(other)
                    crop = both
        done.append(crop)
    return done


class Backoff:
    """Looks less and less often, down to once a second, where motion keeps being nobody."""

    def __init__(self, size: Size) -> None:
        self._scale = _CELLS / size[0], _CELLS / size[1]
        self._looked = np.full((_CELLS + 1, _CELLS + 1), -(2**62), np.int64)
        self._wait = np.zeros_like(self._looked)

    def _cell(self, box: Box) -> tuple[int, int]:
        x, y = box.centre
        return int(y * self._scale[1]), int(x * self._scale[0])

    def due(self, box: Box, time: Micros) -> bool:
        cell = self._cell(box)
        return bool(time - self._looked[cell] >= self._wait[cell])

    def note(self, box: Box, time: Micros) -> None:
        cell = self._cell(box)
        wait = 0 if time - self._looked[cell] > 3 * SECOND else self._wait[cell]
        area = box.scaled(*self._scale).grown(0.5, 0.5).slices
        self._looked[area], self._wait[area] = time, min(SECOND, wait + SECOND // 10)
