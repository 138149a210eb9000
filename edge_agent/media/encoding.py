"""Writing MP4 files that play everywhere: H.264, yuv420p, even sides, index first."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from edge_agent.domain.geometry import Size
from edge_agent.domain.time import SECOND, Micros
from edge_agent.media.files import replacing

TIME_BASE = Fraction(1, 90_000)


@contextmanager
def mp4_file(path: Path) -> Iterator[av.container.OutputContainer]:
    """A container that appears at `path` only once it is complete and on the disk."""
    with (
        replacing(path) as partial,
        av.open(f"file:{partial}", "w", "mp4", {"movflags": "+faststart"}) as container,
    ):
        yield container


class VideoWriter:
    """Encodes BGR images. An odd last row or column is left out."""

    def __init__(self, container: av.container.OutputContainer, size: Size, rate: int) -> None:
        self._container = container
        self._size = size[0] & ~1, size[1] & ~1
        self._rate = rate
        self._written = 0
        options = {"preset": "ultrafast", "crf": "26", "g": str(4 * rate)}
        self._stream = container.add_stream("libx264", rate, options)
        codec = self._stream.codec_context
        codec.width, codec.height = self._size
        codec.pix_fmt, codec.time_base, codec.thread_count = "yuv420p", TIME_BASE, 1
        codec.colorspace = 6  # BT.601, as OpenCV converts; players assume BT.709 for HD

    def write(self, image: np.ndarray, time: Micros | None = None) -> None:
        """Add a frame at a time from the video's start, by default the next at the rate."""
        width, height = self._size
        planar = cv2.cvtColor(image[:height, :width], cv2.COLOR_BGR2YUV_I420)
        frame = av.VideoFrame.from_numpy_buffer(planar, "yuv420p")
        seconds = Fraction(self._written, self._rate) if time is None else Fraction(time, SECOND)
        frame.pts, frame.time_base = round(seconds / TIME_BASE), TIME_BASE
        self._written += 1
        self._container.mux(self._stream.encode(frame))

    def flush(self) -> None:
        self._container.mux(self._stream.encode(None))


@contextmanager
def video_writer(path: Path, size: Size, rate: int) -> Iterator[VideoWriter]:
    with mp4_file(path) as container:
        writer = VideoWriter(container, size, rate)
        yield writer
        writer.flush()
