"""The thread that keeps one camera open, and what is known of how it is doing."""

import logging
import threading
from collections.abc import Callable

from edge_agent.capture.csi import read_csi
from edge_agent.capture.packets import Encoding, Packet, SourceError
from edge_agent.capture.recorder import Recorder
from edge_agent.capture.settings import CameraSettings
from edge_agent.capture.streams import read_stream
from edge_agent.domain.frame import Frame, Picture
from edge_agent.domain.pace import Pace
from edge_agent.domain.time import SECOND, Micros

_log = logging.getLogger(__name__)
OFFLINE_AFTER = 7 * SECOND
_FIRST_PICTURE_WITHIN = 20 * SECOND
_RETRY = (SECOND, 15 * SECOND)


class Camera:
    """Its state follows from when pictures last came, so a reader that hangs cannot hide it."""

    def __init__(
        self,
        index: int,
        settings: CameraSettings,
        recorder: Recorder,
        deliver: Callable[[Frame], None],
        now: Callable[[], Micros],
        period: Micros,
    ) -> None:
        self.index, self.settings, self.recorder, self.now = index, settings, recorder, now
        self.origin = now()
        self.received = self.skips = self.connections = 0
        self.failure = ""
        self._deliver, self._pace = deliver, Pace(period)
        self._heard: Micros | None = None
        self._fresh = True
        self._finished = False
        self._stopping = threading.Event()
        self.thread = threading.Thread(target=self._keep_open, name=f"camera {index}", daemon=True)

    @property
    def state(self) -> str:
        if self._finished:
            return "finished"
        if self._heard is None:
            return "starting" if self.now() - self.origin < _FIRST_PICTURE_WITHIN else "offline"
        quiet = self.now() - self._heard > OFFLINE_AFTER and self.is_live
        return "offline" if quiet else "online"

    @property
    def is_live(self) -> bool:
        return self.settings.kind != "file"

    @property
    def crashed(self) -> bool:
        return not (self.thread.is_alive() or self._finished or self._stopping.is_set())

    def start(self, origin: Micros) -> None:
        self.origin = origin
        self.thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self.recorder.interrupt()

    def pause(self, until: Micros) -> bool:
        wait = 0 if self.is_live else (until - self.now()) / SECOND
        return not (self._stopping.wait(wait) if wait > 0 else self._stopping.is_set())

    def wants(self, time: Micros) -> bool:
        self.received += 1
        return self._pace.due(time)

    def picture(self, time: Micros, picture: Picture) -> None:
        self.connections += self._fresh
        self._heard, self._fresh, self.failure = self.now(), False, ""
        self._deliver(Frame(self.index, time, picture))

    def packet(self, packet: Packet, encoding: Encoding) -> None:
        self.recorder.add(packet, encoding)

    def skipped(self) -> None:
        self.skips += 1

    def _keep_open(self) -> None:
        wait = 0
        while not self._stopping.wait(wait / SECOND):
            self._fresh = True
            try:
                if self.settings.kind == "csi":
                    read_csi(self.settings, self)
                else:
                    read_stream(self.settings, self, self.origin)
            except SourceError as error:
                if str(error) != self.failure:
                    _log.warning("camera %d: %s", self.index, error, extra={"CAMERA": self.index})
                self.failure = str(error)
            self.recorder.interrupt()
            if not self.is_live:
                self._finished = True
                return
            wait = min(max(2 * wait if self._fresh else 0, _RETRY[0]), _RETRY[1])
