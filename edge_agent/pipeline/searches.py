"""Deciding what one camera's next search covers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from edge_agent.domain.geometry import Box, Size
from edge_agent.domain.pace import Pace
from edge_agent.domain.time import SECOND, Micros
from edge_agent.perception.atlas import Crop
from edge_agent.perception.networks import Networks
from edge_agent.pipeline import crops
from edge_agent.pipeline.budget import Budget
from edge_agent.pipeline.follower import Follower
from edge_agent.pipeline.looks import Search
from edge_agent.pipeline.situation import Situation

_CROWD = 3
_CROWDED_PERIOD = SECOND // 5
_WALKING_PERIOD = 2 * SECOND // 5
_STILL_PERIOD = 3 * SECOND
_SWEEP_SIDE, _SURVEY_SIDE = 224, 448
_MOST_BLOB_CROPS = 8
_FINDS_PER_CROP = 2
"""Budgeted for the embedder. The difference is settled when the search ends."""

Target = Follower | Box | Pace
"""A track, a blob of motion, or the pace of a look at the whole picture."""


class Due(NamedTuple):
    urgency: float
    crop: Crop
    target: Target


class Searches:
    def __init__(self, networks: Networks, size: Size) -> None:
        self.size = size
        self.survey_owed = True
        self._detector, self._embedder = networks.people, networks.embedder
        self._backoff = crops.Backoff(size)
        self._sweeps, self._surveys = Pace(SECOND), Pace(SECOND)
        self._searched: Micros = -SECOND

    def due(self, situation: Situation) -> list[Due]:
        """Most urgent first."""
        active = [f for f, _ in situation.own() if f.track.confirmed and not f.track.parked]
        if len(active) >= _CROWD and situation.frame.time - self._searched < 0.9 * _CROWDED_PERIOD:
            return []  # fewer, fuller searches cost less than one on every frame
        due = (one for one in self._wanted(situation) if crops.in_view(one.crop, self.size))
        return sorted(due, key=lambda one: -one.urgency)

    def next(self, due: Sequence[Due], situation: Situation, budget: Budget) -> Search | None:
        """As many of them as the budget has room for, unless it has only another's leftovers."""
        frame, detector, time = situation.frame, self._detector, situation.frame.time
        wanted = list(due)
        while wanted:
            atlas = detector.plan(crops.merged([one.crop for one in wanted], self.size), self.size)
            cost = detector.cost(atlas) + _FINDS_PER_CROP * len(wanted) * self._embedder.cost
            last = len(wanted) == 1 or not detector.model.manifest.resizable
            if cost <= budget.available(time) or (last and budget.allows(time, cost)):
                for one in wanted:
                    self._note(one.target, time)
                self._searched = time
                return Search(frame, cost, atlas, situation.motion, situation.recolour)
            if budget.available(time) < budget.burst / 2:
                break
            del wanted[len(wanted) * 3 // 4 :]
        return None

    def _wanted(self, situation: Situation) -> Iterator[Due]:
        time = situation.frame.time
        for follower, box in situation.own():
            waited, period = time - follower.searched, _period(follower, situation)
            if period is not None and waited >= 0.9 * period:
                urgency = min(2.0, 2 * (waited - period / 2) / SECOND + 0.5)
                crop = crops.around_track(box, follower.track.filter.doubt(time))
                yield Due(urgency if follower.is_person else urgency / 2, crop, follower)
        due = [blob for blob in situation.unexplained if self._backoff.due(blob.box, time)]
        for blob in due[:_MOST_BLOB_CROPS]:
            yield Due(1.0 if blob.solid else 0.4, crops.around_blob(blob.box), blob.box)
        if self.survey_owed and self._surveys.ready(time):
            yield Due(3.0, crops.whole(self.size, _SURVEY_SIDE), self._surveys)
        elif due and self._sweeps.ready(time):  # a small movement may be a large person's
            yield Due(0.9, crops.whole(self.size, _SWEEP_SIDE), self._sweeps)

    def _note(self, target: Target, time: Micros) -> None:
        if isinstance(target, Follower):
            target.searched = time
        elif isinstance(target, Box):
            self._backoff.note(target, time)
        else:
            target.note(time)
            self.survey_owed &= target is not self._surveys


def _period(follower: Follower, situation: Situation) -> Micros | None:
    """None for a track that needs no search."""
    track = follower.track
    if track.parked:
        return None if follower.still else _STILL_PERIOD
    if track.misses and situation.frame.time - track.seen >= SECOND:
        return None  # motion will show where it went
    if follower.still:
        return _STILL_PERIOD
    if track.hits < 4:
        return 0
    return _CROWDED_PERIOD if track.misses or situation.neighbours(follower) else _WALKING_PERIOD
