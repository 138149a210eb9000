"""IDF1 (Ristani et al., 2016): the share of boxes that are right and keep one identity."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import motmetrics
import numpy as np

from edge_agent.domain.geometry import iou_matrix

_LEAST_IOU = 0.5


def read_tracks(path: Path) -> np.ndarray:
    return parse_tracks(path.read_text())


def parse_tracks(text: str) -> np.ndarray:
    """Frame, id, left, top, right, bottom, from a MOTChallenge file's rows that count."""
    rows = np.array([line.split(",")[:7] for line in text.split()], float).reshape(-1, 7)
    rows[:, 4:6] += rows[:, 2:4]
    return rows[rows[:, 6] == 1, :6]


def _frames(truth: np.ndarray, found: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """Each frame's true ids, its found ids, and the IoU of each pair."""
    for frame in np.union1d(truth[:, 0], found[:, 0]):
        real, guessed = truth[truth[:, 0] == frame], found[found[:, 0] == frame]
        yield real[:, 1], guessed[:, 1], iou_matrix(real[:, 2:], guessed[:, 2:])


def idf1(truth: np.ndarray, found: np.ndarray) -> float:
    events = motmetrics.MOTAccumulator(auto_id=True)
    for real, guessed, overlaps in _frames(truth, found):
        events.update(real, guessed, np.where(overlaps >= _LEAST_IOU, 1 - overlaps, np.nan))
    return float(motmetrics.metrics.create().compute(events, metrics=["idf1"])["idf1"].item())


def mixed_share(truth: np.ndarray, found: np.ndarray, rate: float) -> float:
    """The share of tubes that hold two people for a second each, at this frame rate."""
    held: Counter[tuple[float, float]] = Counter()
    for real, guessed, overlaps in _frames(truth, found):
        if len(real):
            on = overlaps.max(0) >= _LEAST_IOU
            held.update(zip(guessed[on], real[overlaps.argmax(0)][on], strict=True))
    people = Counter(tube for (tube, _), frames in held.items() if frames >= rate)
    return sum(count > 1 for count in people.values()) / max(1, len(set(found[:, 1])))
