"""The usual protocol of super-resolution papers: MATLAB's bicubic, and PSNR of studio-range Y."""

from collections.abc import Callable, Iterable

import numpy as np


def _shrinking(length: int, scale: int) -> np.ndarray:
    """The matrix of an antialiased cubic (a = -0.5) with mirrored ends."""
    centres = (np.arange(length // scale)[:, None] + 0.5) * scale - 0.5
    taps = np.floor(centres).astype(int) + np.arange(-2 * scale, 2 * scale + 1)
    x = np.abs(taps - centres) / scale
    weights = np.where(x <= 1, (1.5 * x - 2.5) * x * x + 1, ((2.5 - 0.5 * x) * x - 4) * x + 2)
    weights *= x < 2
    matrix = np.zeros((len(taps), length), np.float32)
    mirrored = np.pad(np.arange(length), 2 * scale + 1, "symmetric")[taps + 2 * scale + 1]
    np.add.at(matrix, (np.arange(len(taps))[:, None], mirrored), weights / weights.sum(1)[:, None])
    return matrix


def eight_bit(image: np.ndarray) -> np.ndarray:
    return np.floor(image + 0.5).clip(0, 255).astype(np.uint8)


def cropped(image: np.ndarray, scale: int) -> np.ndarray:
    return image[: image.shape[0] // scale * scale, : image.shape[1] // scale * scale]


def shrunk(image: np.ndarray, scale: int) -> np.ndarray:
    rows, columns = (_shrinking(length, scale) for length in image.shape[:2])
    planes = rows @ np.atleast_3d(image).transpose(2, 0, 1).astype(np.float32) @ columns.T
    return eight_bit(planes[0] if image.ndim == 2 else np.dstack(list(planes)))


def studio_luma(image: np.ndarray) -> np.ndarray:
    """BT.601 Y in 16..235. A grey image stays as it is."""
    if image.ndim == 2:
        return image
    return eight_bit(16 + image @ np.array([24.966, 128.553, 65.481]) / 255)


def psnr(truth: np.ndarray, guess: np.ndarray, shave: int) -> float:
    error = (studio_luma(truth).astype(float) - studio_luma(guess))[shave:-shave, shave:-shave]
    return float(10 * np.log10(255**2 / np.mean(error**2)))


def mean_psnr(
    images: Iterable[np.ndarray], enlarge: Callable[[np.ndarray], np.ndarray], scale: int = 2
) -> float:
    truths = (cropped(image, scale) for image in images)
    return float(np.mean([psnr(truth, enlarge(shrunk(truth, scale)), scale) for truth in truths]))
