"""Calling an address regularly, so that a service elsewhere notices when the calls stop."""

import asyncio
from collections.abc import Callable

import aiohttp

from edge_agent.alerts.settings import HeartbeatSettings

_TIMEOUT = aiohttp.ClientTimeout(total=15)


class Heartbeat:
    def __init__(self, settings: HeartbeatSettings, flowing: Callable[[], bool]) -> None:
        self._settings, self._flowing = settings, flowing
        self.problem = ""

    async def run(self) -> None:
        async with aiohttp.ClientSession(timeout=_TIMEOUT) as session:
            while True:
                if flowing := self._flowing():
                    self.problem = await self._call(session)
                await asyncio.sleep(self._settings.seconds if flowing else 1)

    async def _call(self, session: aiohttp.ClientSession) -> str:
        """The address is a secret, so errors are named and never quoted."""
        try:
            async with session.get(self._settings.url) as response:
                return "" if response.ok else f"heartbeat.url answered HTTP {response.status}"
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            return f"heartbeat.url cannot be reached ({type(error).__name__})"
