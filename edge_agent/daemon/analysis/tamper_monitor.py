"""Checking each camera's picture for tampering, and keeping its zones and masks in place."""

import asyncio
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from edge_agent.daemon.analysis.areas import AreaKeeper
from edge_agent.daemon.analysis.cameras import Cameras
from edge_agent.daemon.analysis.handle import PipelineHandle
from edge_agent.daemon.analysis.jolts import JoltWatch
from edge_agent.daemon.analysis.tamper import Tamper
from edge_agent.daemon.component import Component, Problem
from edge_agent.daemon.data_folder import DataFolder
from edge_agent.domain.clock import Clock
from edge_agent.domain.frame import Frame
from edge_agent.domain.geometry import Size, fitted, size_of
from edge_agent.domain.time import HOUR, MINUTE, SECOND, Micros
from edge_agent.media.images import decode_image, encode_jpeg
from edge_agent.media.privacy import SHARES, WHOLE, Stencil
from edge_agent.panorama.registration.drift import ViewChange, swapped_feeds
from edge_agent.panorama.registration.similarity import SIDE, flaw
from edge_agent.rules.settings import Areas
from edge_agent.store.documents import Document, Stored

_PERIOD = 5 * SECOND // 2
_TURN_REPORTED_FOR = 10 * MINUTE
_UNEXPLAINED_AFTER = 30 * SECOND
_TURNED = "it no longer points where it did"
_SWAPPED = "it shows another camera's view; name USB cameras by /dev/v4l/by-path"
_FAULTS = {
    "covered": "it is covered, or too dark to see",
    "frozen": "its picture has stopped changing; restart the camera",
    "unrecognised": "its view is nothing like the usual one; check whether it was turned",
}


class ReferenceView(Stored):
    size: Size
    """Of the camera's picture."""
    jpeg: bytes
    """Small and grey."""
    taken: Micros | None = None


class ReferenceViews(Document):
    """What each camera saw when its zones and masks were in place."""

    KEY = "views"
    by_camera: dict[int, ReferenceView] = {}  # noqa: RUF012


