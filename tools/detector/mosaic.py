"""Training pictures: mosaics of crops at the scales that the pipeline feeds the detector."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import cv2
import numpy as np

from tools.detector.crowding import Crowder
from tools.detector.degrade import degrade
from tools.detector.network import STRIDES
from tools.detector.paste import Armourer
from tools.detector.photos import CLASSES, GUN, HARMLESS, KNIFE, PERSON, Photo
from tools.detector.teacher import DIMENSIONS

SIDE = 224
CELL = STRIDES[0]
_SUBJECTS = {
    "person": 0.50,
    "close": 0.07,
    "gun": 0.16,
    "knife": 0.13,
    "pasted": 0.09,
    "harmless": 0.02,
    "any": 0.03,
}
_CROWDED, _DEGRADED = 0.3, 0.6
_KINDS = {"person": PERSON, "gun": GUN, "knife": KNIFE, "harmless": HARMLESS}
_STRETCHED = (
    "granada-",
    "web-knives",
    "rf-staged-guns",
    "rf-mixed-people",
    "rf-factory-cctv",
    "squeezed-",
)
"""Sources whose landscape pictures were squeezed into squares."""
_SMALLEST_BOX = {PERSON: 16, GUN: 9, KNIFE: 9}

Subject = tuple[Photo, np.ndarray, float]
"""A photograph, the box to show and the scale to show it at."""


@dataclass
class Mosaic:
    image: np.ndarray = field(default_factory=lambda: np.empty((SIDE, SIDE, 3), np.uint8))
    boxes: list[np.ndarray] = field(default_factory=list)
    classes: list[int] = field(default_factory=list)
    known: np.ndarray = field(
        default_factory=lambda: np.ones((len(CLASSES), SIDE // CELL, SIDE // CELL), np.float32)
    )
    features: np.ndarray = field(
        default_factory=lambda: np.zeros((SIDE // CELL, SIDE // CELL, DIMENSIONS), np.float16)
    )
    """The teacher's features for each cell; zero where there are none."""


class Boxes:
    """Draws boxes of one class, so that neither a long video nor a crowd dominates."""

    def __init__(self, photos: list[Photo], kind: int) -> None:
        group_sizes = Counter(photo.group for photo in photos)
        self.items, weights = [], []
        for photo in photos:
            sizes = (photo.boxes[:, 2:] - photo.boxes[:, :2]).max(1)
            indices = np.flatnonzero((photo.classes == kind) & ~photo.ignored & (sizes >= 12))
            held = kind != PERSON and PERSON in photo.classes
            weight = min(1, (30 / group_sizes[photo.group]) ** 0.3) * (2 if held else 1)
            self.items += [(photo, int(index)) for index in indices]
            weights += [weight / len(indices) ** 0.5 for _ in indices]
        self._cumulative = np.cumsum(weights)

    def draw(self, rng: np.random.Generator) -> tuple[Photo, int]:
        return self.items[self._cumulative.searchsorted(rng.random() * self._cumulative[-1])]


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def aspect_of(photo: Photo, rng: np.random.Generator) -> float:
    """How much to widen a photograph: enough to undo a squeeze, and a little at random."""
    if photo.source.startswith(_STRETCHED):
        return log_uniform(rng, 0.9, 1.6)
    return log_uniform(rng, 0.68, 1.25)


def warp(image: np.ndarray, matrix: np.ndarray, size: tuple[int, int], border: int) -> np.ndarray:
    """An affine warp that does not alias when it shrinks."""
    while abs(np.linalg.det(matrix[:, :2])) < 0.25:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        matrix = matrix * (2, 2, 1)
    centred = matrix.copy()  # OpenCV maps pixel centres, and boxes are measured from corners
    centred[:, 2] += matrix[:, :2].sum(1) / 2 - 0.5
    return cv2.warpAffine(image, centred, size, borderMode=border, borderValue=(114, 114, 114))


