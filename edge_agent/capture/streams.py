"""RTSP cameras, USB cameras and files: everything that FFmpeg reads."""

import errno
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, unquote

import av
from av.bitstream import BitStreamFilterContext

from edge_agent.capture.packets import Encoding, Packet, Sink, SourceError
from edge_agent.capture.settings import CameraSettings
from edge_agent.capture.stamps import Stamper
from edge_agent.domain.errors import InputError
from edge_agent.domain.time import SECOND, Micros, micros
from edge_agent.media.decoding import Timeline, open_file
from edge_agent.media.images import encode_jpeg
from edge_agent.media.pictures import DecodedPicture, JpegPicture
from edge_agent.settings import secret

_TIMEOUTS = (8.0, 5.0)
"""Seconds to open a camera, and to wait for its next packet."""
_STALLED = micros(0.95 * _TIMEOUTS[1])
_SILENT = "it stopped sending; check its power and the network"
_BEHIND, _CAUGHT_UP = SECOND, SECOND // 2
_IDLE_READ = 4000
_NOMINAL_PERIOD = SECOND // 25
_CAUSES = {
    errno.ENOSPC: "not enough USB bandwidth for both cameras; use MJPEG or lower size and rate",
    errno.ENOENT: "no such device; check the cable and the source",
    errno.ENODEV: "it was unplugged; check the cable and the power supply",
    errno.EBUSY: "another program is using it",
    errno.EACCES: "permission denied; the service's user must be in the video group",
    errno.EINVAL: "it does not offer this format and size; check format, size and rate",
    errno.ECONNREFUSED: "it refused the connection; check its address and port",
    errno.EHOSTUNREACH: "it cannot be reached; check its power and the network",
}


def rtsp_address(camera: CameraSettings) -> str:
    """The address with its password escaped, so that one may be typed with @ or # in it."""
    scheme, _, rest = camera.source.partition("://")
    login, at, address = rest.rpartition("@")
    user, colon, password = login.partition(":")
    if not at or "/" in user or (password.partition("/")[0].isdecimal() and "/" in password):
        return camera.source  # no login: any @ belongs to the path
    password = unquote(password)
    if camera.password_secret:
        colon, password = ":", secret(camera.password_secret) or ""
        if not password:
            raise InputError(f"password_secret: the secret {camera.password_secret} is not set")
    return f"{scheme}://{quote(unquote(user), safe='')}{colon}{quote(password, safe='')}@{address}"


def _open(camera: CameraSettings) -> av.container.InputContainer:
    if camera.kind == "file":
        return open_file(Path(camera.source))
    if camera.kind == "rtsp":
        options = {"rtsp_transport": "tcp", "allowed_media_types": "video", "fpsprobesize": "0"}
        return av.open(rtsp_address(camera), format="rtsp", options=options, timeout=_TIMEOUTS)
    options = {
        "input_format": camera.format,
        "video_size": f"{camera.size[0]}x{camera.size[1]}",
        "framerate": str(camera.rate),
    }
    return av.open(camera.source, format="v4l2", options=options, timeout=_TIMEOUTS)


def _cause(error: av.FFmpegError) -> str:
    """FFmpeg's own message would hold the address, password and all."""
    if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
        return "it refused the user name or password"
    if isinstance(error, av.ExitError):
        return _SILENT
    return _CAUSES.get(error.errno or 0) or f"{error.strerror}; check the source"


def read_stream(camera: CameraSettings, sink: Sink, origin: Micros) -> None:
    """Deliver until told to stop or, for a file, until its end. A file starts at `origin`."""
    try:
        with _open(camera) as container:
            if not container.streams.video or not container.streams.video[0].codec_context:
                raise SourceError("it sends no video that can be decoded")
            _Reader(camera, container.streams.video[0], sink).read(container, origin)
    except av.FFmpegError as error:
        if camera.kind != "file":  # a truncated file has simply ended
            raise SourceError(_cause(error)) from None
    except InputError as error:
        raise SourceError(str(error)) from None


