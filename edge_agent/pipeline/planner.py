"""Spending the budget on the most urgent looks."""

from collections import defaultdict

from edge_agent.domain.pace import Pace
from edge_agent.domain.time import SECOND
from edge_agent.perception.networks import Networks
from edge_agent.pipeline.budget import Budget, Turns
from edge_agent.pipeline.follower import Follower
from edge_agent.pipeline.looks import (
    ActivityCheck,
    Look,
    LookResult,
    Search,
    SecondOpinion,
    WeaponCheck,
)
from edge_agent.pipeline.searches import Searches
from edge_agent.pipeline.situation import Situation
from edge_agent.rules.engine import RuleEngine

_ROUTINE_SHARE, _URGENT_SHARE = 0.45, 0.75
"""Of the budget, for close looks and second opinions. Searches always keep the rest."""
_ACTIVITY_SHARE = 0.1
_QUEUE = 3
"""With this many waiting for the verifier, the detector's opinion of their hands sets the order."""


class Planner:
    def __init__(self, networks: Networks, rule_engine: RuleEngine, rate: float) -> None:
        self._networks, self._rule_engine = networks, rule_engine
        self._all, self._close, self._activity = Budget(rate), Budget(rate), Budget(rate)
        self._turns, self._activity_turns = Turns(), Turns()
        self._searches: dict[int, Searches] = {}
        self._activity_paces: dict[int, Pace] = defaultdict(lambda: Pace(SECOND // 2))
        self._running: set[tuple[type, int]] = set()
        self.set_rate(rate)

    def set_rate(self, rate: float) -> None:
        self._all.rate, self._activity.rate = rate, _ACTIVITY_SHARE * rate

    def plan(self, situation: Situation) -> list[Look]:
        frame = situation.frame
        searches = self._searches.get(frame.camera)
        if searches is None or searches.size != frame.picture.size:
            searches = Searches(self._networks, frame.picture.size)
            self._searches[frame.camera] = searches
        searches.survey_owed |= situation.motion.scene_changed
        running = (Search, frame.camera) in self._running
        due, close = [] if running else searches.due(situation), self._close_look(situation)
        looks: list[Look] = []
        # It saves up for a close look, or searches would always use the budget first.
        if self._turns.allow(frame) and (not close or self._all.allows(frame.time, close[1].gmac)):
            self._start(searches.next(due, situation, self._all), looks)
            self._start(self._activity_check(situation), looks)
            if close and (not looks or close[1].gmac <= self._all.room):
                follower, look = close
                self._close.spend(frame.time, look.gmac)
                if isinstance(look, WeaponCheck):
                    follower.hands.started(frame.time, verifying=look.verify)
                self._start(look, looks)
        self._turns.note(frame, waiting=bool(due or close) and not looks)
        return looks

    def finished(self, result: LookResult) -> None:
        look = result.look
        self._running.discard((type(look), look.frame.camera))
        self._all.refund(look.gmac, result.gmac)
        if isinstance(look, WeaponCheck):
            self._close.refund(look.gmac, result.gmac)

    def _start(self, look: Look | None, looks: list[Look]) -> None:
        if look:
            self._all.spend(look.frame.time, look.gmac)
            self._running.add((type(look), look.frame.camera))
            looks.append(look)

    def _close_look(self, situation: Situation) -> tuple[Follower, Look] | None:
        """Every camera's people wait in one queue, so that no camera starves another."""
        frame = situation.frame
        if self._running & {(WeaponCheck, frame.camera), (SecondOpinion, frame.camera)}:
            return None
        check = self._weapon_check(situation)
        crowd_waits = check and check[0].track.in_crowd and not check[0].hands.count
        doubt = any(follower.wants_opinion(frame.time) for follower in situation.boxes)
        opining = doubt and self._networks.weapons.verifier and not crowd_waits
        wanted = self._second_opinion(situation) if opining else check
        if wanted is None:
            return None
        state = wanted[0].rule_state
        urgent = state.carries == "not checked" or self._rule_engine.suspects(state)
        self._close.rate = self._all.rate * (_URGENT_SHARE if urgent else _ROUTINE_SHARE)
        return wanted if self._close.allows(frame.time, wanted[1].gmac) else None

    def _second_opinion(self, situation: Situation) -> tuple[Follower, SecondOpinion] | None:
        frame, verifier = situation.frame, self._networks.weapons.verifier
        for follower, box in situation.own():
            box = box.clipped(frame.picture.size)
            if verifier and follower.wants_opinion(frame.time) and box.area:
                return follower, SecondOpinion(frame, verifier.cost, follower.track, box)
        return None

    def _weapon_check(self, situation: Situation) -> tuple[Follower, WeaponCheck] | None:
        frame, finder = situation.frame, self._networks.weapons
        lateness = {
            f: f.hands.lateness(
                frame.time, suspect=self._rule_engine.suspects(f.rule_state), still=f.still
            )
            for f in situation.boxes
            if finder.labels and f.checkable(frame.time)
        }
        queue = sorted((f for f in lateness if lateness[f] >= 1), key=lambda f: -lateness[f])
        if not queue:
            return None
        unscreened = [f for f in queue if f.hands.needs_screening(frame.time)]
        busy = finder.verifier and not self._close.allows(frame.time, finder.verifier.cost)
        screening = bool(busy and unscreened) and len(queue) >= _QUEUE
        first = unscreened[0] if screening else queue[0]
        box = situation.boxes[first].clipped(frame.picture.size)
        if first.camera != frame.camera or not box.area:
            return None
        others = [b for f, b in situation.boxes.items() if f is not first and _solid_person(f)]
        atlas = finder.plan(box, frame.picture.size)
        cost = finder.detector.cost(atlas)
        cost += finder.verifier.cost if finder.verifier and not screening else 0
        verdicts = tuple(first.hands.verdicts)
        return first, WeaponCheck(
            frame, cost, atlas, first.track, [box, *others], verdicts, not screening
        )

    def _activity_check(self, situation: Situation) -> ActivityCheck | None:
        model, frame = self._networks.activity, situation.frame
        if not model or (ActivityCheck, frame.camera) in self._running:
            return None
        wanted = any(follower.is_person for follower, _ in situation.own())
        starts = (
            wanted
            and self._activity_turns.allow(frame)
            and self._activity.allows(frame.time, model.cost)
            and self._all.allows(frame.time, model.cost)
            and self._activity_paces[frame.camera].due(frame.time)
        )
        self._activity_turns.note(frame, waiting=wanted and not starts)
        if not starts:
            return None
        self._activity.spend(frame.time, model.cost)
        return ActivityCheck(frame, model.cost)


def _solid_person(follower: Follower) -> bool:
    return follower.is_person and follower.track.confirmed and not follower.track.misses
