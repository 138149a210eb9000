"""Reading a user's video file by its timestamps."""

from collections.abc import Iterator
from pathlib import Path
from typing import Self

import av

from edge_agent.domain.errors import InputError
from edge_agent.domain.time import SECOND, Micros, micros
from edge_agent.media.pictures import DecodedPicture

LONGEST_SIDE = 8192
SHORTEST_SIDE = 32
_NOT_VIDEO = ("tty", "image2", "_pipe")
"""FFmpeg opens text files and still images as video; these are those formats' names."""
_USUAL_PERIOD = SECOND // 25


class VideoFile:
    """Iterating gives each frame's time, from 0, and its picture."""

    def __init__(self, path: Path, turns: int = 0) -> None:
        self.path = path
        self._turns = turns
        self._container = open_file(path)
        self._stream = self._container.streams.video[0]
        self._stream.codec_context.thread_count = 1
        rate = self._stream.average_rate or self._stream.guessed_rate
        self._period = micros(1 / float(rate)) if rate else _USUAL_PERIOD
        self.stated_duration = self._stated_duration()
        self.duration: Micros = 0
        """The end of the last frame read so far."""
        self._damaged = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    def __iter__(self) -> Iterator[tuple[Micros, DecodedPicture]]:
        timeline = Timeline(self._period)
        for frame in self._decode():
            time = timeline.place(None if frame.time is None else micros(frame.time))
            self.duration = time + self._period
            yield time, DecodedPicture(frame, self._turns)
        if not self.duration:
            raise InputError(f"{self.path}: no frame of this video can be decoded")

    @property
    def damage(self) -> str | None:
        """After reading: a sentence if the file was cut short or held bad data."""
        read, stated = self.duration / SECOND, self.stated_duration / SECOND
        if stated - read > max(1.0, 3 * self._period / SECOND):
            return f"{self.path} is truncated: {read:.1f} s of {stated:.1f} s could be decoded"
        if self._damaged:
            return f"{self.path} is truncated or damaged: used the {read:.1f} s that decode"
        return None

    def _stated_duration(self) -> Micros:
        stream = self._stream
        if self._container.format.name == "avi":  # whose duration is guessed from its size
            return stream.frames * self._period
        if stream.duration and stream.time_base:
            return micros(float(stream.duration * stream.time_base))
        return (self._container.duration or 0) if len(self._container.streams) == 1 else 0

    def _decode(self) -> Iterator[av.VideoFrame]:
        try:
            for packet in self._container.demux(self._stream):
                self._damaged |= packet.is_corrupt
                try:
                    yield from self._stream.decode(packet)
                except av.InvalidDataError:
                    self._damaged = True
        except av.FFmpegError:
            self._damaged = True


class Timeline:
    """Turns a stream's timestamps, which may be absent or restart, into rising times from 0."""

    def __init__(self, period: Micros) -> None:
        self._period = period
        self._offset: Micros | None = None
        self._last = -period

    def place(self, stamp: Micros | None) -> Micros:
        expected = self._last + self._period
        if stamp is None:
            self._last = expected
            return expected
        if self._offset is None or stamp + self._offset < self._last - SECOND:
            self._offset = expected - stamp
        self._last = max(stamp + self._offset, self._last + 1)
        return self._last


def open_file(path: Path) -> av.container.InputContainer:
    """Open a local video whose picture size we can work with."""
    try:
        if not path.stat().st_size:
            raise InputError(f"{path}: the file is empty")
        # A playlist posing as a video must not make us fetch anything.
        container = av.open(f"file:{path}", options={"protocol_whitelist": "file"})
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except av.FFmpegError as error:
        raise InputError(f"{path}: not a video, or cut off before its index") from error
    videos = container.streams.video
    if not videos or not videos[0].codec_context or container.format.name.endswith(_NOT_VIDEO):
        container.close()
        raise InputError(f"{path}: not a video")
    sides = (videos[0].codec_context.width, videos[0].codec_context.height)
    if max(sides) > LONGEST_SIDE or 0 < min(sides) < SHORTEST_SIDE:
        container.close()
        raise InputError(f"{path}: each side must be {SHORTEST_SIDE} to {LONGEST_SIDE} pixels")
    return container
