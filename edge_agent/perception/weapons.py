"""The close look: is this person holding a gun or a knife?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edge_agent.domain.geometry import Box, Size
from edge_agent.domain.tube import WEAPONS
from edge_agent.perception.atlas import Atlas, Crop
from edge_agent.perception.detector import Detection, Detector
from edge_agent.perception.verifier import Verifier

SHORTEST_CHECKED = 120
"""Pixels. On someone smaller a weapon is a few pixels long, so they are not checked."""
CANDIDATE_SCORE = 0.08
_LOOK_HEIGHTS = (192, 256)
"""A person is shown at native resolution, or enlarged or shrunk into this range."""
_REACH = 0.25
"""How far outside its carrier's box a weapon may be, as a share of the box's longer side."""
_MOST_VERIFIED = 2


def stature(person: Box) -> float:
    """The longer side, so that someone lying down counts as large."""
    return max(person.width, person.height)


class WeaponFinder:
    def __init__(self, detector: Detector, verifier: Verifier | None) -> None:
        self.detector = detector
        self.verifier = verifier
        self.labels = [label for label in WEAPONS if label in detector.labels]

    def plan(self, person: Box, picture: Size) -> Atlas:
        size = stature(person)
        scale = min(max(size, _LOOK_HEIGHTS[0]), _LOOK_HEIGHTS[1]) / size
        return self.detector.plan([Crop(person.grown(0.22 * size, 0.05 * size), scale)], picture)

    def cost(self, atlas: Atlas) -> float:
        """The most GMAC that a look can take."""
        checks = _MOST_VERIFIED * self.verifier.cost if self.verifier else 0
        return self.detector.cost(atlas) + checks

    def candidates(self, image: np.ndarray, atlas: Atlas) -> list[Detection]:
        return [d for d in self.detector.find(image, atlas, CANDIDATE_SCORE) if d.label in WEAPONS]

    def find(self, image: np.ndarray, atlas: Atlas, people: Sequence[Box]) -> list[Detection]:
        """The weapons carried by the first of the people, and not by a neighbour."""
        held = [d for d in self.candidates(image, atlas) if carrier(d.box, people) == 0]
        return [self.verified(image, weapon) for weapon in held[:_MOST_VERIFIED]]

    def verified(self, image: np.ndarray, weapon: Detection) -> Detection:
        if self.verifier is None:
            return weapon
        label, score = self.verifier.judge(image, weapon)
        return replace(weapon, label=label, score=score)


def carrier(weapon: Box, people: Sequence[Box]) -> int | None:
    """The index of the person within reach whose hands are nearest the weapon."""
    x, y = weapon.centre
    distances = {}
    for index, person in enumerate(people):
        size = stature(person)
        reach = person.grown(_REACH * size, _REACH * size / 2)
        if reach.left <= x <= reach.right and reach.top <= y <= reach.bottom:
            outside = max(person.left - x, x - person.right, 0)
            across, down = x - person.centre[0], y - (person.top + 0.45 * person.height)
            distances[index] = (abs(across) + 0.5 * abs(down) + outside) / size
    return min(distances, key=distances.__getitem__, default=None)
