"""Zero-mean normalised cross-correlation (Almeida, Leite and Torres)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt

from edge_agent.keyframes.methods.base import Method, cosine


@dataclass
class Zncc(Method):
    """A shot ends where successive frames correlate less than `threshold`.

    Shots of at least `shortest` frames get a keyframe for every `interval`, evenly spread.
    """

    threshold: Annotated[float, Field(ge=-1, le=1)] = 0.7
    shortest: PositiveInt = 5
    interval: PositiveInt = 60

    def __post_init__(self) -> None:
        super().__post_init__()
        self._previous = np.zeros(0)
        self._start = self._length = 0

    def offer(self, index: int, features: np.ndarray) -> None:
        centred = features - features.mean()
        if self._length and cosine(centred, self._previous) < self.threshold:
            self._end_shot()
        if not self._length:
            self._start = index
        self._previous = centred
        self._length += 1

    def flush(self) -> None:
        if self._length and not self.frames:  # even a stream of short shots gets one keyframe
            self._spread()
        else:
            self._end_shot()

    def _end_shot(self) -> None:
        if self._length >= self.shortest:
            self._spread()
        self._length = 0

    def _spread(self) -> None:
        count = max(1, round(self._length / self.interval))
        self.frames += [
            self._start + self._length * (2 * i + 1) // count // 2 for i in range(count)
        ]
