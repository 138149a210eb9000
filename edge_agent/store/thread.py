"""A thread with its own connection to the store, so that a slow card holds up nobody else."""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from edge_agent.store.folder import release_reserve
from edge_agent.store.store import FAILURES, Store

T = TypeVar("T")
STALLED_SECONDS = 5.0
_REMEMBERED_SECONDS = 60.0


class StoreBusy(OSError):
    """The queue is full, so the work was not done."""


class StoreThread:
    """Runs functions in order. Beyond `most` waiting, new ones fail with StoreBusy."""

    def __init__(self, name: str, store: Store, most: int) -> None:
        self._store = store
        self._queue: queue.Queue[tuple[Callable[[Store], Any], Future[Any]] | None] = queue.Queue()
        self._most = most
        self._began: float | None = None
        self._trouble = (0.0, "")
        self._thread = threading.Thread(target=self._serve, name=name, daemon=True)
        self._thread.start()

    @property
    def waiting(self) -> int:
        return self._queue.qsize()

    @property
    def problem(self) -> str:
        """What has gone wrong with the disk in the last minute, if anything."""
        now, began = time.monotonic(), self._began
        if began is not None and now - began > STALLED_SECONDS:
            return "the disk has stalled"
        return self._trouble[1] if now - self._trouble[0] < _REMEMBERED_SECONDS else ""

    def submit(self, work: Callable[[Store], T]) -> Future[T]:
        future: Future[T] = Future()
        if self.waiting >= self._most:
            future.set_exception(StoreBusy("the disk is too slow"))
        else:
            self._queue.put((work, future))
        return future

    def log(self, change: Callable[[Store], object]) -> Future[None]:
        """Run a change to the alerts database as one transaction."""

        def transaction(store: Store) -> None:
            with store.log:
                change(store)

        return self.submit(transaction)

    def close(self, seconds: float) -> None:
        """Finish what is waiting, if that takes no longer than this."""
        self._queue.put(None)
        self._thread.join(seconds)

    def _serve(self) -> None:
        with self._store:
            for work, future in iter(self._queue.get, None):
                if future.set_running_or_notify_cancel():
                    try:
                        future.set_result(self._attempt(work))
                    except Exception as error:
                        future.set_exception(error)

    def _attempt(self, work: Callable[[Store], T]) -> T:
        self._began = began = time.monotonic()
        try:
            try:
                return work(self._store)
            except FAILURES as error:
                if "full" not in str(error) and "space" not in str(error):
                    raise
                release_reserve(self._store.folder)
                return work(self._store)
        except FAILURES as error:
            self._trouble = time.monotonic(), getattr(error, "strerror", None) or str(error)
            raise
        finally:
            self._began = None
            if time.monotonic() - began > STALLED_SECONDS:
                self._trouble = time.monotonic(), "the disk has stalled"