class _Reader:
    def __init__(self, camera: CameraSettings, stream: av.VideoStream, sink: Sink) -> None:
        self._camera, self._stream, self._sink = camera, stream, sink
        self._codec = codec = stream.codec_context
        codec.thread_count = 1
        self._name = codec.codec.canonical_name
        self._extradata = bytes(codec.extradata or b"")
        self._annex_b = None
        if self._name in ("h264", "hevc") and self._extradata[:1] == b"\x01":
            self._annex_b = BitStreamFilterContext(f"{self._name}_mp4toannexb", stream)
            self._extradata = b""
        self._turns = camera.turns
        self._last_shown = -(2**62)

    def read(self, container: av.container.InputContainer, origin: Micros) -> None:
        skipping = False
        for packet, decode_time, time in self._timed(container, origin):
            if not self._sink.pause(decode_time):
                return
            lag = self._sink.now() - decode_time
            if lag > _BEHIND or (skipping and not (packet.is_keyframe and lag < _CAUGHT_UP)):
                skipping = True
                self._sink.skipped()
            else:
                skipping = False
                self._show(packet, time)
            self._record(packet, time, decode_time)
        if self._camera.kind != "file":
            raise SourceError("it closed the stream")
        self._decode(None)

    def _timed(
        self, container: av.container.InputContainer, origin: Micros
    ) -> Iterator[tuple[av.Packet, Micros, Micros]]:
        """Each packet, with its decoding and showing times on our clock."""
        stamper, timeline = Stamper(), Timeline(_NOMINAL_PERIOD)
        asked = self._sink.now()
        delay: Micros | None = None
        for packet in container.demux(self._stream):
            if not packet.size:
                continue
            stamps = [s for s in (packet.dts, packet.pts) if s is not None]
            decode, show = (
                [micros(float(s * packet.time_base)) for s in (stamps[0], stamps[-1])]
                if stamps
                else (None, None)
            )
            lead = show - decode if show is not None and decode is not None else 0
            now = self._sink.now()
            if self._camera.kind == "file":
                delay = lead if delay is None else delay
                time = origin - delay + timeline.place(decode)
            elif now - asked > _STALLED:  # at a timeout FFmpeg hands over its last, stale packet
                raise SourceError(_SILENT)
            else:
                waited = now - asked > _IDLE_READ
                time = stamper.place(now if decode is None else decode, now, waited=waited)
            yield packet, time, time + min(max(lead, 0), SECOND)
            asked = self._sink.now()

    def _show(self, packet: av.Packet, time: Micros) -> None:
        if self._name != "mjpeg" or self._camera.kind == "file":
            packet.pts = time
            self._decode(packet)
        elif self._sink.wants(time):
            content, size = bytes(packet), (self._codec.width, self._codec.height)
            picture = JpegPicture(content, size, self._turns)
            if picture.is_whole():
                self._sink.picture(time, picture)
                self._sink.packet(Packet(time, time, True, content), self._encoding("mjpeg"))

    def _decode(self, packet: av.Packet | None) -> None:
        try:
            frames = self._codec.decode(packet)
        except av.InvalidDataError:
            return
        for frame in frames:
            self._last_shown = time = max(frame.pts or 0, self._last_shown + 1)
            self._turns = (self._camera.turns + round(frame.rotation / 90)) % 4
            if not frame.is_corrupt and self._sink.wants(time):
                self._sink.picture(time, DecodedPicture(frame, self._camera.turns))
                if self._name == "rawvideo":  # too large to keep as it is
                    jpeg = encode_jpeg(frame.to_ndarray(format="bgr24"))
                    self._sink.packet(Packet(time, time, True, jpeg), self._encoding("mjpeg"))

    def _record(self, packet: av.Packet, time: Micros, decode_time: Micros) -> None:
        if self._name == "rawvideo" or (self._name == "mjpeg" and self._camera.kind != "file"):
            return  # only the frames that are analysed are kept
        key, encoding = packet.is_keyframe, self._encoding(self._name)
        for converted in self._annex_b.filter(packet) if self._annex_b else [packet]:
            self._sink.packet(Packet(time, decode_time, key, bytes(converted)), encoding)

    def _encoding(self, codec: str) -> Encoding:
        playable = codec == "h264" and self._codec.pix_fmt in ("yuv420p", "yuvj420p")
        size = self._codec.width, self._codec.height
        return Encoding(codec, size, self._extradata, self._turns, playable)
