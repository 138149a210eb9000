"""Made-up tubes, drawn on demand, so that any number of them takes no memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edge_agent.domain.geometry import Box, Size
from edge_agent.domain.time import SECOND, Micros, micros
from edge_agent.domain.tube import PERSON, Sample, Trajectory, Tube
from edge_agent.media.images import encode_jpeg, encode_png
from edge_agent.panorama.calibration import side_by_side

GROUND = (120, 120, 120)
_SAMPLES_PER_SECOND = 6


@dataclass(frozen=True, slots=True)
class Walker:
    route: Sequence[tuple[float, float, float]]
    """Seconds, and the x and y of the feet. It goes straight from each to the next."""
    height: float = 60
    colour: tuple[int, int, int] = (40, 200, 40)
    label: str = PERSON
    rules: frozenset[str] = frozenset()
    hidden: tuple[float, float] = (0, 0)
    """Seconds between which it is not seen."""
    calibration: str = "main"


class Walkers:
    """A `TubeSource` with one camera. A tube's id is its walker's place in the list, from 1."""

    def __init__(self, walkers: Sequence[Walker], size: Size) -> None:
        self.walkers = walkers
        self.sizes = {"main": size}
        self.tubes = [
            Tube(
                id_, w.label, micros(w.route[0][0]), micros(w.route[-1][0]), w.calibration, w.rules
            )
            for id_, w in enumerate(walkers, 1)
        ]

    def trajectory(self, tube: Tube) -> Trajectory:
        walker = self.walkers[tube.id - 1]
        times = np.arange(tube.start, tube.end + 1, SECOND // _SAMPLES_PER_SECOND)
        times = times[(times <= micros(walker.hidden[0])) | (times >= micros(walker.hidden[1]))]
        seconds, *feet = np.transpose(walker.route)
        x, y = (np.interp(times / SECOND, seconds, axis) for axis in feet)
        half = 0.2 * walker.height
        boxes = np.column_stack([x - half, y - walker.height, x + half, y])
        return Trajectory(times, np.zeros(len(times), int), boxes)

    def samples(self, tube: Tube, start: Micros, end: Micros) -> Iterator[Sample]:
        path = self.trajectory(tube)
        for index in np.flatnonzero((path.times >= start) & (path.times <= end)):
            box = Box(*path.boxes[index].tolist())
            patch = box.grown(4, 4).whole().clipped(self.sizes[tube.calibration])
            mask = np.zeros((int(patch.height), int(patch.width)), np.uint8)
            mask[box.moved(-patch.left, -patch.top).slices] = 255
            image: np.ndarray = np.full((*mask.shape, 3), GROUND, np.uint8)
            image[mask > 0] = self.walkers[tube.id - 1].colour
            if len(image) > 256:
                image = cv2.resize(image, (image.shape[1] * 256 // len(image), 256))
            yield Sample(
                int(path.times[index]), 0, box, patch, encode_jpeg(image), encode_png(mask)
            )

    def background(
        self, camera: int, time: Micros, calibration: str
    ) -> tuple[Micros, bytes] | None:
        return 0, encode_jpeg(np.full((36, 64, 3), GROUND, np.uint8))

    def calibration(self, name: str) -> bytes:
        return side_by_side([self.sizes[name]]).to_bytes()


def street(count: int, size: Size = (1280, 720), seed: int = 0) -> Walkers:
    """People who cross a street scene at about 1.4 m/s; some stop, and some come in pairs."""
    rng = np.random.default_rng(seed)
    walkers: list[Walker] = []
    time = 0.0
    while len(walkers) < count:
        time += rng.exponential(30)
        y0, y1 = rng.uniform(0.45, 0.98, 2) * size[1]
        x0, x1 = rng.permutation([0.04, 0.9]) * size[0]
        height = 0.22 * (y0 + y1) / 2
        half = np.hypot(x1 - x0, y1 - y0) / (rng.uniform(0.7, 0.95) * height) / 2
        stay = rng.exponential(20) if rng.random() < 0.2 else 0.01
        middle = (x0 + x1) / 2, (y0 + y1) / 2
        route = [(0, x0, y0), (half, *middle), (half + stay, *middle), (2 * half + stay, x1, y1)]
        for beside in range(2 if rng.random() < 0.15 else 1):
            own = [(time + t, float(x + 0.42 * beside * height), float(y)) for t, x, y in route]
            blue, green, red = rng.integers(256, size=3).tolist()
            walkers.append(Walker(own, height, (blue, green, red)))
    return Walkers(walkers[:count], size)
