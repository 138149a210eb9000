"""Choosing when each part plays.

Parts are first packed in order, each as early as it fits. The synopsis is then squeezed, and each
part in turn moves to its best place nearby, until the collisions are as many as the owner allows.
A part only ever looks a few seconds around, so the work grows in step with the number of tubes.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edge_agent.domain.time import SECOND
from edge_agent.synopsis.board import STEP, Board
from edge_agent.synopsis.company import parties
from edge_agent.synopsis.course import Course
from edge_agent.synopsis.parts import LONGEST_SECONDS, Part, cut
from edge_agent.synopsis.settings import CROWDING, RATE, SynopsisSettings

_STEPS_PER_SECOND = RATE / STEP
_REACH = round(10 * _STEPS_PER_SECOND)
"""The furthest that a part strays from its turn."""
_DISORDER_COST, _NUDGE_COST = 0.06, 0.02
"""The share of a part's area in collision that is as bad as straying all the way, or a nudge."""
_CLOSE_ENOUGH = 0.9
"""Of the collisions allowed. The rest would shorten a synopsis by only a few percent."""
_MOST_CROWD = 48
"""Beyond this nothing can be made out, so a wanted length that needs more is exceeded."""
_MINOR_STRETCH, _MINOR_SECONDS = 1.1, 10
"""Unnamed movers may lengthen a synopsis by this factor, or up to this length."""


class Slot(NamedTuple):
    part: Part
    frame: int
    """The first, from 0."""
    shift: int
    """Pixels to the right."""


def schedule(courses: Sequence[Course], width: int, settings: SynopsisSettings) -> list[Slot]:
    """A slot for every part, in order of playing; unnamed movers get one where there is room."""
    longest = min(LONGEST_SECONDS, settings.seconds or LONGEST_SECONDS)
    chains = [cut(party, settings.speed, longest) for party in parties(courses)]
    parts = sorted((part for chain in chains for part in chain), key=lambda part: part.times()[0])
    board = Board(parts, width, nudge=settings.nudge)
    minor = np.array([part.minor for part in parts])
    minor &= not minor.all()
    collision, crowd = CROWDING[settings.density]
    search = _Search(board, _neighbours(parts, chains), np.flatnonzero(~minor))

    if settings.seconds:
        search.pack(0.0)
        room = max(int(settings.seconds * _STEPS_PER_SECOND), search.shortest(_MOST_CROWD))
        search.fit(room, sweeps=3)
    else:
        search.pack(collision)
        recorded = _recorded_seconds([c for c in courses if not c.minor] or courses)
        most = int(recorded / settings.speed * _STEPS_PER_SECOND)
        search.squeeze(collision, search.shortest(crowd), most)
        room = int(max(_MINOR_STRETCH * board.length, _MINOR_SECONDS * _STEPS_PER_SECOND))
    search.add(np.flatnonzero(minor), room, collision)
    search.undo_needless_nudges()
    frames = _without_pauses(board.starts * board.placed * STEP, parts, board.placed)
    slots = [
        Slot(parts[i], int(frames[i]), int(board.shifts[i])) for i in np.flatnonzero(board.placed)
    ]
    return sorted(slots, key=lambda slot: slot.frame)


