"""Turning background subtraction's ragged masks into steady, soft ones."""

from functools import cache

import cv2
import numpy as np

from edge_agent.domain.geometry import Box, Size, size_of

_LEAST_COVER = 0.15
"""A mask that fills less of its box has lost the object, for instance to the background model."""
_MEMORY = 0.7
"""How opaque a piece stays for one more sample after the mask loses it."""


class Matte:
    """For the samples of one tube, in order."""

    def __init__(self, *, whole_patch: bool) -> None:
        """Beyond the box lie shadows and passers-by, but also a held weapon: hence the choice."""
        self._whole_patch = whole_patch
        self._last: np.ndarray | None = None

    def alpha(self, mask: np.ndarray, box: Box, size: Size) -> np.ndarray:
        """An 8-bit alpha of this size. The box is in the mask's pixels."""
        solid = self._solid(mask, box)
        if cv2.countNonZero(solid) < _LEAST_COVER * box.area:
            solid |= self._remembered(solid) if self._last is not None else _oval(solid, box)
        steady = solid
        if self._last is not None:
            steady = cv2.max(solid, cv2.convertScaleAbs(self._remembered(solid), alpha=_MEMORY))
        self._last = solid
        if size_of(steady) != size:
            steady = cv2.resize(steady, size)
        feather = 3 + 2 * (size[1] // 128)
        # Grown first, so that the feathering falls on the surroundings and not on the object.
        grown = cv2.dilate(steady, _square(feather))
        return cv2.blur(grown, (feather, feather), borderType=cv2.BORDER_CONSTANT)

    def _remembered(self, like: np.ndarray) -> np.ndarray:
        assert self._last is not None
        return cv2.resize(self._last, size_of(like), interpolation=cv2.INTER_NEAREST)

    def _solid(self, mask: np.ndarray, box: Box) -> np.ndarray:
        """Without specks, cracks or holes."""
        near = box.grown(0.15 * box.width + 1, 0.04 * box.height + 1)
        inside = np.s_[:, :] if self._whole_patch else near.slices
        solid = np.zeros(mask.shape, np.uint8)
        if mask[inside].size:
            crack = 3 + 2 * round(box.height / 48)
            closed = cv2.morphologyEx(mask[inside], cv2.MORPH_CLOSE, _square(crack))
            outlines, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
            pieces = [piece for piece in outlines if cv2.contourArea(piece) >= 0.003 * box.area]
            cv2.drawContours(solid[inside], pieces, -1, (255,), cv2.FILLED)
        return solid


@cache
def _square(side: int) -> np.ndarray:
    return np.ones((side, side), np.uint8)


def _oval(like: np.ndarray, box: Box) -> np.ndarray:
    sides = 1.15 * box.width, 1.1 * box.height
    return cv2.ellipse(np.zeros_like(like), (box.centre, sides, 0), (255,), cv2.FILLED)
