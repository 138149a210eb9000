"""The `auto` method for pictures: a keyframe for each visit, and more only when it changes."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from edge_agent.domain.time import HOUR, MINUTE, SECOND, Micros
from edge_agent.keyframes.appearance import SCENE, Appearance
from edge_agent.keyframes.change import ChangeDetector
from edge_agent.keyframes.kept import Added, Kept
from edge_agent.keyframes.reconstruction import nearest, novelty, residual

T = TypeVar("T")

_CHOOSING = 7 * SECOND
"""After a change, the best frame of this long a stretch is proposed."""
_ABSENCE = 0.9 * SECOND
"""A visit ends after this long without foreground."""
_FAINT, _FAINT_ABSENCE = 20, 5 * SECOND
"""A visitor of fewer pixels fades in and out of the foreground, and is waited for longer."""
_PACE_TIME = 30 * MINUTE
_PACE_KEYFRAMES = 12
"""This many recent keyframes double `_CHOOSING`, so that a busy day does not flood the card."""
_SHORTEST_SHOT = 1.5 * SECOND
_CUT = 0.9
"""A step in the scene's layout that is a cut, unless a visitor causes it."""
_NEW_SCENE, _NEW_LIGHT = 0.7, 0.15
"""Residuals of the layout that earn a keyframe: at once, and an hour after the last one."""
_VISITOR_WIDTH = 0.5
_NOVEL = 0.5


@dataclass(frozen=True, slots=True)
class _Candidate(Generic[T]):
    frame: Added[T]
    merit: float
    deadline: float


class Visits(Generic[T]):
    """Content change proposes a frame, and it is taken unless reconstruction explains it.

    Visitors are reconstructed from their own visit's keyframes, so someone who comes back is
    shown again. An empty scene is reconstructed from all keyframes, whose span covers its light.
    """

    def __init__(self, kept: Kept) -> None:
        self._kept = kept
        self._change = ChangeDetector(floor=0.05)
        self._now = 0
        self._seen = -math.inf
        self._occupied = False
        self._prominence = 0.0
        self._changed = False
        self._layout: np.ndarray | None = None
        self._shown: deque[np.ndarray] = deque(maxlen=8)
        self._candidate: _Candidate[T] | None = None
        self._pace = 0.0
        self._chosen = self._proposed = 0

    def offer(self, frame: Added[T], look: Appearance, passed: Micros) -> list[Added[T]]:
        self._now += passed
        self._pace *= math.exp(-passed / _PACE_TIME)
        self._prominence = max(look.prominence, self._prominence * math.exp(-passed / _CHOOSING))
        chosen = self._follow_visit(look)
        self._changed |= self._change.update(look.features[SCENE.start :])
        self._changed |= self._now - self._proposed > HOUR
        if frame.keyframe.alert:
            self._record(frame)
            chosen.append(frame)
        elif self._candidate or self._changed:
            self._consider(frame, look)
        if self._candidate and self._now >= self._candidate.deadline:
            chosen += self.flush()
        return chosen

    def flush(self) -> list[Added[T]]:
        candidate, self._candidate = self._candidate, None
        if candidate is None:
            return []
        self._proposed = self._now
        if self._explained(candidate.frame.keyframe.features):
            return []
        self._record(candidate.frame)
        return [candidate.frame]

    def forget(self, start: Micros, end: Micros) -> None:
        if self._candidate and start <= self._candidate.frame.keyframe.time <= end:
            self._candidate = None

    def _follow_visit(self, look: Appearance) -> list[Added[T]]:
        """Close the stretch when a visit starts or ends, or the view cuts to another."""
        absence = _FAINT_ABSENCE if self._prominence < _FAINT else _ABSENCE
        slack = max(1.0, self._pace / _PACE_KEYFRAMES - 1)
        layout, previous = look.features[SCENE], self._layout
        self._layout = layout
        cut = (
            previous is not None
            and not look.occupied
            and self._now - self._proposed > _SHORTEST_SHOT * slack
            and np.linalg.norm(layout - previous) > _CUT
        )
        if look.occupied:
            self._seen = self._now
        occupied = not cut and self._now - self._seen < absence * slack
        if occupied == self._occupied and not cut:
            return []
        chosen = self.flush()
        self._occupied, self._changed = occupied, True
        self._shown.clear()
        if not occupied:
            self._seen = -math.inf
        return chosen

    def _consider(self, frame: Added[T], look: Appearance) -> None:
        just_shown = self._shown and self._now - self._chosen < _SHORTEST_SHOT
        if just_shown or (self._occupied and not look.prominence):
            return
        merit = look.prominence or float(np.linalg.norm(look.features[SCENE]))
        if self._candidate is None:
            deadline = self._now + _CHOOSING * (1 + self._pace / _PACE_KEYFRAMES)
            self._candidate, self._changed = _Candidate(frame, merit, deadline), False
        elif merit > 1.02 * self._candidate.merit:
            self._candidate = _Candidate(frame, merit, self._candidate.deadline)

    def _explained(self, features: np.ndarray) -> bool:
        if self._occupied:
            shown = np.array(self._shown)
            return novelty(features[SCENE.start :], shown, _VISITOR_WIDTH) < _NOVEL
        if not self._kept:
            return False
        layout = features[SCENE]
        left = residual(layout, nearest(layout, self._kept.features[:, SCENE]))
        return left < (_NEW_LIGHT if self._now - self._chosen > HOUR else _NEW_SCENE)

    def _record(self, frame: Added[T]) -> None:
        self._shown.append(frame.keyframe.features[SCENE.start :])
        self._chosen = self._now
        self._pace += 1