class Mosaics:
    def __init__(
        self,
        photos: list[Photo],
        features: Mapping[str, np.ndarray],
        subjects: Mapping[str, float] = _SUBJECTS,
    ) -> None:
        self._subjects = subjects
        self._photos = photos
        self._features = features
        self._boxes = {kind: Boxes(photos, kind) for kind in _KINDS.values()}
        self._armourer, self._crowder = Armourer(photos), Crowder(photos)

    def draw(self, rng: np.random.Generator) -> Mosaic:
        mosaic = Mosaic()
        for tile in _tiles(rng):
            self._fill(mosaic, tile, rng)
        return mosaic

    def _scenery(self, size: np.ndarray, rng: np.random.Generator) -> Subject:
        photo = self._photos[rng.integers(len(self._photos))]
        extent = np.array(photo.image.shape[1::-1])
        scale = (size / extent).max() * log_uniform(rng, 1.1, 3)
        return photo, np.tile(rng.random(2) * extent, 2), min(scale, 2.0)

    def _subject(self, size: np.ndarray, rng: np.random.Generator) -> Subject:
        subject = rng.choice(list(self._subjects), p=list(self._subjects.values()))
        room = int(size[1])
        if subject == "any" or (subject in _KINDS and not self._boxes[_KINDS[subject]].items):
            return self._scenery(size, rng)
        if subject == "pasted":
            photo = self._armourer.arm(rng.choice([GUN, KNIFE, HARMLESS], p=[0.45, 0.25, 0.3]), rng)
            box, length = photo.boxes[-1], log_uniform(rng, 20, 48)
        elif subject in ("person", "close"):
            photo, index = self._boxes[PERSON].draw(rng)
            low, high = (26, room * 1.1) if subject == "person" else (130, 260)
            box, length = photo.boxes[index], log_uniform(rng, low, high)
            if subject == "person" and rng.random() < _CROWDED:
                photo = self._crowder.crowd(photo, index, rng)
        else:
            photo, index = self._boxes[_KINDS[subject]].draw(rng)
            box, length = photo.boxes[index], log_uniform(rng, 22, min(room, 150))
        least = 0.55 * min(room, 128) / max(photo.image.shape[:2])
        return photo, box, float(np.clip(length / (box[2:] - box[:2]).max(), least, 1.6))

    def _fill(self, mosaic: Mosaic, tile: np.ndarray, rng: np.random.Generator) -> None:
        """Show a subject, in front of other scenery where it is too small to fill the tile."""
        size = tile[2:] - tile[:2]
        photo, matrix = _place(self._subject(size, rng), size, rng)
        corners = np.array([[0, 0, *photo.image.shape[1::-1]]])
        front = np.clip(_moved(corners, matrix)[0], 0, np.tile(size, 2)) + np.tile(tile[:2], 2)
        layers = [(photo, matrix, tile, np.zeros(4))]
        if np.prod(front[2:] - front[:2]) < 0.8 * size.prod():
            behind = _place(self._scenery(size, rng), size, rng)
            layers = [(*behind, tile, front), (photo, matrix, front.astype(int), np.zeros(4))]
        for photo, matrix, (left, top, right, bottom), hidden in layers:
            if left == right or top == bottom:  # a sliver of a photograph, rounded away
                continue
            matrix[:, 2] += tile[:2] - (left, top)
            crop = warp(photo.image, matrix, (right - left, bottom - top), cv2.BORDER_CONSTANT)
            mosaic.image[top:bottom, left:right] = crop
            matrix[:, 2] += (left, top)
            area = np.array([left, top, right, bottom])
            self._teach(mosaic, (area + CELL // 2) // CELL, photo, matrix)
            _label(mosaic, area, photo, matrix, hidden)
        whole = mosaic.image[tile[1] : tile[3], tile[0] : tile[2]]
        if rng.random() < _DEGRADED:
            whole[:] = degrade(whole, rng)

    def _teach(self, mosaic: Mosaic, cells: np.ndarray, photo: Photo, matrix: np.ndarray) -> None:
        if (grid := self._features.get(photo.key)) is None:
            return
        rows, columns = np.mgrid[cells[1] : cells[3], cells[0] : cells[2]]
        centres = (np.stack([columns, rows], -1) + 0.5) * CELL
        source = (centres - matrix[:, 2]) @ np.linalg.inv(matrix[:, :2]).T
        share = source / photo.image.shape[1::-1]
        inside = ((share >= 0) & (share < 1)).all(-1)
        x, y = (share[inside] * grid.shape[1::-1]).astype(int).T
        mosaic.features[rows[inside], columns[inside]] = grid[y, x]


def _tiles(rng: np.random.Generator) -> list[np.ndarray]:
    if rng.random() < 0.08:
        return [np.array([0, 0, SIDE, SIDE])]
    split = CELL * int(rng.integers(10, 19))
    tiles = []
    for left, right in ((0, split), (split, SIDE)):
        cuts = [0, SIDE] if rng.random() < 0.3 else [0, CELL * int(rng.integers(10, 19)), SIDE]
        tiles += [np.array([left, cuts[i], right, cuts[i + 1]]) for i in range(len(cuts) - 1)]
    return tiles


def _covering(linear: np.ndarray, shift: np.ndarray, photo: Photo, size: np.ndarray) -> np.ndarray:
    """The nearest shift at which the photograph covers as much of the tile as it can."""
    extent = np.array(photo.image.shape[1::-1])
    centre, half = linear @ extent / 2, np.abs(linear) @ extent / 2
    play = np.abs(half - size / 2)
    covering: np.ndarray = np.clip(centre + shift, size / 2 - play, size / 2 + play) - centre
    return covering


def _place(
    subject: Subject, size: np.ndarray, rng: np.random.Generator
) -> tuple[Photo, np.ndarray]:
    """A random affine map that shows the subject somewhere in a tile."""
    photo, box, scale = subject
    armed = np.isin(photo.classes, (GUN, KNIFE)).any()
    angle = rng.normal(0, 9 if armed else 4) if rng.random() < 0.5 else 0
    if armed and PERSON not in photo.classes and rng.random() < 0.4:
        angle = rng.choice([90, 180, 270])
    aspect = aspect_of(photo, rng) ** 0.5
    stretch = np.diag([aspect * rng.choice([-1, 1]), 1 / aspect])
    linear = cv2.getRotationMatrix2D((0, 0), float(angle), scale)[:, :2] @ stretch
    play = np.maximum(size - np.abs(linear) @ (box[2:] - box[:2]), 0.2 * size)
    shift = size / 2 + (rng.random(2) - 0.5) * play - linear @ (box[:2] + box[2:]) / 2
    return photo, np.column_stack([linear, _covering(linear, shift, photo, size)])


def _moved(boxes: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Objects rarely fill their corners, so a rotated box is bounded as an ellipse would be."""
    linear = matrix[:, :2]
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2 @ linear.T + matrix[:, 2]
    halves = np.sqrt(((boxes[:, 2:] - boxes[:, :2]) / 2) ** 2 @ (linear**2).T)
    return np.hstack([centres - halves, centres + halves])


def _within(boxes: np.ndarray, area: np.ndarray) -> np.ndarray:
    return boxes.clip(np.tile(area[:2], 2), np.tile(area[2:], 2))


def _label(
    mosaic: Mosaic, area: np.ndarray, photo: Photo, matrix: np.ndarray, hidden: np.ndarray
) -> None:
    left, top, right, bottom = (area + CELL // 2) // CELL
    mosaic.known[:, top:bottom, left:right] = photo.complete[:, None, None]
    whole = _moved(photo.boxes, matrix)
    clipped = _within(whole, area)
    full, sizes, covered = (b[:, 2:] - b[:, :2] for b in (whole, clipped, _within(clipped, hidden)))
    shown = (sizes.prod(1) - covered.prod(1)) / (full.prod(1) + 1e-6)
    for index in np.flatnonzero((shown > 0) & (photo.classes != HARMLESS)):
        kind = int(photo.classes[index])
        enough = shown[index] > (0.35 if kind == PERSON and not covered[index].all() else 0.6)
        if enough and not photo.ignored[index] and sizes[index].max() >= _SMALLEST_BOX[kind]:
            mosaic.boxes.append(clipped[index])
            mosaic.classes.append(kind)
        else:
            left, top, right, bottom = (clipped[index] / CELL + (0, 0, 0.99, 0.99)).astype(int)
            mosaic.known[kind, top:bottom, left:right] = 0
