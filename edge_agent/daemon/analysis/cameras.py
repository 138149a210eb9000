"""The cameras, each on its own thread."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from edge_agent.capture.camera import Camera
from edge_agent.capture.connection import Connection
from edge_agent.capture.matching import Patch
from edge_agent.capture.recorder import Recorder
from edge_agent.config import Config
from edge_agent.daemon.analysis.areas import AreaKeeper
from edge_agent.daemon.analysis.handle import PipelineHandle
from edge_agent.daemon.analysis.jolts import JoltWatch
from edge_agent.daemon.analysis.stream_pair import StreamPair
from edge_agent.daemon.component import Component, Problem, on_loop
from edge_agent.daemon.memory import map_large_pictures
from edge_agent.domain.clock import Clock
from edge_agent.domain.events import AlertRaised
from edge_agent.domain.frame import Frame, Picture
from edge_agent.domain.geometry import Size
from edge_agent.domain.time import micros
from edge_agent.pipeline.looks import Look, WeaponCheck

_log = logging.getLogger(__name__)


class Cameras(Component):
    def __init__(
        self,
        config: Config,
        recorders: Sequence[Recorder],
        jolts: Sequence[JoltWatch],
        areas: AreaKeeper,
        pipeline: PipelineHandle,
        clock: Clock,
    ) -> None:
        see, sizes = on_loop(areas.see), dict[int, Size]()

        def offer(frame: Frame) -> None:
            camera, size = frame.camera, frame.picture.size
            if pair := self.pairs.get(camera):
                frame = replace(frame, zoom=pair.zoom_of(frame))
            # Areas are placed on the source's picture, never on a main stream that stands in.
            if sizes.get(camera) != size and self.all[camera].latest:
                sizes[camera] = size
                see(camera, size)
            if self.all[camera].is_live:
                jolts[camera].check(frame)
            pipeline.offer(frame)

        self._clock, period = clock, micros(1 / config.detector.frames_per_second)
        self.all = [
            Camera(index, settings, recorders[index], offer, clock.now, period)
            for index, settings in enumerate(config.cameras)
        ]
        self.pairs: dict[int, StreamPair] = {
            camera.index: StreamPair(camera, areas, offer)
            for camera in self.all
            if camera.settings.main_stream or camera.settings.main_size
        }
        mains = (pair.main for pair in self.pairs.values() if pair.main)
        self._connections: list[Connection] = [*self.all, *mains]
        for connection in self._connections:
            if connection.settings.kind in ("rtsp", "csi"):  # others record only what is watched
                connection.lull = pipeline.lull

    async def start(self) -> None:
        if self.pairs:
            map_large_pictures()
        origin = self._clock.now()
        for connection in self._connections:
            connection.start(origin)
        _log.info("watching %s", ", ".join(camera.settings.name for camera in self.all))

    def tick(self) -> None:
        if any(connection.crashed for connection in self._connections):
            raise RuntimeError("an essential thread died")
        for pair in self.pairs.values():
            pair.tick()

    async def stop(self) -> None:
        for pair in self.pairs.values():
            pair.stop()
        for connection in self._connections:
            connection.stop()

    def state(self, camera: int) -> str:
        """A camera is online while either of its streams is watched."""
        pair = self.pairs.get(camera)
        return "online" if pair and pair.standing_in else self.all[camera].state

    def problems(self) -> Iterator[Problem]:
        for camera in self.all:
            if self.state(camera.index) == "offline":
                message = camera.failure or "it sends no pictures"
                yield Problem(f"camera {camera.index} offline", message)
        for pair in self.pairs.values():
            yield from pair.problems()

    def prepare(self, look: Look, run: Callable[[Look], object]) -> None:
        """A weapon check first waits for the main stream's picture. Other looks pass it."""
        frame = look.frame
        if not isinstance(look, WeaponCheck) or frame.zoom == 1:
            run(look)
            return

        def found(future: Future[Picture | None]) -> None:
            picture = None if future.cancelled() or future.exception() else future.result()
            run(replace(look, main=Frame(frame.camera, frame.time, picture)) if picture else look)

        patch = partial(Patch.of, frame.picture, look.people[0])
        self.pairs[frame.camera].find(frame.time, patch).add_done_callback(found)

    def with_source_time(self, raised: AlertRaised) -> AlertRaised:
        """An alert from a file also says where in the file."""
        camera = self.all[raised.alert.camera or 0]
        position = None if camera.is_live else raised.alert.time - camera.origin
        return replace(raised, alert=replace(raised.alert, source_time=position))
