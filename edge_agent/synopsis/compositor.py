"""Drawing one frame: far tubes first, see-through where they cover another, then their tags."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from edge_agent.domain.geometry import Size
from edge_agent.domain.time import SECOND, Micros
from edge_agent.synopsis import labels
from edge_agent.synopsis.cutouts import Cutout, Cutouts
from edge_agent.synopsis.strand import Strand

_SEE_THROUGH = 0.35
"""How much of a covered tube still shows."""


class Actor:
    """A strand while it plays."""

    def __init__(self, strand: Strand, cutouts: Cutouts) -> None:
        self.strand = strand
        self.cutouts = cutouts
        self.tag: tuple[tuple[int, bool], np.ndarray] | None = None
        self.tag_place = labels.TagPlace()
        self._times: list[Micros] = strand.times.tolist()
        self._boxes: list[list[int]] = strand.boxes.tolist()
        self._opacity: list[float] = strand.opacity().tolist()
        self._centres = strand.centres().tolist()
        self.end = strand.slot.frame + len(self._times)
        self.cutout: Cutout | None = None
        self._go_to(0)

    def advance(self, frame: int) -> None:
        """Raises DamagedTube if its pixels cannot be read."""
        index = frame - self.strand.slot.frame
        self._go_to(index)
        self.cutout = self.cutouts.at(index) if self.opacity else None

    def _go_to(self, index: int) -> None:
        self.time, self.box = self._times[index], self._boxes[index]
        self.opacity, self.centre = self._opacity[index], self._centres[index]


class Compositor:
    def __init__(self, size: Size, clock: Callable[[Micros], str]) -> None:
        self._size = size
        self._clock = clock
        self._cover = np.zeros(size[::-1], np.uint8)
        """The alpha of what this frame holds so far."""

    def draw(self, picture: np.ndarray, actors: Sequence[Actor]) -> int:
        """Paint the actors on the picture, and return how many pixels are foreground."""
        painted = [
            self._paint(picture, actor, actor.cutout)
            for actor in sorted(actors, key=_nearness)
            if actor.cutout
        ]
        foreground = 0
        for cover in painted:
            foreground += int(np.count_nonzero(cover > 128))
            cover.fill(0)
        bodies, tags = [actor.box for actor in actors], list[labels.Edges]()
        for actor in sorted(actors, key=lambda actor: bool(actor.strand.tube.rules)):
            if actor.strand.tube.rules:
                labels.outline(picture, actor.box)
            actor.tag_place.draw(picture, self._tag(actor), actor.box, bodies, tags)
        return foreground

    def _paint(self, picture: np.ndarray, actor: Actor, cutout: Cutout) -> np.ndarray:
        """Returns the part of the cover that it touched."""
        there, own = cutout.areas(actor.centre, self._size)
        cover, ground = self._cover[there], picture[there]
        if cover.size:
            alpha = cutout.alpha[own]
            if actor.opacity < 1:
                alpha = cv2.convertScaleAbs(alpha, alpha=actor.opacity)
            weight = alpha - cv2.multiply(alpha, cover, scale=_SEE_THROUGH / 255)
            weight = cv2.cvtColor(weight, cv2.COLOR_GRAY2BGR)
            front = cv2.multiply(cutout.image[own], weight, scale=1 / 255)
            cv2.add(front, cv2.multiply(ground, ~weight, scale=1 / 255), ground)
            cv2.max(cover, alpha, cover)
        return cover

    def _tag(self, actor: Actor) -> np.ndarray:
        """Worded again only when the second changes."""
        key = actor.time // SECOND, actor.cutouts.enhanced
        if actor.tag is None or actor.tag[0] != key:
            member = actor.strand.member
            text = self._clock(actor.time) + labels.remark(member, enhanced=key[1])
            actor.tag = key, labels.tag(text, self._size, labels.colour(member))
        return actor.tag[1]


def _nearness(actor: Actor) -> tuple[bool, int]:
    """Lower in the picture is nearer. Unnamed movers stay behind everything else."""
    return not actor.strand.member.course.minor, actor.box[3]
