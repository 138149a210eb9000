"""Minimum sparse reconstruction (Mei et al.)."""

from dataclasses import dataclass

import numpy as np

from edge_agent.keyframes.methods.base import Immediate, Share
from edge_agent.keyframes.reconstruction import residual


@dataclass
class Msr(Immediate):
    """Takes a frame when its projection onto the keyframes' span is under `threshold` of it."""

    threshold: Share = 0.95

    def __post_init__(self) -> None:
        super().__post_init__()
        self._basis: list[np.ndarray] = []

    def resume(self, keyframes: np.ndarray) -> None:
        for features in keyframes[-keyframes.shape[1] + 1 :]:
            self.admits(features)

    def admits(self, features: np.ndarray) -> bool:
        length = float(np.linalg.norm(features))
        unit = features.astype(np.float64) / (length or 1)
        if self._basis and 1 - residual(unit, np.array(self._basis)) ** 2 >= self.threshold**2:
            return False
        self._basis.append(unit)
        if len(self._basis) >= max(2, len(features)):  # a full basis would explain everything
            del self._basis[self._best_explained()]
        return True

    def _best_explained(self) -> int:
        """A vector's residual against the others falls as its entry in the inverse Gram rises."""
        basis = np.array(self._basis)
        return int(np.linalg.inv(basis @ basis.T + 1e-10 * np.eye(len(basis))).diagonal().argmax())
