"""An alert is stored, then sent. If the card has not taken it in 50 ms it is sent anyway."""

import asyncio
from collections import OrderedDict
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import partial

from edge_agent.alerts.lanes import Lane
from edge_agent.domain.alert import Alert
from edge_agent.domain.time import Micros
from edge_agent.pipeline.events import Pictures
from edge_agent.store.store import FAILURES, Store
from edge_agent.store.thread import StoreThread

_PATIENCE_SECONDS = 0.05
_SNAPSHOTS_IN_MEMORY = 16
_BACKLOG_WITHOUT_PICTURES = 40


class Outbox:
    def __init__(self, journal: StoreThread, run: int) -> None:
        self.lanes: list[Lane] = []
        self._journal, self._run = journal, run
        self._snapshots: OrderedDict[str, bytes] = OrderedDict()
        self._inherited: set[str] = set()

    def open(self, lane: Lane, store: Store) -> None:
        """Add a lane, with the alerts that earlier runs left waiting for it."""
        lane.on_status = partial(self._note_status, lane.name)
        lane.add(store.alerts.waiting(lane.name))
        self._inherited |= set(lane.pending)
        self.lanes.append(lane)

    def abandon_other_lanes(self) -> None:
        """What waits for a recipient who was removed would otherwise be kept for ever."""
        names = [lane.name for lane in self.lanes]
        self._journal.log(lambda store: store.alerts.abandon_except(names))

    async def post(self, alert: Alert, pictures: Pictures | None, *, spare_card: bool) -> None:
        """To spare the card, pictures are sent but not stored."""
        lanes = [lane for lane in self.lanes if lane.takes(alert)]
        if pictures:
            self._snapshots[alert.id] = pictures.snapshot
            if len(self._snapshots) > _SNAPSHOTS_IN_MEMORY:
                self._snapshots.popitem(last=False)
        backlog = self._journal.waiting > _BACKLOG_WITHOUT_PICTURES
        if (spare_card or backlog) and alert.rule != "weapon":
            pictures = None
        names = [lane.name for lane in lanes]
        stored = self._journal.log(
            lambda store: store.alerts.add(self._run, alert, pictures, names)
        )
        await briefly(stored, _PATIENCE_SECONDS)
        for lane in lanes:
            lane.add([alert])

    async def snapshot(self, alert: str) -> bytes | None:
        if alert in self._snapshots:
            return self._snapshots[alert]
        reading = self._journal.submit(lambda store: store.alerts.picture(alert, "snapshot"))
        return await briefly(reading, 0 if self._journal.problem else 1)

    def redate(self, shift: Micros) -> None:
        """The clock was set: correct this run's unsent alerts."""
        for lane in self.lanes:
            for alert in [a for a in lane.pending.values() if a.id not in self._inherited]:
                lane.pending[alert.id] = replace(alert, time=alert.time + shift)

    def _note_status(self, lane: str, alerts: Sequence[str], status: str) -> None:
        self._journal.log(lambda store: store.alerts.set_status(alerts, lane, status))


async def briefly(work: Future, seconds: float) -> bytes | None:
    """The work's result, or None if it fails or is late. The disk's health reports the cause."""
    waiter = asyncio.wrap_future(work)
    waiter.add_done_callback(lambda done: done.cancelled() or done.exception())
    with suppress(*FAILURES):
        return await asyncio.wait_for(asyncio.shield(waiter), seconds)
    return None
