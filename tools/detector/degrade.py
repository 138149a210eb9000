"""Make a clean photograph look like a cheap camera's picture."""

from functools import cache

import cv2
import numpy as np


@cache
def _noise() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((768, 768, 3), np.float32)


def degrade(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Change colour and exposure, then perhaps blur, add noise and compress."""
    image = _expose(_recolour(image, rng), rng)
    height, width = image.shape[:2]
    blur = rng.random()
    if blur < 0.2:
        factor = rng.uniform(0.5, 0.85)
        small = cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_LINEAR)
        image = cv2.resize(small, (width, height))
    elif blur < 0.3:
        image = cv2.blur(image, (3, 1) if rng.random() < 0.7 else (1, 3))
    if rng.random() < 0.2:
        top, left = rng.integers(256, size=2)
        grain = _noise()[top : top + height, left : left + width] * rng.uniform(2, 9)
        image = cv2.add(image, grain, dtype=cv2.CV_8U)
    if rng.random() < 0.3:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 80))]
        decoded = cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_COLOR)
        assert decoded is not None
        image = decoded
    return image


def _recolour(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if rng.random() < 0.2:  # infrared sees brightness unlike the eye does
        return cv2.transform(image, np.tile(rng.dirichlet((1, 2, 2)), (3, 1)))
    saturation = rng.uniform(0.4, 1.4)
    mix = saturation * np.eye(3) + (1 - saturation) / 3
    return cv2.transform(image, mix * rng.uniform(0.88, 1.12, (3, 1)))


def _expose(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    gain = rng.uniform(0.3, 0.7) if rng.random() < 0.15 else rng.uniform(0.75, 1.25)
    veil = rng.uniform(0, 0.25) if rng.random() < 0.25 else 0
    curve = np.linspace(0, 1, 256) ** np.exp(rng.uniform(-0.4, 0.4)) * gain * (1 - veil) + veil
    return cv2.LUT(image, (curve.clip(0, 1) * 255).astype(np.uint8))
