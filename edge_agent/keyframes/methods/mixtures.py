"""Fitting and comparing Gaussians for MGMM. OpenCV 5 no longer ships its EM."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from edge_agent.keyframes.reconstruction import distances

_ROUNDS = 8
_PRIOR_FRAMES = 2.0
"""Covariances are drawn towards a sphere as if by this many frames, so none is singular."""


@dataclass(frozen=True, slots=True)
class Gaussian:
    count: float
    mean: np.ndarray
    covariance: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray, weights: np.ndarray) -> "Gaussian":
        count = float(weights.sum()) + 1e-12
        mean = weights @ points / count
        return cls(count, mean, (weights * (points - mean).T) @ (points - mean) / count)

    def merged(self, other: "Gaussian") -> "Gaussian":
        count, gap = self.count + other.count, other.mean - self.mean
        share = other.count / count
        within = (1 - share) * self.covariance + share * other.covariance
        between = share * (1 - share) * np.outer(gap, gap)
        return Gaussian(count, self.mean + share * gap, within + between)

    def whitening(self, variance: float) -> np.ndarray:
        """A triangular matrix that makes the covariance, drawn towards `variance`, the identity."""
        prior = _PRIOR_FRAMES * variance * np.eye(len(self.mean))
        steadied = (self.count * self.covariance + prior) / (self.count + _PRIOR_FRAMES)
        return np.linalg.inv(np.linalg.cholesky(steadied))


def clusters(points: np.ndarray, most: int) -> np.ndarray:
    """Each point's component, in the mixture of at most `most` that has the best BIC."""
    count, size = points.shape
    seeds, best, best_score = [0], np.zeros(count, int), -math.inf
    for components in range(1, min(most, max(1, count // 3)) + 1):
        gaps = distances(points, points[seeds])
        labels, likelihood = _em(points, gaps.argmin(axis=1), components)
        score = 2 * likelihood - components * (size + 1) * (size + 2) / 2 * math.log(count)
        if score > best_score:
            best, best_score = labels, score
        seeds.append(int(gaps.min(axis=1).argmax()))
    return best


def equivalent(known: Gaussian, new: Gaussian, significance: float) -> bool:
    """Whether they pass the W test for equal covariances and Hotelling's for equal means."""
    size, count = len(new.mean), new.count
    whitening = known.whitening(_variance((known.covariance + new.covariance) / 2, known.mean))
    sample = whitening @ new.covariance @ whitening.T
    w = np.square(sample - np.eye(size)).sum() / size
    w += size / count * (1 - (np.trace(sample) / size) ** 2)
    # Both are estimates, so the statistics count fewer frames than either has.
    frames = count * known.count / (count + known.count)
    t_squared = frames * np.square(whitening @ (new.mean - known.mean)).sum()
    same_shape = frames * w * size / 2 <= _chi_squared(size * (size + 1) // 2, significance)
    still = np.trace(sample) < 1e-6  # identical frames have no shape to compare
    return bool((same_shape or still) and t_squared <= _chi_squared(size, significance))


def _variance(covariance: np.ndarray, mean: np.ndarray) -> float:
    """Per dimension, and above the rounding errors of identical frames."""
    return float(covariance.diagonal().mean() + 1e-18 * (mean @ mean) + 1e-100)


def _em(points: np.ndarray, labels: np.ndarray, components: int) -> tuple[np.ndarray, float]:
    shares = np.eye(components)[labels].T
    for _ in range(_ROUNDS if components > 1 else 1):
        parts = [Gaussian.of(points, weights) for weights in shares]
        pooled = np.sum([part.count * part.covariance for part in parts], axis=0) / len(points)
        variance = _variance(pooled, parts[0].mean)
        logs = np.array([_log_density(part, points, variance) for part in parts])
        totals = np.logaddexp.reduce(logs, axis=0)
        shares = np.exp(logs - totals)
    return shares.argmax(axis=0), float(totals.sum())


def _log_density(part: Gaussian, points: np.ndarray, variance: float) -> np.ndarray:
    """Weighted by the part's count, and without the constant that all parts share."""
    whitening = part.whitening(variance)
    spread = np.square((points - part.mean) @ whitening.T).sum(axis=1)
    return math.log(part.count) + np.log(np.abs(whitening.diagonal())).sum() - spread / 2


def _chi_squared(freedom: int, significance: float) -> float:
    """The critical value, by Wilson and Hilferty's approximation."""
    variance = 2 / (9 * freedom)
    return freedom * (1 - variance - NormalDist().inv_cdf(significance) * math.sqrt(variance)) ** 3
