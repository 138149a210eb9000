"""The daemon on a thread of this process, where its parts can be watched or replaced."""

import asyncio
import logging
import signal
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Self, TypeVar

from edge_agent.daemon.lifecycle import Daemon
from edge_agent.daemon.parts import Parts
from edge_agent.service.local import ask
from tools.rig.servers import wait_for

T = TypeVar("T")


class Rigged:
    def __init__(self, config: Path) -> None:
        logging.getLogger("edge_agent").addHandler(logging.NullHandler())
        self.config = config
        self.notified: list[str] = []
        self.ended: Future[None] = Future()

    def __enter__(self) -> Self:
        threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True).start()
        wait_for(lambda: "READY=1" in self.notified or self.ended.done())
        if self.ended.done():
            self.ended.result()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def parts(self) -> Parts:
        return self._daemon.run.parts

    def ask(self, op: str, **values: object) -> dict[str, Any]:
        return ask(self.parts.config.data_dir, op, **values)

    def alerts(self, **filters: object) -> list[dict[str, Any]]:
        return self.ask("alerts", **filters)["items"]

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(120)

    def reload(self) -> None:
        ready = self.notified.count("READY=1")
        self._loop.call_soon_threadsafe(self._daemon.signal, signal.SIGHUP)
        wait_for(lambda: self.notified.count("READY=1") > ready)

    def stop(self) -> None:
        if not self.ended.done():
            self._loop.call_soon_threadsafe(self._daemon.signal, signal.SIGTERM)
        self.ended.result(30)

    async def _serve(self) -> None:
        self._loop, self._daemon = (
            asyncio.get_running_loop(),
            Daemon(self.config, self.notified.append),
        )
        try:
            self.ended.set_result(await self._daemon.serve())  # type: ignore[func-returns-value]
        except Exception as error:
            self.ended.set_exception(error)
