"""Sufficient content change, with a threshold that follows the stream's own noise."""

import math

import numpy as np

_SPANS = np.array([1.0, 2.0, 4.0, 8.0, 16.0])
"""Frames in each running average. Short ones see cuts at once, long ones see small shifts."""
_RATES = 1 / _SPANS[:, None]
_VARIANCES = 1 / (2 * _SPANS - 1)
"""The share of one frame's variance that is left in each average."""
_SUFFICIENT = 5.5
_NOISE_FRAMES = 40
_LONGEST_SHOT = 1000
"""A longer shot forgets its start, so that the state stays bounded."""


class ChangeDetector:
    """Splits a stream into shots, where recent frames move away from their shot's mean.

    Every threshold is a multiple of the step between successive frames, so scale and offset
    make no difference. `floor` is a noise level below which the threshold does not follow.
    """

    def __init__(self, floor: float = 0.0) -> None:
        self._floor = floor**2
        self._variance = 0.0
        self._steps = 0
        self._previous = np.zeros(0)
        self._recent = np.zeros((len(_SPANS), 0))
        self.mean = np.zeros(0)
        """Of the frames in the current shot."""
        self.length = 0

    @property
    def noise(self) -> float:
        """How far a frame typically lies from its shot's mean."""
        return math.sqrt(max(self._variance, self._floor))

    def update(self, features: np.ndarray) -> bool:
        """Take a frame, and say whether it starts a shot."""
        if not self.length:
            self._previous = features
            self._start(features)
            return True
        self._recent += (features - self._recent) * _RATES
        gaps = self._recent - self.mean
        shifts = (gaps @ gaps.T).diagonal() / (_VARIANCES + 1 / self.length)
        doubt = 1 + 4 / max(1, self._steps)
        known = self._steps or self._floor
        changed = bool(known and max(shifts.tolist()) > _SUFFICIENT * doubt * self.noise**2)
        self._learn_noise(features, changed)
        if changed:
            self._start(features)
        else:
            self.length = min(self.length + 1, _LONGEST_SHOT)
            self.mean = self.mean + (features - self.mean) / self.length
        return changed

    def _start(self, features: np.ndarray) -> None:
        self.mean = features.astype(np.float64)
        self._recent = np.tile(self.mean, (len(_SPANS), 1))
        self.length = 1

    def _learn_noise(self, features: np.ndarray, changed: bool) -> None:
        step, self._previous = features - self._previous, features
        variance = float(step @ step) / 2
        if changed and self.length > 3:  # one cut is not noise, but cut after cut is
            variance = min(variance, 4 * self.noise**2)
        self._steps += 1
        self._variance += (variance - self._variance) / min(self._steps, _NOISE_FRAMES)
