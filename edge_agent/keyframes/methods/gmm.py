"""An on-line Gaussian mixture (Ou, Lee, Somayazulu, Chen and Chien)."""

from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt

from edge_agent.keyframes.methods.base import Immediate, Positive, Share

_MATCH = 2.5
"""Standard deviations."""


@dataclass
class _Component:
    mean: np.ndarray
    variance: float
    weight: float


@dataclass
class Gmm(Immediate):
    """Takes frames outside the familiar components: the strongest, weighing `familiar` in sum.

    A frame that matches no component starts one, with `variance` and `weight`, in place of the
    weakest. The method was made for skims, so it takes runs of frames.
    """

    components: PositiveInt = 5
    rate: Share = 0.01
    familiar: Share = 0.7
    variance: Positive = 3.7
    weight: Share = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        self._mixture: list[_Component] = []

    def admits(self, features: np.ndarray) -> bool:
        mixture = self._mixture
        mixture.sort(key=lambda c: -c.weight / np.sqrt(c.variance))
        gaps = [float(np.square(features - c.mean).sum()) for c in mixture]
        close = [i for i, c in enumerate(mixture) if gaps[i] < _MATCH**2 * c.variance]
        if not close:
            mixture[self.components - 1 :] = [_Component(features, self.variance, self.weight)]
            total = sum(c.weight for c in mixture)
            for component in mixture:
                component.weight /= total
            return True
        match = min(close, key=lambda i: gaps[i])
        unfamiliar = sum(c.weight for c in mixture[:match]) > self.familiar
        for i, component in enumerate(mixture):
            component.weight += self.rate * ((i == match) - component.weight)
        matched = mixture[match]
        matched.mean = matched.mean + self.rate * (features - matched.mean)
        matched.variance += self.rate * (gaps[match] - matched.variance)
        matched.variance = max(matched.variance, self.variance / 100)
        return unfamiliar
