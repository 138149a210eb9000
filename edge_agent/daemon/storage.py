"""The daemon's hold on its data folder, or on a scratch folder while the disk cannot be used."""

import asyncio
import errno
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from edge_agent.daemon.clock import Clock
from edge_agent.domain.errors import InputError
from edge_agent.store.folder import claim, missing_disk
from edge_agent.store.store import FAILURES, Store
from edge_agent.store.thread import StoreThread

T = TypeVar("T")
_DISK_FAULTS = (errno.EROFS, errno.EIO, errno.ENOSPC, errno.ENODEV, errno.ENXIO, errno.EDQUOT)
_CLOSING_SECONDS = 0.8


class Storage:
    """Three threads, each with its own connections: alerts, the index, and queries."""

    def __init__(self, folder: Path, clock: Clock, outage: str, set_aside: list[Path]) -> None:
        self.folder, self.set_aside = folder, set_aside
        self.outage = outage
        """Why the real folder is not in use. Its privacy masks are then unknown, so no picture
        is kept or sent."""
        self.store = Store(folder, writable=True)
        """The index thread's. Others may use it only during start-up."""
        with self.store.log:
            self.run = self.store.state.begin_run(clock.utc() if clock.trusted else None)
        self.notes: dict[str, Any] = self.store.state.notes()
        self.journal = StoreThread("journal", Store(folder, writable=True), most=2000)
        self.index = StoreThread("index", self.store, most=64)
        self.reader = StoreThread("reader", Store(folder), most=160)

    @property
    def problem(self) -> str:
        return self.outage or self.journal.problem or self.index.problem

    async def read(self, query: Callable[[Store], T]) -> T:
        return await asyncio.wrap_future(self.reader.submit(query))

    async def change(self, work: Callable[[Store], T]) -> T:
        return await asyncio.wrap_future(self.index.submit(work))

    def note(self, name: str, value: object) -> Future[None]:
        """Remember something across restarts."""
        self.notes[name] = value
        return self.journal.log(lambda store: store.state.note(name, value))

    def close(self) -> None:
        self.reader.close(0.1)
        self.index.close(_CLOSING_SECONDS)
        self.journal.close(_CLOSING_SECONDS)


def _is_disk_fault(error: BaseException) -> bool:
    return isinstance(error, sqlite3.Error) or getattr(error, "errno", 0) in _DISK_FAULTS


def usable_again(folder: Path) -> bool:
    with suppress(InputError, *FAILURES):
        if not missing_disk(folder):
            with claim(folder), Store(folder, writable=True) as store, store.log:
                store.state.note("outage", True)
            return True
    return False


def _hand_over(source: Path, folder: Path, clock: Clock) -> None:
    """Move what happened during an outage into the real folder, if that works again."""
    if usable_again(folder):
        with Store(source) as scratch, Store(folder, writable=True) as store, store.log:
            run = store.state.begin_run(clock.utc() if clock.trusted else None)
            store.alerts.adopt(run, scratch.alerts)
            for arming in scratch.state.armings(100)[-2::-1]:  # the first was only assumed
                store.state.log_arming(run, arming)


def _opened(stack: ExitStack, folder: Path, clock: Clock, outage: str = "") -> Storage:
    with ExitStack() as attempt:
        storage = Storage(folder, clock, outage, attempt.enter_context(claim(folder)))
        attempt.callback(storage.close)
        stack.push(attempt.pop_all())
    return storage


@contextmanager
def open_storage(folder: Path, clock: Clock) -> Iterator[Storage]:
    """A failed or missing disk must not stop the watching."""
    with ExitStack() as stack:
        outage = f"nothing is mounted on {point}" if (point := missing_disk(folder)) else ""
        try:
            storage = None if outage else _opened(stack, folder, clock)
        except FAILURES as error:
            if not _is_disk_fault(error):
                raise
            storage, outage = None, getattr(error, "strerror", None) or str(error)
        if storage is None:
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="edge-agent-"))
            stack.callback(_hand_over, Path(scratch), folder, clock)
            storage = _opened(stack, Path(scratch), clock, outage)
        yield storage
