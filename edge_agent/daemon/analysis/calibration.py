"""Keeping the panorama right. Until a calibration is seen to fit, the views lie side by side."""

import asyncio
import logging
from collections.abc import Iterator

import numpy as np
from pydantic import field_validator

from edge_agent.config import Config
from edge_agent.daemon.analysis.areas import AreaKeeper
from edge_agent.daemon.analysis.cameras import Cameras
from edge_agent.daemon.analysis.handle import PipelineHandle
from edge_agent.daemon.component import Component, Problem
from edge_agent.daemon.data_folder import DataFolder
from edge_agent.daemon.worker import jobs
from edge_agent.daemon.worker.client import Worker
from edge_agent.domain.clock import Clock
from edge_agent.domain.errors import InputError
from edge_agent.domain.frame import Frame
from edge_agent.domain.geometry import fitted
from edge_agent.domain.time import MINUTE, SECOND, Micros
from edge_agent.panorama.calibration import Calibration
from edge_agent.panorama.registration.drift import still_fits
from edge_agent.panorama.registration.similarity import SIDE
from edge_agent.pipeline.commands import SetCalibration
from edge_agent.store.documents import Document

_log = logging.getLogger(__name__)
_CHECK_PERIOD = 20 * SECOND
_FRAMES, _FRAME_PERIOD = 4, SECOND // 2
_AGREEING_CHECKS = 3
_RETRY = (30 * SECOND, 30 * MINUTE)


class SavedCalibration(Document):
    KEY = "calibration"
    content: bytes = b""

    @field_validator("content")
    @classmethod
    def _readable(cls, content: bytes) -> bytes:
        if content:
            Calibration.from_bytes(content)
        return content


class Calibrator(Component):
    def __init__(
        self,
        config: Config,
        cameras: Cameras,
        pipeline: PipelineHandle,
        worker: Worker,
        areas: AreaKeeper,
        folder: DataFolder,
        clock: Clock,
    ) -> None:
        self._cameras, self._pipeline, self._worker = cameras.all, pipeline, worker
        self._clock, self._saved = clock, folder.state.of(SavedCalibration)
        self._joins = config.panorama.join and len(config.cameras) > 1
        content = self._saved.value.content
        self._latest = Calibration.from_bytes(content) if content else None
        self._areas = areas
        if self._latest:
            areas.join(self._latest, None)
        self.problem = ""
        self._verified: list[int] = []
        """How often each camera had connected when the calibration was last seen to fit."""
        self._doubts = 0
        self._check_at: Micros = 0
        self._retry_at = self._pause = 0
        self._busy = asyncio.Lock()

    async def run(self) -> None:
        while self._joins:
            await self._clock.sleep(SECOND // 2)
            if self._verified and self._verified != self._connections():  # they may have swapped
                await self._use(None)
            if self._clock.now() >= self._check_at and (frames := self._every_frame()):
                await self._check(frames)

    async def calibrate(self) -> Calibration:
        """Raises InputError with the cause and remedy, and then leaves things as they were."""
        if not self._joins:
            raise InputError("calibrating needs two cameras, and panorama.join left true")
        made = await self._make()
        await self._saved.save(SavedCalibration(content=made.to_bytes()))
        await self._use(made)
        return made

    def problems(self) -> Iterator[Problem]:
        if self.problem:
            yield Problem("panorama", f"the views are side by side: {self.problem}", alerts=False)

    async def _make(self) -> Calibration:
        async with self._busy:
            views: list[list[np.ndarray]] = [[] for _ in self._cameras]
            begun = self._clock.now()
            for _ in range(_FRAMES):
                for frame in self._every_frame():
                    image = await asyncio.to_thread(getattr, frame.picture, "bgr")
                    views[frame.camera].append(image)
                await self._clock.sleep(_FRAME_PERIOD)
            if not views[0]:
                raise InputError("every camera must be online to calibrate; see edge-agent status")
            made = await self._worker.call("slow", jobs.calibration, views)
            self._areas.join(made, begun)
            return made

    def _connections(self) -> list[int]:
        return [camera.connections for camera in self._cameras]

    def _every_frame(self) -> list[Frame]:
        frames = [frame for frame in self._pipeline.scene.own_views() if frame]
        return frames if len(frames) == len(self._cameras) else []

    def _fits(self, frames: list[Frame]) -> bool | None:
        if not self._latest or self._latest.sizes != tuple(frame.picture.size for frame in frames):
            return False
        greys = [frame.picture.grey(fitted(frame.picture.size, SIDE)) for frame in frames]
        return still_fits(self._latest, greys)

    async def _check(self, frames: list[Frame]) -> None:
        fits = await asyncio.to_thread(self._fits, frames)
        self._doubts = self._doubts + 1 if fits is False else 0
        self._check_at = self._clock.now() + (_CHECK_PERIOD // 8 if self._doubts else _CHECK_PERIOD)
        if fits and self._latest:
            self._areas.join(self._latest, min(frame.time for frame in frames))
        if fits and not self._verified:
            await self._use(self._latest)
        elif self._verified and self._doubts >= _AGREEING_CHECKS:
            _log.warning("the cameras no longer fit their calibration")
            await self._use(None)
        elif not self._verified and (not self._latest or fits is None or self._doubts > 1):
            await self._try_again()

    async def _try_again(self) -> None:
        if self._clock.now() < self._retry_at:
            return
        try:
            made = await self._make()
            self._saved.remember(SavedCalibration(content=made.to_bytes()))
            await self._use(made)
        except InputError as error:
            if str(error) != self.problem:
                _log.warning("showing the cameras side by side: %s", error)
            self.problem = str(error)
            self._pause = min(max(2 * self._pause, _RETRY[0]), _RETRY[1])
        self._retry_at = self._clock.now() + max(self._pause, _RETRY[0])

    async def _use(self, calibration: Calibration | None) -> None:
        self._verified = self._connections() if calibration else []
        self._doubts, self.problem = 0, ""
        self._check_at = self._clock.now() + (_CHECK_PERIOD if calibration else 0)
        if calibration:
            self._latest, self._pause = calibration, 0
            _log.info("the cameras are joined by calibration %s", calibration.id)
        await self._pipeline.apply(SetCalibration(calibration))
