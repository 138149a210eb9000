"""Real tubes for experiments: run the pipeline once, and read its store many times."""

from collections.abc import Sequence
from pathlib import Path

from edge_agent.config import Config
from edge_agent.domain.tube import Tube, TubeSource
from edge_agent.replay.stopwatch import Stopwatch
from edge_agent.replay.watching import Watched, watch
from edge_agent.store.filters import TubeFilter
from edge_agent.store.store import Store, create


def record(videos: Sequence[Path], folder: Path, config: Config | None = None) -> Watched:
    """Watch the videos into a store in a new folder."""
    create(folder)
    with Store(folder, writable=True, durable=False) as store:
        return watch(videos, config or Config(), store, Stopwatch())


def stored(folder: Path) -> tuple[list[Tube], TubeSource]:
    """The tubes in order of time, and where to read them."""
    source = Store(folder).tubes
    return source.find(TubeFilter())[::-1], source
