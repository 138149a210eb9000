"""What a daemon costs while it watches feeds in real time."""

import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from tools.benchmarks.process import EDGE_AGENT


class Load(NamedTuple):
    cpu: float
    """CPU seconds per second, of the process and its children."""
    own_mb: float
    total_mb: float
    """The highest summed PSS."""


def pss_mb(processes: Sequence[psutil.Process]) -> float:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 1e6


def _cpu_seconds(process: psutil.Process) -> float:
    return sum(sum(one.cpu_times()[:4]) for one in [process, *process.children()])


def observe(process: psutil.Process, seconds: int) -> Load:
    before, began, own, total = _cpu_seconds(process), time.monotonic(), 0.0, 0.0
    while time.monotonic() - began < seconds:
        time.sleep(1)
        own = max(own, mine := pss_mb([process]))
        total = max(total, mine + pss_mb(process.children()))
    return Load((_cpu_seconds(process) - before) / (time.monotonic() - began), own, total)


@contextmanager
def started(*command: object) -> Iterator[psutil.Process]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(list(map(str, command)), stdout=quiet, stderr=quiet) as process:
        try:
            yield psutil.Process(process.pid)
        finally:
            process.terminate()


def configuration(folder: Path, sources: Sequence[object], more: str = "") -> Path:
    cameras = "".join(f'[[cameras]]\nsource = "{source}"\n' for source in sources)
    (folder / "config.toml").write_text(f'device = "porch"\ndata_dir = "data"\n{cameras}{more}')
    return folder / "config.toml"


@contextmanager
def edge_agent(folder: Path, sources: Sequence[object], more: str = "") -> Iterator[psutil.Process]:
    with started(*EDGE_AGENT, "run", "--config", configuration(folder, sources, more)) as process:
        yield process


@contextmanager
def motion(folder: Path, addresses: Sequence[str]) -> Iterator[psutil.Process]:
    """With its defaults, but for copying its movies as we do, and no web server."""
    lines = ["daemon off", "webcontrol_port 0", "stream_port 0", f"target_dir {folder}"]
    lines += ["width 1280", "height 720", "framerate 15", "movie_passthrough on"]
    for number, address in enumerate(addresses):
        (folder / f"{number}.conf").write_text(f"netcam_url {address}\n")
        lines.append(f"camera {folder / f'{number}.conf'}")
    (folder / "motion.conf").write_text("\n".join(lines) + "\n")
    with started("motion", "-n", "-c", folder / "motion.conf") as process:
        yield process
