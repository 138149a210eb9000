"""The two threads that run the pipeline and its looks."""

import asyncio
import logging
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from edge_agent.daemon.analysis.handle import PipelineHandle
from edge_agent.daemon.component import Component, Problem, on_loop
from edge_agent.domain.clock import Clock
from edge_agent.domain.events import AlertRaised, Record
from edge_agent.domain.time import SECOND, Micros
from edge_agent.perception.networks import Networks
from edge_agent.pipeline.commands import Finish, LimitLooks
from edge_agent.pipeline.core import Pipeline
from edge_agent.pipeline.looks import Look
from edge_agent.pipeline.router import Router
from edge_agent.pipeline.snapshot import SceneSnapshot
from edge_agent.service.device import Json

T = TypeVar("T")
_log = logging.getLogger(__name__)
BUSY_SHARE = 0.7
"""Of the time, at most, that the inference thread is planned to be working."""
_STUCK_AFTER = 10 * SECOND
_FINISHING = SECOND
_LOOKS_TIMED = 24


class Runner(Component):
    """The planner allows one look of each kind per camera, which bounds the queue of looks."""

    def __init__(
        self,
        pipeline: Pipeline,
        networks: Networks,
        handle: PipelineHandle,
        clock: Clock,
        *,
        prepare: Callable[[Look, Callable[[Look], object]], object],
        alert: Callable[[AlertRaised], object],
        records: Callable[[Sequence[Record]], object],
        scene: Sequence[Callable[[SceneSnapshot], object]],
    ) -> None:
        """`alert`, `records` and `scene` are called on the event loop.

        `prepare` hands a look on once it has its picture.
        """
        self._pipeline, self._networks, self._handle = pipeline, networks, handle
        self._clock = clock
        self.lag: Micros = 0
        """From a frame's capture until the latest work on it was done."""
        self.speed: float | None = None
        """GMAC per second that the latest looks ran at."""
        self._looks: queue.SimpleQueue[Look | None] = queue.SimpleQueue()
        self._failure: Exception | None = None
        self._router = Router(
            pipeline,
            look=lambda look: prepare(look, self._looks.put),
            alert=self._on_loop(alert),
            records=self._on_loop(records),
        )

        def show(snapshot: SceneSnapshot) -> None:
            for follow in scene:
                follow(snapshot)

        self._show = self._on_loop(show)
        self._stopping = False
        self._look_began: Micros | None = None
        self._stepper = threading.Thread(target=self._step_forever, name="pipeline", daemon=True)
        self._looker = threading.Thread(target=self._look_forever, name="inference", daemon=True)

    @property
    def healthy(self) -> bool:
        """Whether both threads are making progress."""
        stepped = self._handle.scene.time
        return self._clock.now() - min(stepped, self._look_began or stepped) < _STUCK_AFTER

    async def start(self) -> None:
        self._stepper.start()
        self._looker.start()

    def tick(self) -> None:
        if self._failure:
            raise self._failure
        if not (self._stepper.is_alive() and self._looker.is_alive()):
            raise RuntimeError("an essential thread died")

    async def stop(self) -> None:
        """Close the open tubes."""
        self._stopping = True
        self._handle.wake()
        self._looks.put(None)
        if not await self._clock.within(_FINISHING, self._finished()):
            _log.error("the pipeline did not finish, so the last seconds of sightings may be lost")

    def problems(self) -> Iterator[Problem]:
        if not self._networks.weapons.labels:
            message = "weapons are not being watched: the model has no weapon class"
            yield Problem("weapons", message, alerts=False)

    def status(self) -> Json:
        scene = self._handle.scene
        return {
            "models": {name: m.manifest.version for name, m in self._networks.models.items()},
            "occupied": bool(scene.people),
            "people": len(scene.people),
            "people_not_checked_for_weapons": sum(p.weapon == "not checked" for p in scene.people),
            "weapons_watched": self._networks.weapons.labels,
            "joined": scene.calibration.joined,
        }

    def _on_loop(self, take: Callable[[T], object]) -> Callable[[T], object]:
        """For the pipeline's thread to call. A failure there is as fatal as one of its own."""

        def guarded(given: T) -> None:
            try:
                take(given)
            except Exception as error:
                self._failure = error

        return on_loop(guarded)

    async def _finished(self) -> None:
        while self._stepper.is_alive() or self._looker.is_alive():
            await asyncio.sleep(0.01)

    def _step_forever(self) -> None:
        router, now = self._router, self._clock.now
        while not self._stopping:
            with self._handle.batch(router.deadline) as (inputs, frames):
                for given in inputs:
                    router.send(given, now())
                for frame in frames:
                    router.send(frame, now())
                    self.lag = now() - frame.time
                if not frames and router.keep_time(now()):
                    self.lag = 0
                self._handle.lull.set(idle=self._pipeline.is_idle)
                self._handle.scene = scene = self._pipeline.snapshot(now())
                self._show(scene)
        router.send(Finish(now()), now())

    def _look_forever(self) -> None:
        timings: deque[tuple[float, Micros]] = deque(maxlen=_LOOKS_TIMED)
        while (look := self._looks.get()) and not self._stopping:
            self._look_began = began = self._clock.now()
            result = look.run(self._networks)
            self._look_began = None
            timings.append((result.gmac, self._clock.now() - began))
            gmac, time = map(sum, zip(*timings, strict=True))
            self.speed = gmac * SECOND / max(1, time)
            self._handle.send(LimitLooks(BUSY_SHARE * self.speed))
            self._handle.send(result)
