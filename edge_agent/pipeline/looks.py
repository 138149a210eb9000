"""A look is one piece of network work on one frame. Running it touches no pipeline state."""

from dataclasses import dataclass

import numpy as np

from edge_agent.domain.frame import Frame
from edge_agent.domain.geometry import Box
from edge_agent.domain.tube import WEAPONS
from edge_agent.perception.appearance import describe
from edge_agent.perception.atlas import Atlas
from edge_agent.perception.detector import Detection
from edge_agent.perception.motion import Motion
from edge_agent.perception.networks import Networks
from edge_agent.perception.track import Track
from edge_agent.perception.tracker import WEAKEST_SIGHTING


@dataclass(frozen=True, slots=True)
class Search:
    """Who is in these crops?"""

    frame: Frame
    gmac: float
    atlas: Atlas
    motion: Motion

    def run(self, networks: Networks) -> "SearchResult":
        image = self.frame.picture.bgr
        found = networks.people.find(image, self.atlas, WEAKEST_SIGHTING)
        named = [one for one in found if one.label not in WEAPONS and one.box.height >= 8]
        return SearchResult(self, self.gmac, [(one, describe(image, one.box)) for one in named])


@dataclass(frozen=True, slots=True)
class WeaponCheck:
    """Is this person armed?"""

    frame: Frame
    gmac: float
    """The most that it can cost."""
    atlas: Atlas
    track: Track
    people: list[Box]
    """The person's box, then everyone else's."""

    def run(self, networks: Networks) -> "WeaponResult":
        before = networks.gmac
        weapons = networks.weapons.find(self.frame.picture.bgr, self.atlas, self.people)
        return WeaponResult(self, networks.gmac - before, weapons)


@dataclass(frozen=True, slots=True)
class ActivityCheck:
    """What is going on in this camera's view?"""

    frame: Frame
    gmac: float

    def run(self, networks: Networks) -> "ActivityResult":
        assert networks.activity
        return ActivityResult(self, self.gmac, networks.activity.scores(self.frame.picture))


@dataclass(frozen=True, slots=True)
class SearchResult:
    look: Search
    gmac: float
    found: list[tuple[Detection, np.ndarray]]
    """Each with its appearance."""


@dataclass(frozen=True, slots=True)
class WeaponResult:
    look: WeaponCheck
    gmac: float
    weapons: list[Detection]


@dataclass(frozen=True, slots=True)
class ActivityResult:
    look: ActivityCheck
    gmac: float
    scores: dict[str, float]


Look = Search | WeaponCheck | ActivityCheck
LookResult = SearchResult | WeaponResult | ActivityResult
