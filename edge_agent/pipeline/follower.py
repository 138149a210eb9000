"""Everything that the pipeline keeps about one track."""

import cv2
import numpy as np

from edge_agent.domain.events import TubeGrew
from edge_agent.domain.frame import Frame
from edge_agent.domain.geometry import Box
from edge_agent.domain.time import MINUTE, SECOND, Micros
from edge_agent.domain.tube import PERSON, Sample, Tube
from edge_agent.perception.description import Palette, Travel, packed
from edge_agent.perception.hands import stature
from edge_agent.perception.motion import Motion
from edge_agent.perception.track import Track
from edge_agent.pipeline.cutouts import Cutter
from edge_agent.pipeline.hand_checks import HandChecks
from edge_agent.pipeline.looks import SMALLEST_CHECKED, WeaponResult
from edge_agent.pipeline.view import View
from edge_agent.rules.engine import RuleState

_ROW = 2 * SECOND
_TRUSTED_UNDETECTED = 2 * MINUTE
"""How long a thing that has not moved is believed in, although the detector misses it."""
_STILL_SAMPLE_PERIOD = SECOND
_PARKED_SAMPLE_PERIOD = 10 * MINUTE
_SAMPLES_PER_SECOND = 32
"""Shared by everyone who is moving, so that a crowd costs no more than a few people."""
_CROWDED_WEIGHT = 0.1
"""What a row adds to a tube's appearance, in looks, if it was never seen alone in it."""
_NEVER = -(2**62)


class Follower:
    def __init__(self, track: Track, camera: int) -> None:
        self.track = track
        self.camera = camera
        """The camera that has the best view of it."""
        self.cutter = Cutter()
        self.rule_state = RuleState()
        self.still = False
        self.searched: Micros = _NEVER
        self.hands = HandChecks(track.start)
        self.rules: set[str] = set()
        self.zones: set[str] = set()
        self.samples: list[Sample] = []
        self._travel, self._palette = Travel(), Palette()
        self._clear = 0
        self._embedding = np.zeros(1)
        """Summed over its whole life. The track's own follows only the latest looks."""
        self._stature = 0.0
        self._watched: Micros = _NEVER
        self._span: tuple[Micros, Micros] | None = None
        self._last_patch: tuple[int, tuple[slice, slice], np.ndarray] | None = None

    @property
    def is_person(self) -> bool:
        return self.track.label == PERSON

    def in_view(self, time: Micros) -> bool:
        return not self.track.misses and time - self._watched < SECOND and self._stature > 0

    def wants_opinion(self, time: Micros) -> bool:
        return self.in_view(time) and self.track.needs_opinion(time)

    def checkable(self, time: Micros) -> bool:
        """Whether it is a person, in view and large enough for a weapon to be made out."""
        return (
            self.is_person
            and self.track.score >= 0.35
            and self.in_view(time)
            and self._stature >= SMALLEST_CHECKED
        )

    def note_weapons(self, result: WeaponResult, threshold: float) -> None:
        self.hands.note(result, threshold)
        if verdict := result.verdict:
            self.rule_state.weapons.add(verdict.weapon.label, verdict.weapon.score)
        elif result.look.verify and not result.hands:
            self.rule_state.weapons.add("", 0.0)

    def forget_pictures(self) -> None:
        """They were taken before a mask or the camera's size changed."""
        self.hands.forget_pictures()
        self._last_patch = None

    def remember(self, view: View, motion: Motion, box: Box) -> None:
        """Note how its place looked when the detector saw it there."""
        area = view.small(box)
        self._last_patch = view.camera, area, motion.grey[area].copy()

    def watch(
        self, view: View, frame: Frame, motion: Motion, box: Box, *, alone: bool, crowd: int
    ) -> None:
        """Follow it through a frame of its own camera, where it should be in `box`."""
        track, time = self.track, frame.time
        fresh = self._watched - track.seen < SECOND  # however long ago the last frame was
        visible = box.clipped(view.size)
        self._stature = frame.zoom * stature(visible) if visible.area > 64 else 0.0
        self._watched = time
        believed = track.parked or (track.confirmed and time - track.detected < _TRUSTED_UNDETECTED)
        self.still = believed and self._unchanged(view, motion)
        # Someone who sits down may stop looking like a person, but still hides the scene.
        slow = track.misses >= (1 if track.filter.speed < 0.35 else 2)
        lingers = believed and slow and alone and fresh and self.is_person
        lingers = lingers and self._fills_its_place(view, motion)
        if self.still or lingers:
            track.stay(time)
        period = _STILL_SAMPLE_PERIOD if self.still else crowd * SECOND // _SAMPLES_PER_SECOND
        period = _PARKED_SAMPLE_PERIOD if track.parked else min(period, _STILL_SAMPLE_PERIOD)
        if time - (self.cutter.last_kept or _NEVER) >= period and (fresh or self.still):
            self.cutter.keep(frame, box)
        if self.still or lingers:
            self.cutter.anchor(time, track.box)

    def _fills_its_place(self, view: View, motion: Motion) -> bool:
        if self._last_patch is None or self._last_patch[0] != view.camera:
            return False
        place = motion.mask[self._last_patch[1]]
        return bool(place.size) and cv2.countNonZero(place) > 0.4 * place.size

    def _unchanged(self, view: View, motion: Motion) -> bool:
        if self._last_patch is None or self._last_patch[0] != view.camera:
            return False
        _, area, before = self._last_patch
        if not before.size:
            return False
        changed = cv2.threshold(cv2.absdiff(motion.grey[area], before), 12, 1, cv2.THRESH_BINARY)[1]
        return cv2.countNonZero(changed) < 0.04 * before.size

    @property
    def row_is_full(self) -> bool:
        return bool(self.samples) and self.samples[-1].time - self.samples[0].time >= _ROW

    def spill(self, calibration: str) -> list[TubeGrew]:
        """Hand over the samples so far, with what is now known of the tube."""
        samples, self.samples = self.samples, []
        if samples:
            self._span = (self._span or (samples[0].time,))[0], samples[-1].time
            alone, self._clear = self.track.clear - self._clear, self.track.clear
            self._embedding = self._embedding + (alone + _CROWDED_WEIGHT) * self.track.embedding
            self._palette.add(samples[len(samples) // 2])
        for sample in samples:
            self._travel.add(sample.camera, sample.box)
        if self._span is None:
            return []
        tube = Tube(
            self.track.id,
            self.track.label,
            *self._span,
            calibration,
            rules=frozenset(self.rules),
            zones=frozenset(self.zones),
            colours=self._palette.colours(person=self.is_person),
            activities=frozenset(self.rule_state.activities),
            direction=self._travel.directions[0],
            directions=frozenset(self._travel.directions),
            embedding=packed([self._embedding]),
            weapon=self.rule_state.carries,
        )
        return [TubeGrew(tube, samples)]
