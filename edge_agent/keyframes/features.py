"""The descriptors of a BGR picture that Matthews, Kuncheva and Yousefi compare methods on."""

from collections.abc import Callable
from itertools import pairwise, product

import cv2
import numpy as np

MOMENTS = 54


def _blocks(image: np.ndarray, count: int) -> list[np.ndarray]:
    rows, columns = ([side * i // count for i in range(count + 1)] for side in image.shape[:2])
    return [
        image[top:bottom, left:right]
        for (top, bottom), (left, right) in product(pairwise(rows), pairwise(columns))
    ]


def rgb_moments(image: np.ndarray) -> np.ndarray:
    """The mean, then the deviation, of red, green and blue in each of 3 x 3 blocks: 54 values."""
    moments = np.array([cv2.meanStdDev(block) for block in _blocks(image, 3)], np.float32)
    return moments[:, :, ::-1].ravel()


def hsv_histogram(image: np.ndarray) -> np.ndarray:
    """8 x 2 x 2 bins of hue, saturation and value in each of 2 x 2 blocks: 128 shares."""
    counts = [
        cv2.calcHist([block], [0, 1, 2], None, [8, 2, 2], [0, 180, 0, 256, 0, 256]).ravel()
        for block in _blocks(cv2.cvtColor(image, cv2.COLOR_BGR2HSV), 2)
    ]
    return np.concatenate([block / block.sum() for block in counts])


def centrist(image: np.ndarray) -> np.ndarray:
    """The histogram of the census transform: 256 shares.

    Each pixel's code has a bit for each of its eight neighbours that is no brighter than it.
    """
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    centre = grey[1:-1, 1:-1]
    height, width = centre.shape
    codes: np.ndarray = np.zeros(centre.shape, np.uint8)
    for y, x in product(range(3), repeat=2):
        if (y, x) != (1, 1):
            codes = codes << 1 | (centre >= grey[y : y + height, x : x + width])
    return (np.bincount(codes.ravel(), minlength=256) / codes.size).astype(np.float32)


FEATURES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "rgb": rgb_moments,
    "hsv": hsv_histogram,
    "centrist": centrist,
}
