"""Put more people into photographs. Few of the sources show one person partly behind another."""

from dataclasses import replace

import cv2
import numpy as np

from edge_agent.domain.geometry import Box, size_of
from tools.detector.photos import PERSON, Photo

SOURCE = "ccp-street"
"""Its photographs each show one person, standing and sharp, so GrabCut can cut them out."""
KEPT_FOR_TUNING = 60
_HEIGHT = 180
_MOST_HIDDEN = 0.7


def cut_out_person(photo: Photo) -> np.ndarray:
    """BGRA, with alpha 0 or 1."""
    box = Box(*photo.boxes[photo.classes == PERSON][0].tolist())
    scale = _HEIGHT / box.height
    image = cv2.resize(photo.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    box, mask = box.scaled(scale, scale), np.zeros(image.shape[:2], np.uint8)
    mask[box.slices] = cv2.GC_PR_FGD
    mask[box.grown(-0.4 * box.width, -0.05 * box.height).slices][:100] = cv2.GC_FGD
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(image, mask, (0, 0, 1, 1), *models, 1, cv2.GC_INIT_WITH_MASK)
    return np.dstack([image, mask & 1])[box.slices]


def dulled(sprite: np.ndarray, light: float = 0.6, colour: float = 0.5) -> np.ndarray:
    """Street clothes are darker and duller than fashion."""
    paint = sprite[..., :3] * colour + sprite[..., :3].mean(2, keepdims=True) * (1 - colour)
    return np.dstack([paint * light, sprite[..., 3]]).astype(np.float32)


def draw_person(image: np.ndarray, sprite: np.ndarray, box: Box, lean: float = 0) -> None:
    shown = box.whole().clipped(size_of(image))
    if shown.area:
        size = max(1, round(box.width)), max(1, round(box.height))
        small = cv2.resize(sprite, size, interpolation=cv2.INTER_AREA)
        left, top = box.left - shown.left - lean * box.height / 2, box.top - shown.top
        shift = np.array([[1, lean, left], [0, 1, top]])
        layer = cv2.warpAffine(small, shift, (int(shown.width), int(shown.height)))
        alpha = layer[..., 3:]
        image[shown.slices] = image[shown.slices] * (1 - alpha) + layer[..., :3] * alpha


class Crowder:
    def __init__(self, photos: list[Photo]) -> None:
        singles = [p for p in photos if p.source == SOURCE and PERSON in p.classes]
        self._singles, self._sprites = singles[KEPT_FOR_TUNING:], dict[int, np.ndarray]()

    def crowd(self, photo: Photo, index: int, rng: np.random.Generator) -> Photo:
        """With one or two people beside, or partly in front of, a standing one."""
        beside = Box(*photo.boxes[index].tolist())
        if not self._singles or beside.height < 2 * beside.width or photo.classes.max() > PERSON:
            return photo
        image, boxes, ignored = photo.image.copy(), list(photo.boxes), list(photo.ignored)
        for _ in range(rng.integers(1, 3)):
            sprite, height = self._sprite(rng), beside.height * rng.uniform(0.88, 1.15)
            width = height * sprite.shape[1] / len(sprite) * rng.uniform(0.85, 1.25)
            x = beside.centre[0] + rng.choice([-1, 1]) * rng.uniform(0.14, 0.5) * height
            feet = beside.bottom + rng.uniform(0, 0.3) * height
            beside = Box(x - width / 2, feet - height, x + width / 2, feet)
            draw_person(image, sprite, beside, rng.normal(0, 0.04))
            hidden = [Box(*box).share_inside(beside) > _MOST_HIDDEN for box in boxes]
            cut_off = beside.share_inside(Box(0, 0, *size_of(image))) < 0.5
            ignored = [*np.logical_or(ignored, hidden), cut_off]
            boxes.append(np.array(beside.clipped(size_of(image)), np.float32))
        classes = np.append(photo.classes, [PERSON] * (len(boxes) - len(photo.boxes)))
        # The teacher's features are of the photograph as it was, so this one has another name.
        return replace(
            photo,
            name="",
            image=image,
            boxes=np.array(boxes),
            classes=classes,
            ignored=np.array(ignored),
        )

    def _sprite(self, rng: np.random.Generator) -> np.ndarray:
        index = int(rng.integers(len(self._singles)))
        if index not in self._sprites:
            self._sprites[index] = cut_out_person(self._singles[index])
        sprite = self._sprites[index][:, :: rng.choice([-1, 1])]
        return dulled(sprite, rng.uniform(0.4, 1), rng.uniform(0.3, 1))
