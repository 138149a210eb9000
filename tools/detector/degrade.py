"""Make a clean photograph look like a cheap camera's picture."""

from functools import cache

import cv2
import numpy as np


@cache
def _noise() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((768, 768, 3), np.float32)


def degrade(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Change colour and exposure, then perhaps add rain, blur, add noise and compress."""
    image = _expose(_recolour(image, rng), rng)
    if rng.random() < (0.25 if cv2.mean(image)[1] < 50 else 0.07):  # a lamp lights it at night
        image = rained_on(image, rng)
    height, width = image.shape[:2]
    blur = rng.random()
    if blur < 0.2:
        factor = rng.uniform(0.5, 0.85)
        small = cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_LINEAR)
        image = cv2.resize(small, (width, height))
    elif blur < 0.35:
        image = smeared(image, rng.uniform(2, 5), rng.normal(0, 0.6))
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


def smeared(image: np.ndarray, length: float, angle: float) -> np.ndarray:
    """Motion blur over `length` pixels, at an angle in radians."""
    middle = round(length / 2)
    reach = np.rint(np.array([np.cos(angle), np.sin(angle)]) * length / 2).astype(int)
    kernel = np.zeros((2 * middle + 1,) * 2, np.float32)
    cv2.line(kernel, (middle - reach).tolist(), (middle + reach).tolist(), 1)
    return cv2.filter2D(image, -1, kernel / kernel.sum())


def rained_on(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Bright streaks, and a few drops near the lens, as a camera's own lamp shows them."""
    height, width = image.shape[:2]
    rain, slant = np.zeros((height, width), np.uint8), np.array([rng.normal(0, 0.25), 1])
    for near in rng.random(int(height * width * rng.uniform(0.0005, 0.004))) ** 6:
        start = rng.random(2) * (width, height)
        ends = np.array([start, start + slant * (6 + 60 * near)], int).tolist()
        cv2.line(rain, *ends, int(rng.integers(40, 170)), 1 + int(5 * near))  # type: ignore[call-overload]
    return cv2.add(image, cv2.cvtColor(cv2.blur(rain, (2, 3)), cv2.COLOR_GRAY2BGR))


def _recolour(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if rng.random() < 0.2:  # infrared sees brightness unlike the eye does
        mix = rng.dirichlet((1, 2, 2))
        if rng.random() < 0.4:  # dyes and leaves, however dark, may shine
            grey = cv2.transform(image, mix[None])
            colour = cv2.absdiff(image[..., 0], image[..., 1 + rng.integers(2)])
            return cv2.cvtColor(cv2.addWeighted(grey, 0.9, colour, 1.2, 10), cv2.COLOR_GRAY2BGR)
        return cv2.transform(image, np.tile(mix, (3, 1)))
    saturation = rng.uniform(0.4, 1.4)
    mix = saturation * np.eye(3) + (1 - saturation) / 3
    return cv2.transform(image, mix * rng.uniform(0.88, 1.12, (3, 1)))


def _expose(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    gain = rng.uniform(0.15, 0.7) if rng.random() < 0.2 else rng.uniform(0.75, 1.25)
    veil = rng.uniform(0, 0.25) if rng.random() < 0.25 else 0
    curve = np.linspace(0, 1, 256) ** np.exp(rng.uniform(-0.4, 0.4)) * gain * (1 - veil) + veil
    return cv2.LUT(image, (curve.clip(0, 1) * 255).astype(np.uint8))
