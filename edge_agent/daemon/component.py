"""What the daemon is made of."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Generic, NamedTuple, TypeVar, TypeVarTuple

from edge_agent.config import Config
from edge_agent.domain.time import Micros
from edge_agent.service.device import Json

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class Problem(NamedTuple):
    name: str
    """Its key in the status, and the label of its alert."""
    message: str
    """What is wrong, and what to do."""
    alerts: bool = True
    """Whether it raises a health alert, besides being in the status."""


class Component:
    """It is given what it needs by its constructor, and overrides what it needs of these.

    All of them are called on the event loop. An exception from `run` or `tick` ends the daemon.
    """

    async def start(self) -> None:
        """Open connections and start threads."""

    async def run(self) -> None:
        """Work for as long as the daemon does."""

    def tick(self) -> None:
        """Once a second."""

    async def stop(self) -> None:
        """Finish what is owed, within a bound, while every `run` still goes on."""

    def configure(self, config: Config) -> None:
        """Take reloaded settings. They have been checked, so this must not refuse them."""

    def redate(self, shift: Micros) -> None:
        """The clock was set for the first time in this run, and had been behind by so much."""

    def problems(self) -> Iterable[Problem]:
        return ()

    def status(self) -> Json:
        """Its own keys of the status."""
        return {}


Components = Callable[[], Iterable[Component]]
"""All of those that make up the daemon just now."""


class Signal(Generic[T]):
    """News from a component, for those that are made after it."""

    def __init__(self) -> None:
        self._listeners: list[Callable[[T], object]] = []

    def connect(self, listener: Callable[[T], object]) -> None:
        self._listeners.append(listener)

    @contextmanager
    def connected(self, listener: Callable[[T], object]) -> Iterator[None]:
        self.connect(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    def emit(self, news: T) -> None:
        for listener in self._listeners:
            listener(news)


def on_loop(function: Callable[[*Arguments], object]) -> Callable[[*Arguments], None]:
    """For another thread to call. A thread may outlast the daemon, and is then not heard."""
    loop = asyncio.get_running_loop()

    def call(*arguments: *Arguments) -> None:
        with suppress(RuntimeError):  # the loop is closed
            loop.call_soon_threadsafe(function, *arguments)

    return call
