"""Two overlapping 720p feeds, made from a public clip and served over RTSP."""

import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tools.paths import DATA, RUNS
from tools.rig import servers

_CAMERA = "-r 15 -c:v libx264 -preset veryfast -bf 0 -g 30 -b:v 1500k -pix_fmt yuv420p"
_VIEWS = ("scale=2048:-2,crop=1280:720:0:ih*0.22", "scale=2048:-2,crop=1280:720:768:ih*0.22")
_ROOM = DATA / "clips/intel-one-by-one/video.mp4"
_NOISE = "noise=alls=6:allf=t"


def _made(name: str, source: Path, reading: str, filters: str) -> Path:
    path = RUNS / "feeds" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        command = ["ffmpeg", "-v", "error", "-nostdin", *reading.split(), "-i", str(source)]
        subprocess.run([*command, "-vf", filters, *_CAMERA.split(), str(path)], check=True)
    return path


def busy_pair() -> list[Path]:
    """Twenty seconds of pets09-s2l1, enlarged so that every walker is checked for weapons."""
    source = DATA / "clips/pets09-s2l1/video.mp4"
    return [_made(f"busy{n}.mp4", source, "-ss 20 -t 20", view) for n, view in enumerate(_VIEWS)]


def idle_pair() -> list[Path]:
    """An empty room with sensor noise."""
    still = "trim=end_frame=1,{},tpad=stop_duration=10:stop_mode=clone,fps=15," + _NOISE
    return [_made(f"idle{n}.mp4", _ROOM, "-t 1", still.format(v)) for n, v in enumerate(_VIEWS)]


def mostly_idle() -> Path:
    """Fifty seconds of the empty room, and then ten in which someone walks in."""
    filters = f"scale=1280:720,tpad=start_duration=50:start_mode=clone,fps=15,{_NOISE}"
    return _made("mostly-idle.mp4", _ROOM, "-t 10", filters)


@contextmanager
def served(videos: list[Path], folder: Path) -> Iterator[list[str]]:
    with ExitStack() as stack:
        server = stack.enter_context(servers.mediamtx(folder))
        addresses = [f"rtsp://{servers.LOOPBACK}:{server.port}/{v.stem}" for v in videos]
        for video, address in zip(videos, addresses, strict=True):
            stack.callback(stack.enter_context(servers.publish(video, address)).kill)
        yield addresses
