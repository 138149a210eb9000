"""Keyframes laid out as one picture."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from edge_agent.domain.geometry import Size, fitted, size_of
from edge_agent.media.images import draw_label, resized

GROUND = (24, 24, 24)
_ALERT = (40, 40, 220)
_GAP = 6
_TILE_PIXELS = 420 * 260
_WIDEST = 1920
_MOST_PIXELS = 12_000_000


def contact_sheet(pictures: Iterable[tuple[np.ndarray, str, bool]]) -> np.ndarray:
    """A grid of (BGR picture, label, alert), in reading order. Alerts are framed in red.

    Each picture is shrunk as it arrives, so a generator of full frames takes little memory.
    """
    tiles = [(as_tile(picture), label, alert) for picture, label, alert in pictures]
    if not tiles:
        tiles = [(np.full((180, 320, 3), GROUND, np.uint8), "No keyframes", False)]
    width, height = _cell([size_of(tile) for tile, _, _ in tiles])
    across, down = width + _GAP, height + _GAP
    square = math.ceil(math.sqrt(len(tiles) * 1.5 * down / across))
    rows = math.ceil(len(tiles) / max(1, min(square, _WIDEST // across)))
    columns = math.ceil(len(tiles) / rows)
    sheet = np.full((rows * down + _GAP, columns * across + _GAP, 3), GROUND, np.uint8)
    for index, tile in enumerate(tiles):
        top, left = _GAP + index // columns * down, _GAP + index % columns * across
        _draw(sheet[top : top + height, left : left + width], *tile)
    return sheet


def as_tile(picture: np.ndarray) -> np.ndarray:
    """The picture at the size at which a sheet shows it."""
    width, height = size_of(picture)
    scale = min(math.sqrt(_TILE_PIXELS / (width * height)), 900 / max(width, height))
    return resized(picture, (max(1, round(width * scale)), max(1, round(height * scale))))


def _cell(sizes: list[Size]) -> Size:
    """The commonest size, smaller when there are very many."""
    size = max(sorted(set(sizes)), key=sizes.count)
    scale = math.sqrt(_MOST_PIXELS / (len(sizes) * _TILE_PIXELS))
    width, height = fitted(size, round(max(size) * scale))
    return max(width, 96), max(height, 32)


def _draw(cell: np.ndarray, tile: np.ndarray, label: str, alert: bool) -> None:
    width, height = size_of(cell)
    scale = min(width / tile.shape[1], height / tile.shape[0])
    across, down = (max(1, round(side * scale)) for side in size_of(tile))
    top, left = (height - down) // 2, (width - across) // 2
    cell[top : top + down, left : left + across] = resized(tile, (across, down))
    if alert:
        cv2.rectangle(cell, (0, 0), (width - 1, height - 1), _ALERT, 6)
    text_height = 14 if width >= 240 else 9
    draw_label(cell, label, 0, height, height=text_height, ground=_ALERT if alert else GROUND)
