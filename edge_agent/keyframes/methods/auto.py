"""The `auto` method for bare feature vectors, which have no foreground and no times."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from edge_agent.keyframes.change import ChangeDetector
from edge_agent.keyframes.methods.base import Method
from edge_agent.keyframes.reconstruction import novelty
from edge_agent.keyframes.redundancy import most_redundant
from edge_agent.keyframes.settings import CAPACITY, MOST_KEYFRAMES

_NOVEL = 0.5
_NOISE_WIDTH = 0.6
_SPREAD_WIDTH = 0.2
"""The kernel's width follows the noise, but is at least this share of the stream's spread."""


@dataclass
class _Shot:
    index: int
    """Of the frame nearest the mean, which is `features`."""
    features: np.ndarray
    mean: np.ndarray
    length: int = 1


@dataclass
class Auto(Method):
    """Content change splits the stream into shots. Each gives its central frame, unless the
    shots that are already shown reconstruct it.
    """

    capacity: Annotated[int, Field(ge=2, le=MOST_KEYFRAMES)] = CAPACITY

    def __post_init__(self) -> None:
        super().__post_init__()
        self._change = ChangeDetector()
        self._shot: _Shot | None = None
        self._shown: list[_Shot] = []
        self._count = 0
        self._centre = np.zeros(1)
        self._scatter = 0.0
        self._pruned_width = 0.0

    def offer(self, index: int, features: np.ndarray) -> None:
        self._count += 1
        offset = features - self._centre
        self._centre = self._centre + offset / self._count
        self._scatter += float(offset @ (features - self._centre))
        shot = self._shot
        if self._change.update(features) or shot is None:
            self._end_shot()
            self._shot = _Shot(index, features, features)
            return
        shot.mean = self._change.mean
        shot.length += 1
        if _gap(features, shot.mean) < _gap(shot.features, shot.mean):
            shot.index, shot.features = index, features

    def flush(self) -> None:
        self._end_shot()
        self._prune()
        self.frames = [shot.index for shot in self._shown]

    @property
    def _width(self) -> float:
        spread = math.sqrt(max(0.0, self._scatter) / max(1, self._count))
        return max(_NOISE_WIDTH * self._change.noise, _SPREAD_WIDTH * spread)

    def _end_shot(self) -> None:
        shot, self._shot = self._shot, None
        if shot is None:
            return
        shown = self._shown
        if self._novel(shot, shown):
            shown.append(shot)
        else:
            rival = min(range(len(shown)), key=lambda i: _gap(shown[i].mean, shot.mean))
            if shot.length > 2 * shown[rival].length:  # a longer shot knows its centre better
                del shown[rival]
                shown.append(shot)
        if self._width > 1.5 * self._pruned_width:
            self._prune()
        if len(shown) > self.capacity:
            times, means = np.array([s.index for s in shown]), np.array([s.mean for s in shown])
            del shown[most_redundant(times, means, np.zeros(len(shown)))]
        self.frames = [shot.index for shot in shown]

    def _novel(self, shot: _Shot, others: list[_Shot]) -> bool:
        """A short shot's mean is partly noise, so it must lie further off."""
        width = max(self._width, self._change.noise * 2.5 / math.sqrt(shot.length))
        return novelty(shot.mean, np.array([other.mean for other in others]), width) > _NOVEL

    def _prune(self) -> None:
        """Drop what looked new only while little of the stream had been seen."""
        self._pruned_width = self._width
        for shot in sorted(self._shown, key=lambda shot: shot.length):
            others = [other for other in self._shown if other is not shot]
            if not self._novel(shot, others):
                self._shown[:] = others


def _gap(a: np.ndarray, b: np.ndarray) -> float:
    step = a - b
    return float(step @ step)
