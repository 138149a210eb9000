"""Several crops of one picture, each at its own scale, packed into one input of the detector."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edge_agent.domain.geometry import Box, Size
from edge_agent.media.images import resized

_STRIDE = 32
_CELL = 8
_PADDING = 114
_EDGE = 2.5
"""Input pixels. A box that ends this near a crop's edge is taken to be cut by it."""


class Crop(NamedTuple):
    region: Box
    scale: float


class Tile(NamedTuple):
    region: Box
    """Whole pixels of the picture."""
    place: Box
    """Whole pixels of the input."""

    def to_picture(self, box: Box) -> Box:
        region, place = self.region, self.place
        scaled = box.moved(-place.left, -place.top).scaled(
            region.width / place.width, region.height / place.height
        )
        return scaled.clipped((int(region.width), int(region.height))).moved(*region[:2])

    def cuts(self, box: Box, picture: Size) -> bool:
        """Whether an input box reaches an edge of the crop that is not the picture's edge."""
        region, place = self.region, self.place
        return (
            (region.left > 0 and box.left < place.left + _EDGE)
            or (region.top > 0 and box.top < place.top + _EDGE)
            or (region.right < picture[0] and box.right > place.right - _EDGE)
            or (region.bottom < picture[1] and box.bottom > place.bottom - _EDGE)
        )


@dataclass(frozen=True, slots=True)
class Atlas:
    size: Size
    tiles: list[Tile]

    def draw(self, image: np.ndarray) -> np.ndarray:
        canvas = np.full((self.size[1], self.size[0], 3), _PADDING, np.uint8)
        for region, place in self.tiles:
            size = int(place.width), int(place.height)
            canvas[place.slices] = resized(image[region.slices], size)
        return canvas

    def tile_at(self, x: float, y: float) -> Tile | None:
        for tile in self.tiles:
            if tile.place.left <= x < tile.place.right and tile.place.top <= y < tile.place.bottom:
                return tile
        return None


def _round_up(value: float, step: int) -> int:
    return math.ceil(value / step) * step


def pack(crops: Sequence[Crop], picture: Size, fixed: Size | None = None) -> Atlas:
    """Lay crops out in columns. A `fixed` input size shrinks them as needed to fit it."""
    regions = [crop.region.whole().clipped(picture) for crop in crops]
    sizes = [
        (max(2, round(region.width * crop.scale)), max(2, round(region.height * crop.scale)))
        for region, crop in zip(regions, crops, strict=True)
    ]
    height = _round_up(max(h for _, h in sizes), _STRIDE)
    if fixed:
        height = max(height, fixed[1])
    tiles, right = [], 0
    columns: list[list[int]] = []  # each one's left edge and first free row
    for (w, h), region in sorted(zip(sizes, regions, strict=True), reverse=True):
        column = next((c for c in columns if c[1] + h <= height), None)
        if column is None:
            columns.append(column := [right, 0])
            right += _round_up(w, _CELL)
        tiles.append(Tile(region, Box(0, 0, w, h).moved(*column)))
        column[1] += _round_up(h, _CELL)
    size = _round_up(right, _STRIDE), height
    if fixed and (excess := max(size[0] / fixed[0], size[1] / fixed[1])) > 1:
        shrink = min(0.95, 1 / excess if len(crops) == 1 else excess**-0.5)
        return pack([Crop(crop.region, crop.scale * shrink) for crop in crops], picture, fixed)
    return Atlas(fixed or size, tiles)
