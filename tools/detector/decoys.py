"""Made-up footage with nobody in it: any intrusion is false."""

from collections.abc import Iterator

import cv2
import numpy as np

from edge_agent.domain.geometry import Box
from edge_agent.domain.time import SECOND
from edge_agent.media.images import resized
from tools.detector.crowding import draw_sprite, dulled, is_whole, silhouetted
from tools.detector.degrade import rained_on
from tools.detector.footage import RATE, Footage
from tools.detector.photos import Photo

_SIZE = (640, 400)


def rain(scene: np.ndarray, seconds: int = 20) -> Footage:
    rng = np.random.default_rng(0)
    return ((n * SECOND // RATE, rained_on(scene, rng)) for n in range(seconds * RATE))


def relit(photos: list[Photo]) -> Iterator[Footage]:
    """Two clips of each empty place: its exposure jumps, and a lamp lights a part of it."""
    rng = np.random.default_rng(0)
    places = np.dstack(np.meshgrid(*map(np.arange, _SIZE))) / _SIZE
    for photo in photos:
        scene = resized(photo.image, _SIZE) / 255
        distances = np.linalg.norm(places - rng.uniform(0.2, 0.8, 2), axis=2)
        exposed = scene ** np.exp(rng.normal(0, 0.25)) * rng.choice([0.5, 0.65, 1.5, 2])
        lit = scene * (0.4 + 0.8 * np.exp(-((distances / 0.3) ** 2)))[..., None]
        for change in (scene, exposed), (0.4 * scene, lit):
            before, after = (cv2.convertScaleAbs(image, alpha=255) for image in change)
            yield [(n * SECOND // RATE, before if n < RATE else after) for n in range(4 * RATE)]


def pets(scene: np.ndarray, photos: list[Photo]) -> Iterator[Footage]:
    """A clip for each animal that can be cut out whole, in which it crosses the scene."""
    (height, width), rng = scene.shape[:2], np.random.default_rng(0)
    for photo in filter(is_whole, photos):
        sprite = dulled(silhouetted(photo), 0.8, 0.8)
        size = np.array(sprite.shape[1::-1]) / max(sprite.shape) * height * rng.uniform(0.15, 0.35)
        frames = []
        for n, x in enumerate(np.linspace(-0.3, 1.3, 6 * RATE) * width):
            draw_sprite(image := scene.copy(), sprite, Box.around(x, 0.75 * height, *size))
            frames.append((n * SECOND // RATE, image))
        yield frames
