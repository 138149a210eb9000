"""The paper's two synthetic streams: Gaussian clusters in a row, with two dimensions of noise."""

from typing import NamedTuple

import numpy as np

_IDENTITY = [[1.0, 0.0], [0.0, 1.0]]
_CLUSTERS: dict[int, list[tuple[list[float], list[list[float]], int]]] = {
    1: [([0, 5], _IDENTITY, 30), ([-5, 0], _IDENTITY, 30), ([5, 0], _IDENTITY, 30)],
    2: [
        ([0, 5], [[0.2, 0], [0, 2]], 51),
        ([-5, 0], [[1, 1.4], [1.4, 2]], 78),
        ([-3, 0], [[1, 1.2], [1.2, 2]], 17),
        ([4, 1], [[2, -1.4], [-1.4, 1]], 104),
    ],
}
_NOISE_VARIANCE = 0.5
REPORT_SEED = 1000
"""Reported figures use seeds from here up; tuning uses lower ones."""


class Stream(NamedTuple):
    features: np.ndarray
    labels: np.ndarray


def stream(number: int, seed: int, *, random_lengths: bool = False) -> Stream:
    """Set 1 or 2. With `random_lengths` each cluster has 10 to 1,000 frames."""
    random = np.random.default_rng([number, seed])
    parts = [
        random.multivariate_normal(
            mean, covariance, random.integers(10, 1001) if random_lengths else length
        )
        for mean, covariance, length in _CLUSTERS[number]
    ]
    labels = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    noise = random.normal(0, np.sqrt(_NOISE_VARIANCE), (len(labels), 2))
    return Stream(np.hstack([np.vstack(parts), noise]), labels)
