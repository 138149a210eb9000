"""What the pipeline keeps for each camera."""

from collections.abc import Sequence
from dataclasses import replace

from edge_agent.domain.events import BackgroundTaken
from edge_agent.domain.frame import Frame
from edge_agent.domain.geometry import Box, Size
from edge_agent.domain.time import MINUTE, SECOND, Micros
from edge_agent.media.images import encode_jpeg
from edge_agent.media.privacy import Stencil
from edge_agent.perception.background import Background
from edge_agent.perception.motion import Motion, MotionDetector, small_size
from edge_agent.rules.settings import Areas

_BACKGROUND_PERIOD = 5 * MINUTE
_SHORTEST_BACKGROUND_PERIOD = 30 * SECOND
STALE_AFTER = 2 * SECOND


class View:
    def __init__(self, camera: int, size: Size, areas: Areas) -> None:
        self.camera, self.size = camera, size
        self.privacy = Stencil(areas.masked(camera, "privacy", size), size)
        self.ignored = Stencil(areas.masked(camera, "ignore", size), size)
        self._masks = self._masks_of(areas)
        self.take_zones(areas)
        self.background = Background(size)
        self.latest: tuple[Frame, Motion] | None = None
        small = small_size(size)
        self._shrink = small[0] / size[0], small[1] / size[1]
        self._motion = MotionDetector(size, self.ignored.mask(small) if self.ignored else None)
        self._stored: tuple[Micros, Micros, str] | None = None
        """The stored background's time, when it was last improved, and its calibration."""
        self._relit = False

    def take_zones(self, areas: Areas) -> None:
        own = (zone for zone in areas.zones if zone.camera == self.camera)
        self.zones = [(zone.name, Stencil([zone.at(self.size)], self.size)) for zone in own]

    def has_masks_of(self, areas: Areas) -> bool:
        return self._masks == self._masks_of(areas)

    def _masks_of(self, areas: Areas) -> list[object]:
        return [areas.masked(self.camera, kind, self.size) for kind in ("privacy", "ignore")]

    def live(self, time: Micros) -> bool:
        return self.latest is not None and time - self.latest[0].time < STALE_AFTER

    def analyse(self, frame: Frame, held: Sequence[Box]) -> tuple[Frame, Motion]:
        """The frame with its private parts hidden, and its motion. `held` boxes are people."""
        frame = replace(frame, picture=self.privacy.hide(frame.picture))
        motion = self._motion.update(frame.picture, frame.time, held)
        if motion.scene_changed:
            self.background.restart(frame.picture, frame.time)
            self._relit = True
        else:
            occupied = [*held, *(blob.box for blob in motion.blobs if blob.solid)]
            self.background.update(frame.picture, frame.time, occupied, busy=bool(occupied))
        self.latest = frame, motion
        return self.latest

    def small(self, box: Box) -> tuple[slice, slice]:
        """Where a box is in the small pictures of `Motion`."""
        return box.scaled(*self._shrink).slices

    def background_to_store(
        self, time: Micros, calibration: str, *, final: bool = False
    ) -> list[BackgroundTaken]:
        """Called while tubes are stored. A new background is improved at doubling intervals."""
        if self.latest is None:
            return []
        taken, improved, used = self._stored or (time, time, "")
        period = _SHORTEST_BACKGROUND_PERIOD if self._relit else _BACKGROUND_PERIOD
        if used != calibration or time - taken > period:
            taken, self._relit = time, False
        elif not final and time - improved < max(3 * SECOND, 2 * (improved - taken)):
            return []
        self._stored = taken, time, calibration
        jpeg = encode_jpeg(self.background.steady, 88)
        return [BackgroundTaken(self.camera, taken, calibration, jpeg)]
