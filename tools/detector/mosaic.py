"""Training pictures: mosaics of crops at the scales that the pipeline feeds the detector."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import cv2
import numpy as np

from tools.detector.crowding import Crowder
from tools.detector.degrade import degrade
from tools.detector.network import STRIDES
from tools.detector.photos import (
    ANIMAL,
    CLASSES,
    GUN,
    HAND,
    HARMLESS,
    KNIFE,
    PERSON,
    VEHICLE,
    Photo,
)

SIDE = 224
CELL = STRIDES[0]
_SUBJECTS = {
    "person": 0.43,
    "hand": 0.14,
    "gun": 0.07,
    "knife": 0.04,
    "vehicle": 0.10,
    "animal": 0.09,
    "pasted animal": 0.03,
    "pasted person": 0.02,
    "harmless": 0.01,
    "any": 0.07,
}
_CROWDED, _DEGRADED, _CUT_OFF = 0.25, 0.55, 0.12
_KINDS = {name: kind for kind, name in enumerate(CLASSES)} | {"harmless": HARMLESS}
_LENGTHS = {HAND: (19, 42), GUN: (20, 90), KNIFE: (20, 90), HARMLESS: (20, 90)}
"""Of a subject in the input. Other kinds range from `_SHORTEST` to the tile's height."""
_SHORTEST = 28
_SMALLEST_BOX = {PERSON: 16, GUN: 11, KNIFE: 11, VEHICLE: 14, ANIMAL: 16, HAND: 16}
_SOURCE_WEIGHTS = {
    "web-cctv": 2.5,
    "calm-cctv": 2,
    "falls": 2,
    "penn-fudan": 2,
    "coco": 1.6,
    "indoor-poses": 1.5,
    "monash-guns": 1.3,
    "stanford40": 0.7,
    "cats-and-dogs": 0.6,
}
_WEAPON_SOURCE_WEIGHT = 0.4
"""For people and hands in photographs of weapons, which are mostly posed close-ups."""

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


def _weight(photo: Photo, kind: int) -> float:
    kinds = set(photo.classes.tolist())
    if kind in (GUN, KNIFE):
        return 3 if HAND in photo.classes[~photo.ignored] else 1
    return _SOURCE_WEIGHTS.get(photo.source, _WEAPON_SOURCE_WEIGHT if kinds & {GUN, KNIFE} else 1)


class Boxes:
    """Draws boxes of one class, so that neither a long video nor a crowd dominates."""

    def __init__(self, photos: list[Photo], kind: int) -> None:
        group_sizes = Counter(photo.group for photo in photos)
        self.items, weights = [], []
        for photo in photos:
            sizes = (photo.boxes[:, 2:] - photo.boxes[:, :2]).max(1)
            indices = np.flatnonzero((photo.classes == kind) & ~photo.ignored & (sizes >= 12))
            weight = min(1, (30 / group_sizes[photo.group]) ** 0.3) * _weight(photo, kind)
            self.items += [(photo, int(index)) for index in indices]
            weights += [weight / len(indices) ** 0.5 for _ in indices]
        self._cumulative = np.cumsum(weights)

    def draw(self, rng: np.random.Generator) -> tuple[Photo, int]:
        return self.items[self._cumulative.searchsorted(rng.random() * self._cumulative[-1])]


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def warp(image: np.ndarray, matrix: np.ndarray, size: tuple[int, int], border: int) -> np.ndarray:
    """An affine warp that does not alias when it shrinks."""
    while abs(np.linalg.det(matrix[:, :2])) < 0.25:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        matrix = matrix * (2, 2, 1)
    centred = matrix.copy()  # OpenCV maps pixel centres, and boxes are measured from corners
    centred[:, 2] += matrix[:, :2].sum(1) / 2 - 0.5
    return cv2.warpAffine(image, centred, size, borderMode=border, borderValue=(114, 114, 114))


class Mosaics:
    def __init__(self, photos: list[Photo], subjects: Mapping[str, float] = _SUBJECTS) -> None:
        self._subjects = subjects
        self._photos = photos
        self._boxes = {kind: Boxes(photos, kind) for kind in _KINDS.values()}
        self._crowder = Crowder(photos)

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
        kind = _KINDS.get(subject.removeprefix("pasted "))
        if kind is None or not self._boxes[kind].items:
            return self._scenery(size, rng)
        photo, index = self._boxes[kind].draw(rng)
        if subject.startswith("pasted"):
            scene = self._boxes[PERSON].draw(rng)[0]
            if visited := self._crowder.visit(scene, kind, rng):
                photo, index = visited, -1
        elif kind == PERSON and rng.random() < _CROWDED:
            photo = self._crowder.crowd(photo, index, rng)
        box = photo.boxes[index]
        length = log_uniform(rng, *_LENGTHS.get(kind, (_SHORTEST, room * 1.1)))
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
            _label(mosaic, area, photo, matrix, hidden)
        whole = mosaic.image[tile[1] : tile[3], tile[0] : tile[2]]
        if rng.random() < _DEGRADED:
            whole[:] = degrade(whole, rng)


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
    angle = rng.normal(0, rng.choice([0, 4, 15], p=[0.45, 0.4, 0.15]))
    if rng.random() < 0.04:  # as a camera on the ceiling sees things
        angle += rng.choice([90, 180, 270])
    aspect = log_uniform(rng, 0.62, 1.35) ** 0.5  # recorders squeeze, and high cameras foreshorten
    stretch = np.diag([aspect * rng.choice([-1, 1]), 1 / aspect])
    linear = cv2.getRotationMatrix2D((0, 0), float(angle), scale)[:, :2] @ stretch
    play = np.maximum(size - np.abs(linear) @ (box[2:] - box[:2]), 0.2 * size)
    if rng.random() < _CUT_OFF:
        play = size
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
    cells = (clipped / CELL + (0, 0, 0.99, 0.99)).astype(int)
    if not photo.complete[PERSON]:  # whoever is unboxed, it is not the animal
        for left, top, right, bottom in cells[photo.classes == ANIMAL]:
            mosaic.known[[PERSON, HAND], top:bottom, left:right] = 1
    full, sizes, covered = (b[:, 2:] - b[:, :2] for b in (whole, clipped, _within(clipped, hidden)))
    shown = (sizes.prod(1) - covered.prod(1)) / (full.prod(1) + 1e-6)
    for index in np.flatnonzero((shown > 0) & (photo.classes != HARMLESS)):
        kind = int(photo.classes[index])
        enough = shown[index] > (0.3 if kind not in _LENGTHS and not covered[index].all() else 0.6)
        enough &= sizes[index, 0] > 0.45 * full[index, 0]  # a box's side may hold nothing
        if enough and not photo.ignored[index] and sizes[index].max() >= _SMALLEST_BOX[kind]:
            mosaic.boxes.append(clipped[index])
            mosaic.classes.append(kind)
        else:
            left, top, right, bottom = cells[index]
            mosaic.known[kind, top:bottom, left:right] = 0
