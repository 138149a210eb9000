"""One camera's recent packets, cut into clips while someone is in view."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from edge_agent.capture.packets import Encoding, Packet
from edge_agent.capture.settings import RecordingSettings
from edge_agent.domain.time import MINUTE, SECOND, Micros, micros

_LARGEST_PART = 10_000_000
"""Bytes. It also bounds the pre-roll."""
_LONGEST_PART = MINUTE
_SLACK = 3 * SECOND
"""A person is confirmed up to about this long after they appear."""
_URGENT_CUT = 2 * SECOND


@dataclass(frozen=True, slots=True)
class Footage:
    camera: int
    encoding: Encoding
    packets: list[Packet]
    importance: int

    @property
    def start(self) -> Micros:
        return self.packets[0].time

    @property
    def end(self) -> Micros:
        return max(packet.time for packet in self.packets[-8:])

    @property
    def size(self) -> int:
        return sum(len(packet.data) for packet in self.packets)


class Recorder:
    """A long recording is cut into consecutive parts at key frames. Any thread may call."""

    def __init__(
        self, camera: int, settings: RecordingSettings, deliver: Callable[[Footage], None]
    ) -> None:
        self.settings = settings
        self._camera, self._deliver = camera, deliver
        self._lock = threading.Lock()
        self._encoding: Encoding | None = None
        self._groups: list[list[Packet]] = []
        """Each starts with a key frame."""
        self._bytes = 0
        self._until: Micros | None = None
        self._cut_by: Micros | None = None
        self._importance = 0

    def want(self, since: Micros, until: Micros, importance: int, *, urgent: bool = False) -> None:
        """Someone was in view for this period. An urgent recording reaches the disk sooner."""
        with self._lock:
            if self._until is None:
                self._forget(since - micros(self.settings.before))
                self._importance = 0
            self._until = max(until + micros(self.settings.after), self._until or until)
            if urgent and importance > self._importance:
                self._cut_by = until + _URGENT_CUT
            self._importance = max(importance, self._importance)

    def add(self, packet: Packet, encoding: Encoding) -> None:
        with self._lock:
            if encoding != self._encoding or self._bytes > 2 * _LARGEST_PART:
                self._cut()
                self._encoding = encoding
            if packet.key:
                if self._until is None:
                    self._forget(packet.time - micros(self.settings.before) - _SLACK)
                elif self._part_is_full(packet.time):
                    self._cut()
                self._groups.append([])
            if self._groups:
                self._groups[-1].append(packet)
                self._bytes += len(packet.data)

    def tick(self, now: Micros) -> None:
        """End the recording, once nobody could arrive whose own clip would overlap it."""
        with self._lock:
            if (
                self._until is not None
                and now > self._until + micros(self.settings.before) + _SLACK
            ):
                self._emit()
                self._until = self._cut_by = None

    def interrupt(self) -> None:
        """The stream has ended. A recording in progress goes on if the stream comes back."""
        with self._lock:
            self._cut()

    def _part_is_full(self, time: Micros) -> bool:
        long = bool(self._groups) and time - self._groups[0][0].time > _LONGEST_PART
        urgent = self._cut_by is not None and time > self._cut_by
        return long or urgent or self._bytes > _LARGEST_PART

    def _forget(self, time: Micros) -> None:
        groups = self._groups
        while groups[1:] and (groups[1][0].time <= time or self._bytes > _LARGEST_PART):
            self._bytes -= sum(len(packet.data) for packet in groups.pop(0))

    def _cut(self) -> None:
        self._emit()
        self._groups, self._bytes, self._cut_by = [], 0, None

    def _emit(self) -> None:
        until = self._until
        if until is not None and self._encoding and self.settings.enabled:
            packets = [p for group in self._groups for p in group if p.decode_time <= until]
            if packets:
                self._deliver(Footage(self._camera, self._encoding, packets, self._importance))
