"""Merged Gaussian mixtures (Song and Wang), with a keyframe for each component."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt

from edge_agent.keyframes.methods.base import Batched
from edge_agent.keyframes.methods.mixtures import Gaussian, clusters, equivalent
from edge_agent.keyframes.reconstruction import distances

_MOST_DIMENSIONS = 6
"""A batch cannot fix a covariance of many more, so longer features are projected at random."""


@dataclass
class Mgmm(Batched):
    """Fits a mixture to each batch, and merges its components into equivalent earlier ones.

    A component's keyframe is the nearest to its mean among the last one and the new frames.
    """

    batch: PositiveInt = 30
    components: PositiveInt = 3
    """The most in one batch."""
    significance: Annotated[float, Field(gt=0, lt=1)] = 0.001

    def __post_init__(self) -> None:
        super().__post_init__()
        self._mixture: list[Gaussian] = []
        self._keyframes: list[np.ndarray] = []

    def take(self, indices: list[int], batch: np.ndarray) -> None:
        if batch.shape[1] > _MOST_DIMENSIONS:
            batch = batch @ np.random.default_rng(0).normal(size=(batch.shape[1], _MOST_DIMENSIONS))
        labels = clusters(batch, self.components)
        for label in np.unique(labels):
            members = np.flatnonzero(labels == label)
            self._absorb([indices[i] for i in members], batch[members])

    def _absorb(self, indices: list[int], points: np.ndarray) -> None:
        new = Gaussian.of(points, np.ones(len(points)))
        for slot, known in enumerate(self._mixture):
            if equivalent(known, new, self.significance):
                self._mixture[slot] = known.merged(new)
                break
        else:
            slot = len(self._mixture)
            self._mixture.append(new)
            self._keyframes.append(points[0])
            self.frames.append(indices[0])
        points, indices = np.vstack([self._keyframes[slot], points]), [self.frames[slot], *indices]
        central = int(distances(self._mixture[slot].mean[None], points).argmin())
        self._keyframes[slot], self.frames[slot] = points[central], indices[central]
