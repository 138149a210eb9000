"""The weapon rule on video: how soon it fires, and how often it is wrong."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from edge_agent.domain.geometry import size_of
from edge_agent.domain.time import MINUTE, SECOND
from edge_agent.domain.tube import PERSON, Tube
from edge_agent.media.encoding import video_writer
from edge_agent.media.images import resized
from edge_agent.replay.watching import Watched
from tools.benchmarks.clips import VIDEOS
from tools.detector.photos import Photo
from tools.footage import record, stored

_RATE = 10
_STILLS_PER_CLIP = 10


def _watch(video: Path) -> tuple[Watched, list[Tube]]:
    with tempfile.TemporaryDirectory() as folder:
        return record([video], Path(folder)), stored(Path(folder))[0]


def alert_delays(photos: Sequence[Photo], label: str) -> Iterator[float | None]:
    """Each still is held for a second. Every run of ten is a clip, so one scene gives many."""
    ordered = sorted(photos, key=lambda photo: (len(photo.name), photo.name))
    size = size_of(ordered[0].image)
    for start in range(0, len(ordered) - _STILLS_PER_CLIP + 1, _STILLS_PER_CLIP):
        with tempfile.TemporaryDirectory() as folder:
            with video_writer(path := Path(folder) / "scene.mp4", size, _RATE) as video:
                for photo in ordered[start : start + _STILLS_PER_CLIP]:
                    for _ in range(_RATE):
                        video.write(resized(photo.image, size))
            alerts = [raised.alert for raised in _watch(path)[0].alerts]
        yield next((alert.time / SECOND for alert in alerts if alert.label == label), None)


def false_alerts(folders: Sequence[Path]) -> tuple[list[str], float, float]:
    """Where weapon alerts were raised, and the person-minutes in view and checked."""
    wrong, seen, checked = [], 0, 0
    for video in sorted(p for folder in folders for p in folder.rglob("*") if p.suffix in VIDEOS):
        watched, tubes = _watch(video)
        wrong += [f"{video} at {raised.alert.time / SECOND:.0f} s" for raised in watched.alerts]
        for tube in (tube for tube in tubes if tube.label == PERSON):
            seen += tube.end - tube.start
            checked += (tube.end - tube.start) * (tube.weapon != "not checked")
    return wrong, seen / MINUTE, checked / MINUTE
