"""Matching a summary to a person's, as de Avila et al. do for VSUMM."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from edge_agent.domain.errors import InputError
from edge_agent.media.images import read_image

_BINS = 16
_THRESHOLD = 0.5


class Match(NamedTuple):
    matched: int
    ours: int
    theirs: int

    @property
    def cus_accuracy(self) -> float:
        return self.matched / self.theirs

    @property
    def cus_error(self) -> float:
        return (self.ours - self.matched) / self.theirs

    @property
    def f_measure(self) -> float:
        return 2 * self.matched / (self.ours + self.theirs)


def hue_histogram(image: np.ndarray) -> np.ndarray:
    hsv = cv2.cvtColor(image.astype(np.float32) / 255, cv2.COLOR_BGR2HSV)
    counts = cv2.calcHist([hsv], [0], None, [_BINS], [0, 360]).ravel()
    return counts / counts.sum()


def read_summary(folder: Path) -> list[np.ndarray]:
    """The histograms of a folder of `Frame<number>.jpeg`, in order of number."""
    paths = [path for path in folder.iterdir() if path.suffix.lower() in (".jpeg", ".jpg", ".png")]
    if not paths:
        raise InputError(f"{folder}: no pictures")
    paths.sort(key=lambda path: (len(path.name), path.name))
    return [hue_histogram(read_image(path)) for path in paths]


def match(ours: Sequence[np.ndarray], theirs: Sequence[np.ndarray]) -> Match:
    """Each of their frames takes the first of ours that is close enough and still free."""
    free = list(ours)
    for wanted in theirs:
        for index, offered in enumerate(free):
            if np.abs(wanted - offered).sum() < _THRESHOLD:
                del free[index]
                break
    return Match(len(ours) - len(free), len(ours), len(theirs))
