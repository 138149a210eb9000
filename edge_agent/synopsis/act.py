"""A run of tubes that share a calibration: their schedule, and what became of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from edge_agent.domain.time import Micros
from edge_agent.domain.tube import DamagedTube, TubeSource
from edge_agent.synopsis.backdrop import Backdrop
from edge_agent.synopsis.compositor import Actor, Compositor
from edge_agent.synopsis.cutouts import Cutouts
from edge_agent.synopsis.enhancement import Enhancement
from edge_agent.synopsis.figures import Tally
from edge_agent.synopsis.insets import Insets
from edge_agent.synopsis.parts import Member
from edge_agent.synopsis.schedule import Slot
from edge_agent.synopsis.stage import Stage
from edge_agent.synopsis.strand import Strand, strands


@dataclass
class Act:
    stage: Stage
    slots: list[Slot]
    first: int
    """The frames of the synopsis before it. Its own count from 0."""
    broken: dict[Member, int] = field(default_factory=dict)
    """The frame from which each damaged strand could not be drawn."""

    @property
    def frames(self) -> int:
        return max(slot.frame + len(slot.part.frames) for slot in self.slots)

    def drawn(self) -> Iterator[Strand]:
        """The strands in order of starting, visible only where they were really drawn."""
        for slot in self.slots:
            for strand in strands(slot, self.stage.size):
                if strand.member in self.broken:
                    strand.visible[self.broken[strand.member] - slot.frame :] = False
                yield strand

    def play(
        self,
        source: TubeSource,
        backdrop: Backdrop,
        clock: Callable[[Micros], str],
        enhancement: Enhancement | None,
        tally: Tally,
    ) -> Iterator[np.ndarray]:
        """The pictures of the stage. Only the strands on screen are in memory."""
        stage, waiting = self.stage, self.slots[::-1]
        compositor = Compositor(stage.size, clock)
        insets = enhancement and Insets(
            self.slots, stage, source, clock, enhancement.enhancer, enhancement.inset_gmac
        )
        actors: list[Actor] = []
        for frame in range(self.frames):
            while waiting and waiting[-1].frame == frame:
                actors += [
                    Actor(s, Cutouts(s.member.course, s.times, stage, source, enhancement))
                    for s in strands(waiting.pop(), stage.size)
                ]
            actors = [actor for actor in actors if frame < actor.end and self._goes(actor, frame)]
            picture = backdrop.picture(frame, [actor.time for actor in actors])
            if insets:
                insets.draw(picture, frame)
            shown = [actor for actor in actors if actor.cutout]
            foreground = compositor.draw(picture, shown)
            tally.add([actor.strand.tube for actor in shown], [a.box for a in shown], foreground)
            yield picture

    def _goes(self, actor: Actor, frame: int) -> bool:
        try:
            actor.advance(frame)
        except DamagedTube:
            self.broken[actor.strand.member] = frame
            return False
        return True
