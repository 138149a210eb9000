"""Who and what is in view of the cameras, and their tubes."""

from collections.abc import Iterator, Sequence
from itertools import count

from edge_agent.domain.events import BackgroundTaken, TubeGrew
from edge_agent.domain.frame import Frame
from edge_agent.domain.geometry import Box
from edge_agent.domain.time import Micros
from edge_agent.domain.tube import OTHER
from edge_agent.panorama.calibration import Calibration
from edge_agent.perception.kalman import BoxFilter
from edge_agent.perception.motion import Blob
from edge_agent.perception.movers import Movers
from edge_agent.perception.track import Sighting, Track
from edge_agent.perception.tracker import Tracker
from edge_agent.pipeline.cutouts import Cutter
from edge_agent.pipeline.follower import Follower
from edge_agent.pipeline.looks import SearchResult
from edge_agent.pipeline.sampling import Sampler
from edge_agent.pipeline.situation import Situation
from edge_agent.pipeline.view import View
from edge_agent.rules.settings import Areas

_SMALLEST_MOVER = 1 / 2500
"""As a share of the picture."""


class Scene:
    def __init__(
        self,
        calibration: Calibration,
        areas: Areas,
        first_tube: int,
        sampler: Sampler,
        *,
        second_opinions: bool,
    ) -> None:
        self.calibration, self.areas, self._sampler = calibration, areas, sampler
        self.views: dict[int, View] = {}
        self.followers: dict[Track, Follower] = {}
        ids = count(first_tube)
        self._tracker, self._movers = Tracker(ids, second_opinions=second_opinions), Movers(ids)
        self._ended: list[Follower] = []

    def people(self, time: Micros) -> list[Follower]:
        return [f for f in self.followers.values() if f.is_person and f.track.present(time)]

    def active(self, time: Micros) -> list[Follower]:
        """The people, and the vehicles and animals that are not at rest."""
        tracks = (t for t in self._tracker.tracks if t.present(time) and not t.parked)
        return [self.followers[track] for track in tracks]

    def is_empty(self, time: Micros) -> bool:
        """Nothing is followed, or about to be, but what is parked or has gone out of sight."""
        named = (t for t in self._tracker.tracks if t.present(time) or not t.confirmed)
        return all(t.parked for t in named) and not any(t.confirmed for t in self._movers.tracks)

    def observe(self, frame: Frame) -> Situation:
        camera, time = frame.camera, frame.time
        if camera not in self.views:
            self.views[camera] = View(camera, frame.picture.size, self.areas)
        view = self.views[camera]
        boxes = {
            self.followers[track]: self.box_in(camera, track, time)
            for track in self._tracker.tracks
        }
        visible = {
            f: box for f, box in boxes.items() if f.track.present(time) or not f.track.confirmed
        }
        held = [
            box
            for f, box in visible.items()
            if not f.track.is_scenery and box.clipped(view.size).area
        ]
        frame, motion = view.analyse(frame, held)
        people = [box for follower, box in visible.items() if follower.is_person]
        unexplained = [blob for blob in motion.blobs if not _explained(blob.box, people, held)]
        placement = self.calibration.placements[camera]
        recolour = placement.recoloured if placement.curves else None
        situation = Situation(frame, motion, visible, unexplained, recolour)
        for follower in boxes:
            follower.camera = self._best_camera(follower, time)
        crowd = sum(not follower.still for follower in visible)
        for follower, box in situation.own():
            alone = not any(track.confirmed for track in situation.neighbours(follower))
            follower.watch(view, frame, motion, box, alone=alone, crowd=crowd)
        self._follow_movers(view, frame, unexplained, held)
        self._sampler.observe(situation)
        return situation

    def expire(self, time: Micros) -> None:
        self._end(self._tracker.expire(time, self.calibration.canvas))
        self._end(
            self._movers.expire(
                time, [t.box for t in self._tracker.tracks if not (t.misses or t.is_scenery)]
            )
        )

    def box_in(self, camera: int, track: Track, time: Micros) -> Box:
        return self.calibration.box_to_camera(camera, track.filter.at(time))

    def zones_of(self, track: Track) -> frozenset[str]:
        """The zones that its feet are in."""
        names = set()
        for view in self.views.values():
            if view.zones:
                box = self.calibration.box_to_camera(view.camera, track.box)
                if box.share_inside(Box(0, 0, *view.size)) > 0.3:
                    box = box.clipped(view.size)
                    feet = box.centre[0], box.bottom - max(1.0, 0.03 * box.height)
                    names |= {name for name, stencil in view.zones if stencil.covers(*feet)}
        return frozenset(names)

    def take(self, result: SearchResult) -> None:
        """Correct the tracks at the time of the search's frame."""
        frame, motion = result.look.frame, result.look.motion
        camera, time = frame.camera, frame.time
        view = self.views.get(camera)
        if view is None or view.size != frame.picture.size:
            return
        sightings = [
            Sighting(
                found.label,
                found.score,
                self.calibration.box_to_panorama(camera, found.box),
                moving=motion.stands_out(view.small(found.box)),
                cut=found.cut,
                embedding=embedding,
            )
            for found, embedding in result.found
            if not view.ignored.covers(*found.box.centre)
            and not view.privacy.covers(*found.box.centre)
            and not self._seen_better(view, found.box, time)
        ]
        regions = [tile.region for tile in result.look.atlas.tiles]

        def searched(box: Box) -> bool:
            own = self.calibration.box_to_camera(camera, box)
            inside = own.clipped(view.size)
            return inside.area > 0.3 * own.area and any(
                inside.share_inside(r) > 0.95 for r in regions
            )

        changes = self._tracker.update(time, sightings, searched)
        for earlier, successor in changes.resumed:
            follower, newer = self.followers[earlier], self.followers.pop(successor)
            follower.cutter, follower.camera = newer.cutter, newer.camera
            follower.hands = newer.hands if newer.rule_state.weapons else follower.hands
            follower.rule_state.weapons = newer.rule_state.weapons or follower.rule_state.weapons
        for track in changes.sighted:
            box = self.calibration.box_to_camera(camera, track.box)
            follower = self._follower(track, camera)
            if follower.cutter.last_kept is None:
                follower.cutter.keep(frame, box)
            if follower.camera == camera:
                follower.remember(view, motion, box)
            follower.cutter.anchor(time, track.box)

    def spill(self, time: Micros, *, final: bool = False) -> list[TubeGrew | BackgroundTaken]:
        """The rows of tubes that are full or finished, and the backgrounds to show them on."""
        if final:
            self._end([*self._tracker.tracks, *self._movers.tracks])
            self._tracker.tracks, self._movers.tracks = [], []
        events: list[TubeGrew | BackgroundTaken] = []
        ended, self._ended = self._ended, []
        for follower in (*self.followers.values(), *ended):
            if follower.track.confirmed:
                self._sampler.cut(follower, self.calibration, self.views, final=follower in ended)
                if follower.row_is_full or follower in ended:
                    events += follower.spill(self.calibration.id)
        if events:
            for view in self.views.values():
                events += view.background_to_store(time, self.calibration.id, final=final)
        return events

    def rearrange(self, calibration: Calibration, areas: Areas) -> None:
        """Carry the tracks over to new geometry. Views whose size or masks changed start again."""
        for follower in self.followers.values():
            if follower.track.confirmed:
                self._sampler.cut(follower, self.calibration, self.views, final=False)
            follower.cutter = Cutter()
            track = follower.track
            track.origin, track.box = (
                calibration.box_to_panorama(
                    follower.camera, self.calibration.box_to_camera(follower.camera, box)
                )
                for box in (track.origin, track.box)
            )
            track.filter = BoxFilter(track.seen, track.box)
        self._sampler.forget()
        for camera, view in list(self.views.items()):
            view.take_zones(areas)
            if not view.has_masks_of(areas) or view.size != calibration.sizes[camera]:
                self.views[camera] = View(camera, calibration.sizes[camera], areas)
                for follower in self.followers.values():
                    follower.forget_pictures()
        self.calibration, self.areas = calibration, areas

    def _follower(self, track: Track, camera: int) -> Follower:
        if track not in self.followers:
            self.followers[track] = Follower(track, camera)
        return self.followers[track]

    def _end(self, tracks: Sequence[Track]) -> None:
        self._ended += [self.followers.pop(track) for track in tracks]

    def _margins(self, place: Box, time: Micros) -> dict[int, float]:
        """For each live camera: how far inside its picture a box is sideways, in heights."""
        margins = {}
        for camera, view in self.views.items():
            if view.live(time):
                box = self.calibration.box_to_camera(camera, place)
                hidden = 1 - box.share_inside(Box(0, 0, *view.size))
                clear = min(box.left, view.size[0] - box.right) / max(1.0, box.height)
                margins[camera] = (
                    min(clear, 1.0) - 4 * hidden - 9 * view.privacy.covers(*box.centre)
                )
        return margins

    def _seen_better(self, view: View, box: Box, time: Micros) -> bool:
        """Whether this camera's edge cuts off someone whom another camera sees whole."""
        if not self.calibration.joined or min(box.left, view.size[0] - box.right) > 2:
            return False
        margins = self._margins(self.calibration.box_to_panorama(view.camera, box), time)
        return any(margin > 0.3 for camera, margin in margins.items() if camera != view.camera)

    def _best_camera(self, follower: Follower, time: Micros) -> int:
        if not self.calibration.joined or len(self.views) == 1:
            return follower.camera
        margins = self._margins(follower.track.filter.at(time), time)
        if follower.camera in margins:
            margins[follower.camera] += 0.3
        return max(margins, key=margins.__getitem__)

    def _follow_movers(
        self, view: View, frame: Frame, blobs: Sequence[Blob], named: Sequence[Box]
    ) -> None:
        camera, time = frame.camera, frame.time
        for track in self._movers.update(time, list(self._strangers(view, frame, blobs, named))):
            follower = self._follower(track, camera)
            follower.camera = camera
            follower.cutter.keep(frame, self.calibration.box_to_camera(camera, track.box))
            follower.cutter.anchor(time, track.box)
            if track.confirmed:
                follower.zones |= self.zones_of(track)

    def _strangers(
        self, view: View, frame: Frame, blobs: Sequence[Blob], named: Sequence[Box]
    ) -> Iterator[Sighting]:
        least = _SMALLEST_MOVER * view.size[0] * view.size[1]
        for box in (blob.box for blob in blobs if blob.solid and blob.box.area >= least):
            place = self.calibration.box_to_panorama(frame.camera, box)
            margins = self._margins(place, frame.time) if self.calibration.joined else {}
            best = max(margins, key=margins.__getitem__, default=frame.camera)
            if best == frame.camera and not any(box.shared_area(other) for other in named):
                yield Sighting(OTHER, 1.0, place, moving=True)


def _explained(blob: Box, people: Sequence[Box], things: Sequence[Box]) -> bool:
    """A vehicle explains only motion as large as itself: the rest may be someone beside it."""
    near = [
        box.grown(0.25 * box.height, 0.15 * box.height)
        for box in things
        if box.shared_area(blob) and (box in people or blob.area > 0.3 * box.area)
    ]
    return bool(near) and blob.share_inside(Box.enclosing(near)) > 0.8
