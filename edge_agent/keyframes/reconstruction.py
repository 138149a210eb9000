"""Minimum sparse reconstruction: how much of a frame the keyframes already explain."""

import numpy as np

_SPARSITY = 6
"""Only this many keyframes, the nearest, take part in a reconstruction."""


def distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Euclidean, from each of N rows to each of M."""
    return np.linalg.norm(a[:, None] - b[None], axis=2)


def nearest(features: np.ndarray, keyframes: np.ndarray) -> np.ndarray:
    return keyframes[np.argsort(distances(features[None], keyframes)[0])[:_SPARSITY]]


def residual(features: np.ndarray, keyframes: np.ndarray) -> float:
    """The length of what is left after projecting onto the keyframes' span."""
    weights = np.linalg.lstsq(keyframes.T, features, rcond=1e-6)[0]
    return float(np.linalg.norm(features - weights @ keyframes))


def novelty(features: np.ndarray, keyframes: np.ndarray, width: float) -> float:
    """The share, 0 to 1, that the projection leaves in the space of a Gaussian kernel.

    A plain span would explain (5, 0) by (-5, 0), and everything once there are as many keyframes
    as dimensions. Here keyframes explain only what lies within about `width` of them.
    """
    if not len(keyframes):
        return 1.0
    points = np.vstack([features, nearest(features, keyframes)])
    kernel = np.exp(-0.5 * np.minimum(distances(points, points) / max(width, 1e-150), 30) ** 2)
    gram, cross = kernel[1:, 1:] + 0.02 * np.eye(len(points) - 1), kernel[0, 1:]
    return float(1 - cross @ np.linalg.solve(gram, cross))
