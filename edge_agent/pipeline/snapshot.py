"""The scene at one moment. It never changes, so any thread may read it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from edge_agent.domain.events import AlertRaised
from edge_agent.domain.frame import Frame
from edge_agent.domain.geometry import Box, Size
from edge_agent.domain.time import Micros
from edge_agent.domain.tube import WeaponStatus
from edge_agent.panorama.calibration import Calibration
from edge_agent.perception.motion import Motion
from edge_agent.pipeline.entry_delay import Delayed
from edge_agent.pipeline.scene import Scene
from edge_agent.pipeline.view import STALE_AFTER
from edge_agent.rules.settings import Areas

_SMALLEST_MOTION = 1 / 2500
"""As a share of the picture."""


@dataclass(frozen=True, slots=True)
class Person:
    tube: int
    camera: int
    """The one with the best view."""
    box: Box
    """In panorama pixels."""
    arrived: Micros
    seen: Micros
    rules: frozenset[str]
    """Those that have raised an alert."""
    weapon: WeaponStatus
    zones: frozenset[str] = frozenset()
    """Those that their feet are in."""


@dataclass(frozen=True, slots=True)
class SceneSnapshot:
    time: Micros
    calibration: Calibration
    areas: Areas
    frames: tuple[Frame | None, ...]
    """Each camera's latest, however old, with the privacy masks of `areas` applied."""
    people: tuple[Person, ...]
    abnormal: bool
    """Whether anyone who raised an alert is still tracked, in view or not."""
    moving: frozenset[int] = frozenset()
    """The cameras in whose latest frame something other than light moved."""
    delayed: tuple[AlertRaised, ...] = ()
    """The intrusions that wait out the entry delay."""
    entry_due: Micros | None = None
    """When the first of them will be raised."""
    armed_from: Micros | None = None
    """The end of the latest exit delay."""

    @classmethod
    def of(
        cls, scene: Scene, time: Micros, delayed: Sequence[Delayed], armed_from: Micros | None
    ) -> "SceneSnapshot":
        latest = {camera: view.latest[0] for camera, view in scene.views.items() if view.latest}
        people = tuple(
            Person(
                tube=one.track.id,
                camera=one.camera,
                box=one.track.filter.at(time),
                arrived=one.track.start,
                seen=one.track.seen,
                rules=frozenset(one.rules),
                weapon=one.rule_state.carries,
                zones=scene.zones_of(one.track),
            )
            for one in scene.people(time)
        )
        frames = tuple(map(latest.get, range(len(scene.calibration.sizes))))
        abnormal = any(follower.rules for follower in scene.followers.values())
        moving = frozenset(
            camera
            for camera, view in scene.views.items()
            if view.latest and view.live(time) and _is_real(view.latest[1], view.size)
        )
        return cls(
            *(time, scene.calibration, scene.areas, frames, people, abnormal, moving),
            delayed=tuple(one.raised for one in delayed),
            entry_due=min((one.due for one in delayed), default=None),
            armed_from=armed_from,
        )

    def recent_frames(self, held: Collection[int] = ()) -> list[Frame | None]:
        """None for a camera that has fallen silent, unless it is one of those `held`."""
        return [
            frame if frame and (self.time - frame.time < STALE_AFTER or camera in held) else None
            for camera, frame in enumerate(self.frames)
        ]

    def own_views(self) -> list[Frame | None]:
        """The recent frames that a camera's aim may be judged by."""
        return [frame if frame and not frame.unpaired else None for frame in self.recent_frames()]


def _is_real(motion: Motion, size: Size) -> bool:
    least = _SMALLEST_MOTION * size[0] * size[1]
    return motion.scene_changed or any(b.solid and b.box.area >= least for b in motion.blobs)
