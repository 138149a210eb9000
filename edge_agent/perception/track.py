"""One thing being followed, in panorama pixels."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from edge_agent.domain.geometry import Box
from edge_agent.domain.time import SECOND, Micros
from edge_agent.perception.kalman import BoxFilter

_SCORES_KEPT = 8
DOUBTFUL = 0.5


@dataclass(frozen=True, slots=True)
class Sighting:
    label: str
    score: float
    box: Box
    appearance: np.ndarray
    moving: bool
    """There was motion in the box."""
    cut: bool = False


class Track:
    def __init__(self, time: Micros, sighting: Sighting) -> None:
        self.id = 0
        """The tube's id, once the track is confirmed."""
        self.label = sighting.label
        self.filter = BoxFilter(time, sighting.box)
        self.appearance = sighting.appearance
        self.start = self.detected = time
        self.origin = self.box = sighting.box
        """The first and the latest known place."""
        self.scores = deque([sighting.score], _SCORES_KEPT)
        """Of the latest looks at its place; 0 where the look found nothing."""
        self.hits, self.misses = 1, 0
        self.stirred = int(sighting.moving)
        """How many of its sightings came with motion."""
        self.foreground = sighting.moving
        """It stood out from the empty scene when last sighted."""
        self.clear = 0
        """How many of its later sightings were of it alone."""

    @property
    def confirmed(self) -> bool:
        return self.id > 0

    @property
    def seen(self) -> Micros:
        return self.filter.time

    @property
    def score(self) -> float:
        """The median of the latest looks, which one lucky or unlucky look does not move."""
        return sorted(self.scores)[len(self.scores) // 2]

    def present(self, time: Micros) -> bool:
        return self.confirmed and (not self.misses or time - self.seen < SECOND)

    def sight(self, time: Micros, sighting: Sighting, crowded: bool = False) -> None:
        trust = DOUBTFUL if sighting.cut or crowded or sighting.score < 0.35 else 1.0
        self.filter.correct(time, sighting.box, trust)
        self.box = self.filter.at(time)
        if trust == 1:
            rate = max(0.15, 1 / (self.hits + 1))
            self.appearance = self.appearance + rate * (sighting.appearance - self.appearance)
        self.scores.append(sighting.score)
        self.hits, self.misses, self.detected = self.hits + 1, 0, time
        self.stirred += sighting.moving
        self.foreground, self.clear = sighting.moving, self.clear + (not crowded)

    def miss(self) -> None:
        self.scores.append(0.0)
        self.misses += 1

    def stay(self, time: Micros) -> None:
        """Its pixels have not changed, so it is still there."""
        self.filter.halt(time)
        self.box, self.misses = self.filter.at(time), 0

    def resume(self, successor: "Track") -> None:
        """Carry on from a new track that turns out to be this one, found again."""
        self.filter, self.box, self.scores = successor.filter, successor.box, successor.scores
        self.misses, self.detected = 0, successor.detected
        self.foreground = successor.foreground
