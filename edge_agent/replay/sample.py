"""The demo's footage: `vtest.avi` from Debian's opencv-doc, cut into two overlapping views."""

import os
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from edge_agent.domain.errors import InputError
from edge_agent.media.decoding import VideoFile
from edge_agent.media.encoding import video_writer
from edge_agent.media.files import replacing

_PACKAGE, _NAME = "opencv-doc", "vtest.avi"
_INSTALLED = Path("/usr/share/doc/opencv-doc/examples/data") / _NAME
_VIEW_SHARE = 5 / 8
_RATE = 10


def sample_views() -> list[Path]:
    """The left and right view, made once and then kept in the user's cache."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "edge-agent"
    views = [cache / "left.mp4", cache / "right.mp4"]
    if not all(view.exists() for view in views):
        cache.mkdir(parents=True, exist_ok=True)
        source = _INSTALLED if _INSTALLED.exists() else cache / _NAME
        if not source.exists():
            _download(source)
        split(source, *views)
    return views


def split(source: Path, left: Path, right: Path) -> None:
    with VideoFile(source) as file:
        width, height = next(iter(file))[1].size
    part = round(width * _VIEW_SHARE)
    with (
        VideoFile(source) as file,
        video_writer(left, (part, height), _RATE) as first,
        video_writer(right, (part, height), _RATE) as second,
    ):
        for time, picture in file:
            first.write(picture.bgr[:, :part], time)
            second.write(picture.bgr[:, -part:], time)


def _download(path: Path) -> None:
    """Fetch the package as an ordinary user, with package lists of our own, and take one file."""
    advice = f"or save OpenCV's samples/data/{_NAME} as {path}"
    if not shutil.which("apt-get"):
        raise InputError(f"the demo's footage comes from Debian's {_PACKAGE}; use Debian, {advice}")
    with tempfile.TemporaryDirectory(dir=path.parent) as name:
        scratch = Path(name)
        (scratch / "lists" / "partial").mkdir(parents=True)
        own = ["-o", f"Dir::State::Lists={scratch / 'lists'}", "-o", f"Dir::Cache={scratch}"]
        fetch = ["download", _PACKAGE]
        for arguments in (fetch, [*own, "update"], [*own, *fetch]):
            done = subprocess.run(["apt-get", *arguments], cwd=scratch, capture_output=True)
            if packages := list(scratch.glob("*.deb")) if done.returncode == 0 else []:
                break
        else:
            raise InputError(f"apt-get could not download {_PACKAGE}; check the network, {advice}")
        unpack = ["dpkg-deb", "--fsys-tarfile", str(packages[0])]
        with (
            subprocess.Popen(unpack, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process,
            tarfile.open(fileobj=process.stdout, mode="r|") as archive,
        ):
            for member in archive:
                if member.name.endswith(f"/{_NAME}") and (file := archive.extractfile(member)):
                    with replacing(path) as partial:
                        partial.write_bytes(file.read())
                    return
    raise InputError(f"this release's {_PACKAGE} has no {_NAME}; use another, {advice}")
