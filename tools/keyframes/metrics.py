"""The paper's three measures of a summary, its Pareto set and its ranks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge_agent.keyframes.reconstruction import distances
from tools.keyframes.synthetic import Stream


class Score(NamedTuple):
    accuracy: float
    """Of giving each frame the cluster of its nearest keyframe."""
    cardinality: int
    error: float
    """The summed distance from each frame to its nearest keyframe."""
    cluster_accuracy: float
    """Accuracy averaged over clusters, so that short ones count."""

    @property
    def costs(self) -> tuple[float, int, float]:
        """Lower is better, in the paper's order of importance."""
        return -self.accuracy, self.cardinality, self.error


def score(stream: Stream, frames: Sequence[int]) -> Score:
    if not frames:
        return Score(0.0, 0, np.inf, 0.0)
    gaps = distances(stream.features, stream.features[list(frames)])
    right = stream.labels[list(frames)][gaps.argmin(axis=1)] == stream.labels
    by_cluster = np.bincount(stream.labels, right) / np.bincount(stream.labels)
    return Score(right.mean(), len(frames), gaps.min(axis=1).sum(), by_cluster.mean())


def pareto(scores: Sequence[Score]) -> list[int]:
    """The indices of the scores that no other beats on all three measures, best first."""
    costs = np.array([one.costs for one in scores])
    beaten = [((costs <= row).all(axis=1) & (costs < row).any(axis=1)).any() for row in costs]
    return sorted((i for i, lost in enumerate(beaten) if not lost), key=lambda i: scores[i].costs)


def ranks(scores: Sequence[Score]) -> list[float]:
    """From 1 for the best. Ties share their ranks."""
    costs = [one.costs for one in scores]
    return [sum(other < own for other in costs) + (costs.count(own) + 1) / 2 for own in costs]


def evenly_spaced(length: int, count: int) -> list[int]:
    return [length * (2 * i + 1) // (2 * count) for i in range(count)]