class _Search:
    """Moves the main parts about the board. Times are in steps."""

    def __init__(self, board: Board, neighbours: list[list[int]], main: np.ndarray) -> None:
        self._board = board
        self._neighbours = neighbours
        self._main = main
        self._turns = np.zeros(len(board.starts))
        """Where each part would start if order were all that mattered, from 0 to 1."""

    def shortest(self, crowd: int) -> int:
        board, main = self._board, self._main
        return int(max(board.lengths[main].max(), board.counts[main].sum() / crowd))

    def pack(self, collision: float) -> None:
        """Put each part at the earliest start at which it collides little enough."""
        board, front, end = self._board, 0, 0
        for index in self._main.tolist():
            earliest, _ = self._in_sequence(index, max(0, front - _REACH // 2), end)
            overlaps = board.overlaps(index, earliest, end)
            start = int((overlaps.min(0) <= collision * board.areas[index]).argmax())
            board.put(index, earliest + start, board.nudges[index][overlaps[:, start].argmin()])
            front = max(front, earliest + start)
            end = max(end, earliest + start + int(board.lengths[index]))
        self._turns[self._main] = np.sort(board.starts[self._main]) / max(1, front)

    def squeeze(self, collision: float, least: int, most: int) -> None:
        """Find the shortest length within these bounds that keeps to the collision figure."""
        board = self._board
        # Companions hide each other wherever they are put; that must not use up all the room.
        allowed = max(collision, board.collision(within_parts=True) + collision / 3)
        most = max(most, self.shortest(_MOST_CROWD))
        least = min(least, most)
        rounds, sweeps = (7, 2) if len(self._main) < 300 else (4, 1)
        best, length, found = None, board.length, board.collision()
        for _ in range(rounds + 1):
            if found <= allowed and length <= most:
                if best is None or length <= best[0]:
                    best = length, board.starts.copy(), board.shifts.copy()
                if length <= least or found > _CLOSE_ENOUGH * allowed:
                    break
            elif length == most:
                break
            if not rounds:
                break
            rounds -= 1
            factor = np.clip((found / allowed) ** 0.4, 0.7, 1.3)
            length = int(length * factor) if found <= allowed else int(length * factor**0.6) + 1
            length = max(least, min(length, best[0] - 1 if best else most))
            self.fit(length, sweeps)
            found = board.collision()
        if best:
            board.put_all(*best[1:])

    def fit(self, length: int, sweeps: int) -> None:
        """Stretch or shrink the arrangement to this length, then improve it."""
        board, main = self._board, self._main
        length = min(length, int(board.lengths[main].sum()))
        usual = float(np.median(board.lengths[main]))
        scaled = np.rint(board.starts * ((length - usual) / max(1.0, board.length - usual)))
        board.put_all(
            np.where(board.placed, scaled.clip(0, length - board.lengths), -1), board.shifts
        )
        for sweep in range(sweeps):
            for index in main.tolist()[:: -1 if sweep % 2 else 1]:
                self._move(index, self._turns[index] * (length - usual), length)

    def add(self, minor: np.ndarray, length: int, collision: float) -> None:
        """Fit in the parts that are shown only if they add no more than their share of overlap."""
        board, main = self._board, self._main
        if not len(minor):
            return
        spare = max(0.0, collision - board.collision()) * board.areas[main].sum()
        anchors = [-1, *main, len(board.starts)], [0, *np.sort(board.starts[main]), length]
        for index, turn in zip(minor.tolist(), np.interp(minor, *anchors), strict=True):
            if board.lengths[index] <= length:
                excess = self._move(index, turn, length) - collision * board.areas[index]
                if excess > spare:
                    board.lift(index)
                else:
                    spare -= excess

    def undo_needless_nudges(self) -> None:
        board = self._board
        for index in np.flatnonzero(board.placed & (board.shifts != 0)).tolist():
            start, shift = int(board.starts[index]), board.shifts[index]
            board.lift(index)
            overlaps = board.overlaps(index, start, start)[:, 0]
            needed = overlaps[0] > overlaps[board.nudges[index] == shift][0]
            board.put(index, start, shift if needed else 0.0)

    def _move(self, index: int, turn: float, length: int) -> float:
        """Put a part in its best place near its turn, and return the area that it shares."""
        board = self._board
        last, reach = length - int(board.lengths[index]), min(_REACH, 1 + length // 2)
        turn = min(turn, last)
        earliest, latest = self._in_sequence(
            index, max(0, round(turn) - reach), min(last, round(turn) + reach)
        )
        board.lift(index)
        overlaps, nudges = board.overlaps(index, earliest, latest), board.nudges[index]
        costs = overlaps / max(1.0, board.areas[index])
        costs += _DISORDER_COST * ((np.arange(earliest, latest + 1) - turn) / reach) ** 2
        costs[1:] += _NUDGE_COST * (np.abs(nudges[1:]) / max(1.0, np.abs(nudges).max()))[:, None]
        nudge, start = divmod(int(costs.argmin()), costs.shape[1])
        board.put(index, earliest + start, nudges[nudge])
        return float(overlaps[nudge, start])

    def _in_sequence(self, index: int, earliest: int, latest: int) -> tuple[int, int]:
        """Narrow a range of starts so that one party's parts begin in their order."""
        before, after = (
            int(self._board.starts[other]) if other >= 0 else -1
            for other in self._neighbours[index]
        )
        earliest = min(max(earliest, before), latest)
        return earliest, max(earliest, min(latest, after)) if after >= 0 else latest


def _neighbours(parts: Sequence[Part], chains: Sequence[Sequence[Part]]) -> list[list[int]]:
    """For each part, the index of its party's part before it and after it, or -1."""
    index_of = {part: index for index, part in enumerate(parts)}
    neighbours = [[-1, -1] for _ in parts]
    for chain in chains:
        for before, after in pairwise(chain):
            neighbours[index_of[before]][1] = index_of[after]
            neighbours[index_of[after]][0] = index_of[before]
    return neighbours


def _idle_before(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """For intervals in order of start, the uncovered time before each one."""
    return np.maximum(0, starts - np.append(starts[0], np.maximum.accumulate(ends)[:-1])).cumsum()


def _recorded_seconds(courses: Sequence[Course]) -> float:
    """The time with anything in view. A synopsis is never longer than playing just that."""
    starts, ends = np.array(sorted((course.start, course.end + SECOND) for course in courses)).T
    return float(ends.max() - starts[0] - _idle_before(starts, ends)[-1]) / SECOND


def _without_pauses(frames: np.ndarray, parts: Sequence[Part], placed: np.ndarray) -> np.ndarray:
    order = np.flatnonzero(placed)[np.argsort(frames[placed], kind="stable")]
    starts = frames[order]
    frames = frames.copy()
    frames[order] -= starts[0] + _idle_before(
        starts, starts + [len(parts[i].frames) for i in order]
    )
    return frames
