"""Histogram intersection (Rasheed and Shah)."""

from dataclasses import dataclass

import numpy as np

from edge_agent.keyframes.methods.base import Method, Share

_LONGEST_SHOT = 2000
"""A shot is held in memory, so it is cut here."""


@dataclass
class Hist(Method):
    """A shot ends where successive histograms share less than `threshold`.

    Its middle frame is a keyframe, and so is each that shares less than `similar` with all of
    the shot's keyframes.
    """

    threshold: Share = 0.05
    similar: Share = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        self._shot: list[tuple[int, np.ndarray]] = []

    def offer(self, index: int, features: np.ndarray) -> None:
        histogram, shot = _as_histogram(features), self._shot
        if shot and (
            len(shot) == _LONGEST_SHOT or _shared(histogram, shot[-1][1]) < self.threshold
        ):
            self.flush()
        self._shot.append((index, histogram))

    def flush(self) -> None:
        shot, self._shot = self._shot, []
        chosen = shot[len(shot) // 2 :][:1]
        for index, histogram in shot:
            if all(_shared(histogram, other) < self.similar for _, other in chosen):
                chosen.append((index, histogram))
        self.frames += sorted(index for index, _ in chosen)


def _as_histogram(features: np.ndarray) -> np.ndarray:
    """Shares that sum to 1. Negative values get bins of their own, and so does a zero vector."""
    bins = np.concatenate([features, -features, [not features.any()]]).clip(min=0)
    return bins / bins.sum()


def _shared(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.minimum(a, b).sum()) + 1e-12
