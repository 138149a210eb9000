"""The daemon's life: start, reload on SIGHUP, and stop on SIGTERM."""

import asyncio
import logging
import signal
from contextlib import AsyncExitStack
from pathlib import Path

from edge_agent.config import Config, load_config
from edge_agent.daemon.clock import Clock, monotonic
from edge_agent.daemon.parts import HOT
from edge_agent.daemon.running import Run, prepare, running
from edge_agent.daemon.storage import usable_again
from edge_agent.daemon.systemd import Notify
from edge_agent.domain.errors import InputError

_log = logging.getLogger(__name__)
DISK_RETRY_SECONDS = 5.0


class Daemon:
    def __init__(self, path: Path, notify: Notify) -> None:
        self._path, self._notify = path, notify
        self._asked: asyncio.Queue[int] = asyncio.Queue()
        self._stack = AsyncExitStack()
        self._refusal = ""
        self.run: Run

    def signal(self, number: int) -> None:
        self._asked.put_nowait(number)

    async def serve(self) -> None:
        """Until told to stop. Bad settings at the start raise InputError."""
        config = load_config(self._path)
        self._clock = Clock(trust=config.trust_clock)
        async with self._stack:
            await self._start(config)
            self._notify("READY=1")
            while (asked := await self._next_signal()) in (None, signal.SIGHUP):
                await (self._reload() if asked else self._retry_disk())
            self._notify("STOPPING=1")
            _log.info("stopping")

    async def _start(self, config: Config) -> None:
        networks = prepare(config)
        await self._stack.aclose()
        run = running(config, networks, self._clock, self._notify)
        self.run = await self._stack.enter_async_context(run)
        self.run.status.others["configuration"] = lambda: self._refusal

    async def _next_signal(self) -> int | None:
        """None when it is time to try a missing disk again."""
        asked, failed = (
            asyncio.create_task(self._asked.get()),
            asyncio.create_task(self.run.failure()),
        )
        timeout = DISK_RETRY_SECONDS if self.run.parts.storage.outage else None
        done, waiting = await asyncio.wait(
            [asked, failed], timeout=timeout, return_when=asyncio.FIRST_COMPLETED
        )
        for task in waiting:
            task.cancel()
        if failed in done:
            failed.result()
        return asked.result() if done else None

    async def _retry_disk(self) -> None:
        config = self.run.parts.config
        if await asyncio.to_thread(usable_again, config.data_dir):
            _log.info("the data folder can be used again")
            await self._start(config)

    async def _reload(self) -> None:
        self._notify(f"RELOADING=1\nMONOTONIC_USEC={monotonic()}")
        old = self.run.parts.config
        try:
            new = load_config(self._path)
            if all(getattr(new, key) == value for key, value in old if key not in HOT):
                self.run.parts.reconfigure(new)
            else:
                await self._start(new)
            self._refusal = ""
            _log.info("reloaded %s", self._path)
        except (InputError, OSError) as error:
            self._refusal = f"the old settings are still in use: {error}"
            _log.error("%s", self._refusal)
            if self.run.ended:
                await self._start(old)
        self._notify("READY=1")


async def serve(path: Path, notify: Notify) -> None:
    daemon = Daemon(path, notify)
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, daemon.signal, number)
    await daemon.serve()