class TamperMonitor(Component):
    """An unconfirmed camera keeps its old reference, so that it is trusted if it is turned back."""

    def __init__(
        self,
        cameras: Cameras,
        jolts: Sequence[JoltWatch],
        pipeline: PipelineHandle,
        areas: AreaKeeper,
        folder: DataFolder,
        clock: Clock,
    ) -> None:
        self._pipeline, self._areas, self._jolts, self._clock = pipeline, areas, jolts, clock
        self._folder, self._saved = folder, folder.state.of(ReferenceViews)
        self._tampers = {camera.index: Tamper() for camera in cameras.all if camera.is_live}
        self._refreshed: dict[int, Micros] = {}
        self._outdated: set[int] = set()
        """The cameras whose reference is taken again as soon as may be."""
        self._turned: dict[int, tuple[Micros, str]] = {}
        views = self._saved.value.by_camera
        for index in views.keys() & self._tampers.keys():
            self._tampers[index].reference = decode_image(views[index].jpeg, cv2.IMREAD_GRAYSCALE)
            jolts[index].settle(self._tampers[index].reference)
        self._first_views = self._references()
        areas.inherit({index: view.size for index, view in views.items()})
        for camera in areas.confirmed_at_start:
            self._on_confirmed(camera)
        areas.redrawn.connect(self._on_redrawn)
        areas.confirmed.connect(self._on_confirmed)

    async def run(self) -> None:
        while self._tampers:
            await self._clock.sleep(_PERIOD)
            for camera in self._tampers:
                scene = self._pipeline.scene
                frame = scene.own_views()[camera]
                if frame and scene.areas == self._areas.in_force:
                    await self._check(frame)

    async def erase(self, start: Micros, end: Micros) -> None:
        """Remove the stored views of a period. Those in memory serve until new ones are taken."""
        views = self._saved.value.by_camera
        kept = {i: v for i, v in views.items() if v.taken and not start <= v.taken <= end}
        self._outdated |= views.keys() - kept.keys()
        await self._saved.save(ReferenceViews(by_camera=kept))

    def problems(self) -> Iterator[Problem]:
        for index, tamper in self._tampers.items():
            if tamper.fault:
                yield Problem(f"camera {index} {tamper.fault}", _FAULTS[tamper.fault])
        for index, (until, message) in self._turned.items():
            if self._clock.now() < until and index not in self._areas.unconfirmed:
                yield Problem(f"camera {index} turned", message)

    def _on_redrawn(self, camera: int) -> None:
        """Areas are drawn on what a camera sees now, and may hide part of its stored view."""
        self._outdated.add(camera)
        if view := self._saved.value.by_camera.get(camera):
            stencil = Stencil([m.shares for m in self._areas.on(camera).private if m.size], SHARES)
            jpeg = encode_jpeg(stencil.blacken(decode_image(view.jpeg, cv2.IMREAD_GRAYSCALE)), 90)
            self._store(camera, view.model_copy(update={"jpeg": jpeg}))

    def _on_confirmed(self, camera: int) -> None:
        self._first_views.pop(camera, None)
        self._start_again(camera)

    def _start_again(self, camera: int) -> None:
        """Its areas are right for what it sees now, which the next check takes as the reference."""
        self._turned.pop(camera, None)
        if camera in self._tampers:
            self._tampers[camera] = Tamper()
            self._jolts[camera].settle()
        self._store(camera, None)

    async def _check(self, frame: Frame) -> None:
        index, size, tamper = frame.camera, frame.picture.size, self._tampers[frame.camera]
        areas, jolted = self._areas.in_force, self._jolts[index].since
        doubted = jolted is not None or index in self._areas.unconfirmed
        grey = await asyncio.to_thread(frame.picture.grey, fitted(size, SIDE))
        masked = Stencil(areas.masked(index, "privacy", size), size).mask(size_of(grey))
        change = await asyncio.to_thread(tamper.check, grey, frame.time, masked, urgent=doubted)
        if not self._is_current(index, tamper, areas) or jolted != self._jolts[index].since:
            return
        if change:
            await self._follow(frame, grey, change, tamper)
        elif not doubted:
            if self._is_due(frame, tamper) and not flaw(grey):
                self._remember(frame, grey)
        elif tamper.unmoved and tamper.reference is not None and frame.time >= (jolted or 0):
            self._areas.trust(index)
            self._jolts[index].settle()
        elif jolted is not None and frame.time - jolted > _UNEXPLAINED_AFTER:
            self._areas.doubt(index, _TURNED)
            if index not in self._areas.unconfirmed:  # its masks were deleted meanwhile
                self._start_again(index)

    def _is_current(self, camera: int, tamper: Tamper, areas: Areas) -> bool:
        return tamper is self._tampers[camera] and areas == self._areas.in_force

    def _is_due(self, frame: Frame, tamper: Tamper) -> bool:
        """Furniture and seasons change a view, so it is taken again now and then."""
        camera, now = frame.camera, self._clock.now()
        if tamper.reference is None or camera in self._outdated:
            return True
        stored = self._saved.value.by_camera.get(camera)
        stale = now - self._refreshed.setdefault(camera, now) > 6 * HOUR
        resized = stored is not None and stored.size != frame.picture.size
        return tamper.unmoved and (resized or (stale and not self._pipeline.scene.people))

    async def _follow(
        self, frame: Frame, grey: np.ndarray, change: ViewChange, old: Tamper
    ) -> None:
        index, areas = frame.camera, self._areas.in_force
        swapped = await asyncio.to_thread(self._is_another_cameras_view, index, grey)
        if not self._is_current(index, old, areas):
            return
        message, has_areas = _SWAPPED if swapped else _TURNED, self._areas.on(index).every
        if not swapped and self._move_areas(frame, grey, change, old):
            message += "; its zones and masks were moved to match, so check them" * bool(has_areas)
        else:
            self._areas.doubt(index, message)
        if index not in self._areas.unconfirmed:
            self._start_again(index)
            self._turned[index] = self._clock.now() + _TURN_REPORTED_FOR, message

    def _move_areas(self, frame: Frame, grey: np.ndarray, change: ViewChange, old: Tamper) -> bool:
        if change.homography is None or old.reference is None:
            return False
        before, after = (np.diag([*size_of(image), 1]) for image in (old.reference, grey))
        ago = self._clock.now() - (self._jolts[frame.camera].since or frame.time)
        return self._areas.move(
            frame.camera, np.linalg.inv(after) @ change.homography @ before, ago
        )

    def _references(self) -> dict[int, np.ndarray]:
        return {i: t.reference for i, t in self._tampers.items() if t.reference is not None}

    def _is_another_cameras_view(self, camera: int, grey: np.ndarray) -> bool:
        """By the views at the start, since the other camera may have noticed the swap first."""
        known = self._references() | self._first_views
        images = [grey if index == camera else None for index in known]
        return bool(swapped_feeds(list(known.values()), images))

    def _remember(self, frame: Frame, grey: np.ndarray) -> None:
        camera = frame.camera
        if WHOLE not in self._areas.privacy.missed(camera, frame.time):  # erased, or withheld
            self._tampers[camera].reference, self._refreshed[camera] = grey, self._clock.now()
            self._outdated.discard(camera)
            jpeg, now = encode_jpeg(grey, 90), self._clock.utc()
            self._store(camera, ReferenceView(size=frame.picture.size, jpeg=jpeg, taken=now))

    def _store(self, camera: int, view: ReferenceView | None) -> None:
        views = {i: v for i, v in (self._saved.value.by_camera | {camera: view}).items() if v}
        if self._folder.masks_unknown:  # no picture may be stored then
            return
        self._saved.remember(ReferenceViews(by_camera=views))
