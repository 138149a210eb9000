"""Shot-boundary detection by rank (Abd-Almageed)."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt

from edge_agent.keyframes.methods.base import Immediate, Share


@dataclass
class Sbd(Immediate):
    """Takes the first frame of each shot, which starts where a sliding window's rank climbs.

    The rank counts singular values above `threshold` times the largest.
    """

    window: PositiveInt = 20
    threshold: Share = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        self._recent: deque[np.ndarray] = deque(maxlen=self.window)
        self._rank = 1
        self._climbing = False

    def admits(self, features: np.ndarray) -> bool:
        first = not self._recent
        self._recent.append(features)
        values = np.linalg.svd(np.array(self._recent), compute_uv=False)
        rank = max(1, int((values > self.threshold * values[0]).sum()))
        boundary = rank > self._rank and not self._climbing
        if rank != self._rank:
            self._rank, self._climbing = rank, rank > self._rank
        return first or boundary
