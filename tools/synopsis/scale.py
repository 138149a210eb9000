"""How scheduling time and assembly memory grow with the number of tubes."""

import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import cv2
import psutil

from edge_agent.domain.time import elapsed_text
from edge_agent.synopsis.make import make_synopsis
from edge_agent.synopsis.settings import SynopsisSettings
from tools.synopsis.walkers import street


class _Enough(Exception):
    pass


def scale_figures(tubes: int, frames: int) -> dict[str, float]:
    """Schedule made-up tubes at 1280x720 and draw some frames, in a process like the worker."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
        return worker.submit(_measure, tubes, frames).result()


def _measure(tubes: int, frames: int) -> dict[str, float]:
    cv2.setNumThreads(0)
    source, times = street(tubes), list[float]()
    before, began = psutil.Process().memory_info().rss >> 20, time.process_time()

    def progress(_: float) -> None:
        times.append(time.process_time())
        if len(times) == frames:
            raise _Enough

    with tempfile.TemporaryDirectory() as folder, suppress(_Enough):
        make_synopsis(
            source.tubes,
            source,
            Path(folder) / "synopsis.mp4",
            SynopsisSettings(),
            period=(0, source.tubes[-1].end),
            clock=elapsed_text,
            generator=None,
            progress=progress,
        )
    status = Path("/proc/self/status").read_text()  # getrusage would count the parent's peak too
    peak = int(status.split("VmHWM:")[1].split()[0]) >> 10
    return {
        "CPU seconds to the first frame": times[0] - began,
        "MB resident before": before,
        "MB at the peak": peak,
    }
