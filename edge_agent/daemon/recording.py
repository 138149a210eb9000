"""From a camera's footage to a listed clip."""

import asyncio
import logging
from collections.abc import Callable
from typing import NamedTuple

from edge_agent.capture.recorder import Footage
from edge_agent.daemon import jobs
from edge_agent.daemon.archive import Archive
from edge_agent.daemon.storage import Storage
from edge_agent.daemon.worker import Worker, WorkerDied
from edge_agent.domain.errors import InputError
from edge_agent.domain.time import SECOND, Micros
from edge_agent.media.privacy import Polygon
from edge_agent.rules.settings import Areas
from edge_agent.store.rank import Rank
from edge_agent.store.store import FAILURES
from edge_agent.store.videos import Video, new_id, video_path

_log = logging.getLogger(__name__)
MOST_WAITING_BYTES = 40_000_000
_JPEG_TO_H264 = 0.3
"""About how much of a webcam's JPEG frames' size is left after transcoding."""


class _Waiting(NamedTuple):
    footage: Footage
    private: list[Polygon]


class Recording:
    """The most important footage is written first, and beyond a bound the least is dropped."""

    def __init__(
        self, storage: Storage, archive: Archive, worker: Worker, areas: Callable[[], Areas]
    ) -> None:
        self._storage, self._archive, self._worker, self._areas = storage, archive, worker, areas
        self._waiting: list[_Waiting] = []
        self._wake, self.idle = asyncio.Event(), asyncio.Event()
        self.idle.set()

    def add(self, footage: Footage) -> None:
        self._waiting.append(_Waiting(footage, self._private(footage)))
        self._waiting.sort(key=lambda one: (-one.footage.importance, one.footage.start))
        while sum(one.footage.size for one in self._waiting) > MOST_WAITING_BYTES:
            self._waiting.pop()
            self._archive.give_way("clips cannot be written as fast as they are recorded")
        self.idle.clear()
        self._wake.set()

    async def run(self) -> None:
        while await self._wake.wait():
            self._wake.clear()
            while self._waiting:
                try:
                    await self._write(*self._waiting.pop(0))
                except (InputError, *FAILURES) as error:
                    _log.error("a clip was lost: %s", error)
                    self._archive.give_way(f"a clip could not be written: {error}")
            self.idle.set()

    def _private(self, footage: Footage) -> list[Polygon]:
        return [*self._areas().masked(footage.camera, "privacy")]

    async def _write(self, footage: Footage, private: list[Polygon]) -> None:
        size = footage.size * (_JPEG_TO_H264 if footage.encoding.codec == "mjpeg" else 1)
        if not self._archive.admits(Rank(footage.importance), size, recording=True):
            return
        name = new_id()
        job = footage, private + self._private(footage), video_path(self._storage.folder, name)
        try:
            await self._worker.call("clips", jobs.clip, *job)
        except WorkerDied:  # most likely of a synopsis that ran beside it
            await self._worker.call("clips", jobs.clip, *job)

        def video(offset: Micros) -> Video:
            start, end = footage.start + offset, footage.end + offset
            seconds = (end - start) / SECOND
            return Video(name, "clip", start, end, seconds, footage.camera, self._storage.run)

        await self._archive.list_video(video, footage.start)
