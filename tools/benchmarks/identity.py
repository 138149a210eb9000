"""IDF1 (Ristani et al., 2016): the share of boxes that are right and keep one identity."""

from collections import Counter
from pathlib import Path

import numpy as np

from edge_agent.domain.geometry import iou_matrix
from edge_agent.perception.tracker import assign

_LEAST_IOU = 0.5


def read_tracks(path: Path) -> np.ndarray:
    """Frame, id, left, top, right, bottom, from a MOTChallenge file's rows that count."""
    rows = np.array([line.split(",")[:7] for line in path.read_text().split()], float).reshape(
        -1, 7
    )
    rows[:, 4:6] += rows[:, 2:4]
    return rows[rows[:, 6] == 1, :6]


def idf1(truth: np.ndarray, found: np.ndarray) -> float:
    shared: Counter[tuple[int, int]] = Counter()
    for frame in np.unique(truth[:, 0]):
        real, guessed = truth[truth[:, 0] == frame], found[found[:, 0] == frame]
        rows, columns = np.nonzero(iou_matrix(real[:, 2:], guessed[:, 2:]) >= _LEAST_IOU)
        shared.update(zip(real[rows, 1].astype(int), guessed[columns, 1].astype(int), strict=True))
    frames = np.zeros((int(truth[:, 1].max()) + 1, int(found[:, 1].max(initial=0)) + 1))
    for pair, count in shared.items():
        frames[pair] = count
    right = sum(frames[pair] for pair in assign(frames.max() - frames, frames.max() + 1))
    return float(2 * right / (len(truth) + len(found)))
