"""Diversity promotion (Anirudh, Masroor and Turaga)."""

from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from edge_agent.keyframes.methods.base import Method


@dataclass
class Div(Method):
    """Keeps `count` centres. A frame replaces one if that widens their convex hull.

    The centre at stake is the one with the least cost: the squared distance to it, less the
    gain in area, which counts for the share `diversity`. Areas are measured on the two principal
    components of the centres and the frame, the only frames that an on-line method has.
    """

    count: Annotated[int, Field(ge=3)] = 3
    diversity: Annotated[float, Field(ge=0, le=1)] = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        self._centres: list[np.ndarray] = []

    def offer(self, index: int, features: np.ndarray) -> None:
        gaps = np.array([np.square(features - centre).sum() for centre in self._centres])
        if not gaps.all():
            return
        if len(self._centres) < self.count:
            self._centres.append(features)
            self.frames.append(index)
            return
        points = np.array([*self._centres, features])
        axes, lengths, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
        plane = np.zeros((len(points), 2), np.float32)
        plane[:, : len(lengths[:2])] = axes[:, :2] * lengths[:2] / lengths[0]
        areas = np.array([_area(np.delete(plane, i, axis=0)) for i in range(len(plane))])
        gains = areas[:-1] - areas[-1]
        costs = (1 - self.diversity) * gaps / lengths[0] ** 2 - self.diversity * gains
        winner = int(costs.argmin())
        if gains[winner] > 1e-6:
            self._centres[winner], self.frames[winner] = features, index


def _area(points: np.ndarray) -> float:
    """Points on one line have a little area too, so that they still spread along it."""
    hull = cv2.convexHull(points)
    return cv2.contourArea(hull) + 1e-3 * cv2.arcLength(hull, closed=True)
