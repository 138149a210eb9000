"""Sufficient content change (Truong and Venkatesh)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from edge_agent.keyframes.methods.base import Immediate, Positive, cosine


@dataclass
class Scc(Immediate):
    """Takes the first frame that is further than `threshold` from the last keyframe."""

    threshold: Positive = 6.0
    metric: Literal["euclidean", "minkowski", "cosine"] = "euclidean"
    order: Positive = 1.0
    """Of the Minkowski distance."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._last: np.ndarray | None = None

    def resume(self, keyframes: np.ndarray) -> None:
        self._last = keyframes[-1] if len(keyframes) else None

    def admits(self, features: np.ndarray) -> bool:
        if self._last is not None and self._distance(features, self._last) <= self.threshold:
            return False
        self._last = features
        return True

    def _distance(self, a: np.ndarray, b: np.ndarray) -> float:
        if self.metric == "cosine":
            return 1 - cosine(a, b)
        return float(np.linalg.norm(a - b, self.order if self.metric == "minkowski" else 2))
