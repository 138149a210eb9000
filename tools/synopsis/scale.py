"""How scheduling time and assembly memory grow with the number of tubes."""

import resource
import tempfile
import time
from pathlib import Path

import cv2
import typer

from edge_agent.domain.time import elapsed_text
from edge_agent.panorama.calibration import Calibration
from edge_agent.synopsis.make import make_synopsis
from edge_agent.synopsis.schedule import schedule
from edge_agent.synopsis.settings import RATE, SynopsisSettings
from edge_agent.synopsis.stage import Stage
from tools.synopsis.walkers import street

app = typer.Typer(add_completion=False, help=__doc__)


def _peak() -> str:
    return f"peak resident memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB"


@app.command()
def scheduling(counts: list[int]) -> None:
    """Time everything from trajectories to the schedule, for each number of made-up tubes."""
    for count in counts:
        source = street(count)
        size = source.sizes["main"]
        stage = Stage("main", Calibration.from_bytes(source.calibration("main")), size)
        began = time.process_time()
        courses = [stage.course(tube, source) for tube in source.tubes]
        slots = schedule(courses, size[0], SynopsisSettings())
        spent = time.process_time() - began
        seconds = max(slot.frame + len(slot.part.frames) for slot in slots) / RATE
        print(f"{count} tubes, {len(slots)} parts: {spent:.1f} CPU seconds;", end=" ")
        print(f"{seconds:.0f} s of synopsis; {_peak()}")


@app.command()
def assembly(count: int) -> None:
    """Make a whole 1280x720 synopsis of this many made-up tubes."""
    cv2.setNumThreads(0)
    source = street(count)
    print(f"before: {_peak()}")
    began = time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        synopsis = make_synopsis(
            source.tubes,
            source,
            Path(folder) / "synopsis.mp4",
            SynopsisSettings(),
            period=(0, source.tubes[-1].end),
            clock=elapsed_text,
            generator=None,
        )
        sidecar = (Path(folder) / "synopsis.json").stat().st_size
    print(f"{count} tubes: {synopsis.seconds:.0f} s of synopsis; {synopsis.figures}")
    print(f"{time.process_time() - began:.1f} CPU seconds; sidecar {sidecar >> 10} kB; {_peak()}")


if __name__ == "__main__":
    app()
