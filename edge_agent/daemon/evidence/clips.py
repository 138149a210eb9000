"""Listing clips as they grow, and finishing them."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from edge_agent.capture.recorder import Recorder
from edge_agent.config import Config
from edge_agent.daemon.analysis.jolts import JoltWatch
from edge_agent.daemon.clock import SteadyClock
from edge_agent.daemon.component import Component, Problem, on_loop
from edge_agent.daemon.data_folder import DataFolder
from edge_agent.daemon.evidence.clip_writer import ClipWriter, Progress
from edge_agent.daemon.evidence.writer import EvidenceWriter
from edge_agent.daemon.worker import jobs
from edge_agent.daemon.worker.client import Worker
from edge_agent.domain.errors import InputError
from edge_agent.domain.time import MINUTE, SECOND, Micros
from edge_agent.store.rank import Rank
from edge_agent.store.store import FAILURES
from edge_agent.store.videos import Label, Video, video_path

_log = logging.getLogger(__name__)
_SAVING = 5 * SECOND
_STALLED_AFTER = 10 * SECOND
_ATTEMPTS = 3


class Clips(Component):
    """The worker rewrites an alert's clips, H.265, and whatever an earlier run left unfinished.

    Other clips stay as they were written, which halves their wear on the card.
    """

    def __init__(
        self,
        config: Config,
        folder: DataFolder,
        writer: EvidenceWriter,
        worker: Worker,
        jolts: Sequence[JoltWatch],
        clock: SteadyClock,
    ) -> None:
        self._folder, self._writer, self._worker, self._clock = folder, writer, worker, clock
        self._writers = [
            ClipWriter(
                *(camera, folder.path, clock),
                masks=jolts[camera].masks,
                label=partial(self._label, camera),
                report=on_loop(self._note),
            )
            for camera in range(len(config.cameras))
        ]
        self.recorders = [
            Recorder(camera, config.recording, one.add) for camera, one in enumerate(self._writers)
        ]
        self._unlisted: dict[str, Progress] = {}
        self._listing, self._grown = asyncio.Lock(), asyncio.Event()
        self._unfinished = sorted(folder.at_start.videos.unfinished(), key=lambda one: one.start)
        self._abandoned = False

    async def start(self) -> None:
        for writer in self._writers:
            writer.thread.start()

    def tick(self) -> None:
        if not all(writer.thread.is_alive() for writer in self._writers):
            raise RuntimeError("an essential thread died")
        if self._unlisted:
            self._grown.set()

    async def run(self) -> None:
        await asyncio.gather(self._keep_listing(), self._keep_finishing())

    async def stop(self) -> None:
        async def saved() -> None:
            while any(writer.thread.is_alive() for writer in self._writers):
                await asyncio.sleep(0.01)
            await asyncio.sleep(0)  # for their last reports
            await self._list()

        for writer in self._writers:
            writer.close()
        await self._clock.within(_SAVING, saved())
        if any(writer.unsaved for writer in self._writers):
            self._abandoned = True
            _log.error("the last video could not be saved before the stop")

    def problems(self) -> Iterator[Problem]:
        now = self._clock.now()
        causes = ["edge-agent stopped before the last of it was written"] * self._abandoned
        for writer in self._writers:
            if (trouble := writer.trouble) and now - trouble[0] < MINUTE:
                causes.append(trouble[1])
            if (since := writer.busy_since) is not None and now - since > _STALLED_AFTER:
                causes.append("the disk has stalled")
        if causes:
            yield Problem("video lost", f"video could not be saved: {causes[0]}")

    def _label(self, camera: int, start: Micros, rank: Rank) -> Label:
        utc, run = start + self._clock.offset, self._folder.run_id
        return Label(camera=camera, start=utc, run=run, rank=rank)

    def _note(self, progress: Progress) -> None:
        self._writer.spend(progress.rank, progress.added)
        self._unlisted[progress.id] = progress
        self._grown.set()

    async def _keep_listing(self) -> None:
        while await self._grown.wait():
            self._grown.clear()
            await self._list()

    async def _list(self) -> None:
        """What the disk refuses waits for the next time. The data folder reports the cause."""
        async with self._listing:
            for one in list(self._unlisted.values()):
                seconds, run = (one.end - one.start) / SECOND, self._folder.run_id
                video = Video(
                    one.id, "clip", one.start, one.end, seconds, one.camera, run, one.rank
                )
                done = one.closed and one.plays_everywhere and one.rank < Rank.INTRUSION
                with suppress(*FAILURES):
                    listed = await self._writer.list_video(video, one.start, finished=done)
                    if listed and one.closed and not done:
                        self._unfinished.append(video)
                    if self._unlisted[one.id] is one:
                        del self._unlisted[one.id]

    async def _keep_finishing(self) -> None:
        while True:
            await self._clock.sleep(SECOND // 2)
            while self._unfinished:
                self._unfinished.sort(key=lambda video: -video.rank)
                await self._finish(self._unfinished.pop(0))

    async def _finish(self, video: Video) -> None:
        """One that fails still plays as it is, and is tried again at the next start."""
        path = video_path(self._folder.path, video.id)
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                length = await self._worker.call("clips", jobs.finish_clip, path)
                await self._writer.list_rewritten(video, length)
                return
            except (InputError, *FAILURES) as error:
                if attempt == _ATTEMPTS and await asyncio.to_thread(path.exists):
                    _log.warning("clip %s stays as it was recorded: %s", video.id, error)
