"""Put weapons, and harmless things, into the hands of people in photographs.

Web photographs show weapons large and CCTV shows them small and held. Harmless things are pasted
in the same way, so that the marks of pasting tell a network nothing.
"""

from collections import Counter
from dataclasses import replace

import cv2
import numpy as np

from tools.detector.photos import GUN, HARMLESS, KNIFE, PERSON, Photo

_CUT_OUT_LENGTH = 64
_SHORTEST_PERSON = 150
_LEAST_CONTRAST = 35
_SKIN = (np.array([50, 138, 85]), np.array([250, 175, 126]))
_LENGTHS = {GUN: (0.13, 0.21), KNIFE: (0.14, 0.24), HARMLESS: (0.08, 0.18)}
"""As a share of the holder's height."""


def cut_out(photo: Photo) -> np.ndarray | None:
    """The BGRA weapon of a product photograph: one weapon alone on a plain ground."""
    if len(photo.boxes) != 1 or photo.classes[0] not in (GUN, KNIFE):
        return None
    image = photo.image
    border = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    ground = np.median(border, 0)
    if np.percentile(np.abs(border - ground).max(1), 85) > 12:
        return None
    left, top, right, bottom = photo.boxes[0].clip(0).astype(int)
    crop = image[top:bottom, left:right]
    if min(crop.shape[:2]) < 12:
        return None
    differs = (np.abs(crop - ground).max(2) > 24).astype(np.uint8)
    differs = cv2.morphologyEx(differs, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    count, parts, stats, _ = cv2.connectedComponentsWithStats(differs)
    if count < 2:
        return None
    largest = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    mask = (parts == largest).astype(np.uint8) * 255
    if stats[largest, 2:4].prod() < 0.7 * mask.size or not 0.08 < mask.mean() / 255 < 0.7:
        return None
    scale = _CUT_OUT_LENGTH / np.hypot(*mask.shape)
    layers = _premultiplied(crop, cv2.erode(mask, np.ones((3, 3), np.uint8)))
    return cv2.resize(layers, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _premultiplied(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    alpha = mask[..., None].astype(np.float32) / 255
    return np.dstack([image * alpha, alpha]).astype(np.float32)


def find_hands(photo: Photo) -> list[tuple[float, float, float]]:
    """Hand-sized ends of bare skin at the waist of standing people: x, y and the height."""
    hands = []
    for box in photo.boxes[(photo.classes == PERSON) & ~photo.ignored]:
        left, top, right, bottom = box.clip(0).astype(int)
        height = bottom - top
        if height < _SHORTEST_PERSON or height < 2.2 * (right - left) or right - left < 8:
            continue
        skin = _skin(photo.image[top:bottom, left:right])
        if skin.mean() > 255 * 0.15:
            continue
        for x, y, w, h, area in cv2.connectedComponentsWithStats(skin)[2][1:]:
            end = y + h - min(h / 2, 0.03 * height)
            if (
                0.0007 < area / height**2 < 0.008
                and w < 0.11 * height
                and 0.33 < end / height < 0.6
            ):
                row = np.flatnonzero(skin[int(end), x : x + w])
                hands.append((left + x + row.mean(), top + end, float(height)))
    return hands


def _skin(image: np.ndarray) -> np.ndarray:
    return cv2.inRange(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb), *_SKIN)


def _harmless(texture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A phone, wallet, cup or bottle, roughly: a dark or patterned rounded slab."""
    size = (int(_CUT_OUT_LENGTH * rng.uniform(0.3, 0.7)), int(_CUT_OUT_LENGTH * 0.85))
    face = cv2.resize(texture, size).astype(np.float32)
    if rng.random() < 0.7:
        face = face * rng.uniform(0, 0.25) + rng.uniform(5, 50)
    mask = np.pad(np.full((size[1] - 4, size[0] - 4), 255, np.uint8), 2)
    return _premultiplied(face, cv2.medianBlur(mask, 9))


class Armourer:
    """Makes copies of unarmed people's photographs with something in one hand."""

    def __init__(self, photos: list[Photo]) -> None:
        self.cut_outs: dict[int, list[np.ndarray]] = {GUN: [], KNIFE: []}
        self.hands: list[tuple[Photo, tuple[float, float, float]]] = []
        hands_per_group: Counter[str] = Counter()
        for photo in photos:
            if (weapon := cut_out(photo)) is not None:
                self.cut_outs[photo.classes[0]].append(weapon)
            elif hands_per_group[photo.group] < 20 and photo.classes.max(initial=0) == PERSON:
                found = find_hands(photo)
                self.hands += [(photo, hand) for hand in found]
                hands_per_group[photo.group] += len(found)

    def arm(self, kind: int, rng: np.random.Generator) -> Photo:
        """A photograph whose last box is the pasted thing, which can be made out."""
        while (photo := self._try(kind, rng)) is None:
            pass
        return photo

    def _try(self, kind: int, rng: np.random.Generator) -> Photo | None:
        photo, (x, y, height) = self.hands[rng.integers(len(self.hands))]
        if kind == HARMLESS:
            thing = _harmless(self.hands[rng.integers(len(self.hands))][0].image, rng)
        else:
            thing = self.cut_outs[kind][rng.integers(len(self.cut_outs[kind]))]
        length = height * rng.uniform(*_LENGTHS[kind])
        if kind == GUN and thing.shape[1] > 2.4 * thing.shape[0]:  # a long gun
            length *= 2.6
        layer = _turned(thing, length, rng)
        side = len(layer)
        # The grip is the far end of the weapon from its middle, on any side.
        rows, columns = np.nonzero(layer[..., 3] > 0.4 * layer[..., 3].max())
        distance = np.hypot(rows - side / 2, columns - side / 2)
        grip = rng.choice(np.flatnonzero(distance >= np.percentile(distance, 60)))
        left, top = int(x - columns[grip]), int(y - rows[grip])
        image = cv2.copyMakeBorder(photo.image, side, side, side, side, cv2.BORDER_REPLICATE)
        patch = image[top + side : top + 2 * side, left + side : left + 2 * side]
        fingers = np.zeros((side, side), np.uint8)
        cv2.circle(fingers, (int(columns[grip]), int(rows[grip])), round(0.028 * height), 255, -1)
        layer *= 1 - cv2.blur(fingers & _skin(patch), (2, 2))[..., None] / 255
        light = rng.uniform(0.5, 1.0) if kind == GUN else rng.uniform(0.75, 1.1)
        pasted = (patch * (1 - layer[..., 3:]) + layer[..., :3] * light).clip(0, 255)
        if np.abs(pasted - patch)[rows, columns].mean() < _LEAST_CONTRAST:
            return None
        patch[:] = pasted
        box = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
        return replace(
            photo,
            image=image[side:-side, side:-side],
            boxes=np.vstack([photo.boxes, box + np.array([left, top] * 2)]).astype(np.float32),
            classes=np.append(photo.classes, kind),
            ignored=np.append(photo.ignored, False),
        )


def _turned(thing: np.ndarray, length: float, rng: np.random.Generator) -> np.ndarray:
    """Mirror, foreshorten, rotate and shrink a cut-out onto a square."""
    thing = thing[:, ::-1] if rng.random() < 0.5 else thing
    angle = rng.uniform(-100, 100)
    side = _CUT_OUT_LENGTH + 4
    centre = np.array(thing.shape[1::-1]) / 2
    linear = cv2.getRotationMatrix2D((0, 0), angle, 1)[:, :2] @ np.diag(rng.uniform(0.75, 1, 2))
    matrix = np.column_stack([linear, side / 2 - linear @ centre])
    turned = cv2.warpAffine(np.ascontiguousarray(thing), matrix, (side, side))
    size = round(length * 1.2)
    return cv2.resize(turned, (size, size), interpolation=cv2.INTER_AREA)
