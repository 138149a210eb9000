"""From stored tubes to a finished synopsis."""

import errno
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np

from edge_agent.domain.errors import InputError
from edge_agent.domain.geometry import Box, Size, fitted, size_of
from edge_agent.domain.time import SECOND, Micros
from edge_agent.domain.tube import DamagedTube, Tube, TubeSource
from edge_agent.inference.model import Model
from edge_agent.media.encoding import video_writer
from edge_agent.media.files import replacing
from edge_agent.panorama.calibration import Calibration
from edge_agent.synopsis.act import Act
from edge_agent.synopsis.backdrop import Backdrop
from edge_agent.synopsis.course import Course
from edge_agent.synopsis.enhancement import Enhancement
from edge_agent.synopsis.enhancer import Enhancer
from edge_agent.synopsis.figures import Tally
from edge_agent.synopsis.schedule import schedule
from edge_agent.synopsis.settings import RATE, SynopsisSettings
from edge_agent.synopsis.sidecar import write_sidecar
from edge_agent.synopsis.stage import Stage
from edge_agent.synopsis.strand import Strand


class NothingToShow(InputError):
    """No tube is usable, so no file was written."""


@dataclass(frozen=True)
class Synopsis:
    frames: int
    size: Size
    tubes: int
    """How many are shown."""
    damaged: tuple[int, ...]
    """The tubes skipped, wholly or from some point on, because they could not be read."""
    left_out: tuple[int, ...]
    """The unnamed movers for which there was no room."""
    enhancer_gmac: float
    stitcher_gmac: float
    figures: dict[str, float]
    _acts: Sequence[Act] = field(repr=False)

    @property
    def seconds(self) -> float:
        return self.frames / RATE

    def placements(self) -> Iterator[tuple[int, int, Box]]:
        """Frame from 1, tube id and box of everything drawn, in order of frame."""
        for act in self._acts:
            upcoming, playing = act.drawn(), list[Strand]()
            waiting = next(upcoming, None)
            for frame in range(act.frames):
                while waiting and waiting.slot.frame == frame:
                    playing.append(waiting)
                    waiting = next(upcoming, None)
                playing = [s for s in playing if frame - s.slot.frame < len(s.times)]
                for strand in playing:
                    if strand.visible[frame - strand.slot.frame]:
                        box = Box(*strand.boxes[frame - strand.slot.frame].tolist())
                        yield act.first + frame + 1, strand.tube.id, box.moved(*act.stage.corner)


def make_synopsis(
    tubes: Sequence[Tube],
    source: TubeSource,
    path: Path,
    settings: SynopsisSettings,
    *,
    period: tuple[Micros, Micros],
    clock: Callable[[Micros], str],
    generator: Model | None,
    progress: Callable[[float], None] = lambda done: None,
) -> Synopsis:
    """Write the video at `path`, and its sidecar beside it. `clock` gives a time's label."""
    if not tubes:
        raise NothingToShow(f"nothing to show from {clock(period[0])} to {clock(period[1])}")
    unreadable = NothingToShow(f"nothing to show: all {len(tubes)} tubes are damaged")
    calibrations = _calibrations(tubes, source)
    if not calibrations:
        raise unreadable
    size = _video_size(calibrations, settings.width)
    stages = {name: Stage(name, calibration, size) for name, calibration in calibrations.items()}
    courses = list(_courses(tubes, source, stages))
    if not courses:
        raise unreadable
    acts = _acts(courses, stages, settings)
    frames = sum(act.frames for act in acts)
    enhancer = Enhancer() if settings.enhance and any(tube.rules for tube in tubes) else None

    tally, stitcher_gmac = Tally(), 0.0
    with _both_or_neither(path) as sidecar, video_writer(path, size, RATE, drawn=True) as video:
        for act in acts:
            backdrop = Backdrop(act.stage, source, generator)
            allowance = settings.enhance_gmac * act.frames / RATE
            enhancement = Enhancement(enhancer, allowance) if enhancer else None
            for picture in act.play(source, backdrop, clock, enhancement, tally):
                video.write(_framed(picture, act.stage, size))
                progress(tally.frames / frames)
            stitcher_gmac += backdrop.gmac
        if not tally.entrances:
            raise unreadable
        write_sidecar(sidecar, acts, size, period, clock)

    readable = {course.tube.id for course in courses}
    broken = {member.course.tube.id for act in acts for member in act.broken}
    return Synopsis(
        frames=frames,
        size=size,
        tubes=len(tally.entrances),
        damaged=tuple(sorted({tube.id for tube in tubes} - readable | broken)),
        left_out=tuple(sorted(readable - broken - tally.entrances.keys())),
        enhancer_gmac=enhancer.gmac if enhancer else 0.0,
        stitcher_gmac=stitcher_gmac,
        figures=tally.figures(size, max(period[1] - period[0], SECOND // RATE)),
        _acts=acts,
    )


def _calibrations(tubes: Sequence[Tube], source: TubeSource) -> dict[str, Calibration]:
    """Those that can be read."""
    found = {}
    for name in dict.fromkeys(tube.calibration for tube in tubes):
        with suppress(DamagedTube, InputError, KeyError):
            found[name] = Calibration.from_bytes(source.calibration(name))
    return found


def _video_size(calibrations: dict[str, Calibration], longest: int) -> Size:
    """Even sides that hold each panorama."""
    sizes = [fitted(calibration.canvas, longest) for calibration in calibrations.values()]
    width, height = (max(2, max(sides) & ~1) for sides in zip(*sizes, strict=True))
    return width, height


def _courses(
    tubes: Sequence[Tube], source: TubeSource, stages: dict[str, Stage]
) -> Iterator[Course]:
    """Of the tubes that can be read, in order of time."""
    for tube in sorted(tubes, key=lambda tube: (tube.start, tube.id)):
        if tube.calibration in stages:
            with suppress(DamagedTube):
                yield stages[tube.calibration].course(tube, source)


def _acts(courses: list[Course], stages: dict[str, Stage], settings: SynopsisSettings) -> list[Act]:
    """Schedule each run of one calibration. They share a wanted length by their samples."""
    acts: list[Act] = []
    total = sum(len(course.times) for course in courses)
    for name, group in groupby(courses, lambda course: course.tube.calibration):
        run, own = list(group), settings
        if settings.seconds:
            share = sum(len(course.times) for course in run) / total
            own = settings.model_copy(update={"seconds": max(1.0, settings.seconds * share)})
        first = acts[-1].first + acts[-1].frames if acts else 0
        acts.append(Act(stages[name], schedule(run, stages[name].size[0], own), first))
    return acts


def _framed(picture: np.ndarray, stage: Stage, size: Size) -> np.ndarray:
    if size_of(picture) == size:
        return picture
    left, top = stage.corner
    right, bottom = size[0] - left - stage.size[0], size[1] - top - stage.size[1]
    return cv2.copyMakeBorder(picture, top, bottom, left, right, cv2.BORDER_CONSTANT)


@contextmanager
def _both_or_neither(path: Path) -> Iterator[Path]:
    """Yield a scratch name for the sidecar, which takes its place only if the video is finished."""
    try:
        with replacing(path.with_suffix(".json")) as sidecar:
            yield sidecar
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        cause = "the disk is full" if full else error.strerror
        raise InputError(f"{path}: cannot write the synopsis: {cause}") from error
