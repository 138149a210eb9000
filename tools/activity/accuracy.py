"""How well a converted model labels frames."""

from pathlib import Path

import numpy as np

from edge_agent.media.pictures import ArrayPicture
from edge_agent.perception.activity import ActivityModel
from tools.activity.examples import Examples


def confusion(folder: Path, examples: Examples) -> np.ndarray:
    """Counts of frames, by true class and then by the class with the most attention."""
    model = ActivityModel(folder)
    counts = np.zeros((len(model.classes),) * 2, int)
    for image, label in zip(examples.images, examples.labels, strict=True):
        counts[label, np.argmax(list(model.scores(ArrayPicture(image)).values()))] += 1
    return counts


def summary(counts: np.ndarray) -> str:
    totals = counts.sum(axis=1)
    recalls = counts.diagonal()[totals > 0] / totals[totals > 0]
    return (
        f"{counts.sum()} frames, accuracy {counts.trace() / counts.sum():.2f}, "
        f"over classes {recalls.mean():.2f}, commonest class {totals.max() / counts.sum():.2f}"
    )


def table(counts: np.ndarray, classes: tuple[str, ...]) -> str:
    width = max(8, *map(len, classes)) + 2
    rows = [["true", *classes], *([name, *row] for name, row in zip(classes, counts, strict=True))]
    return "\n".join("".join(f"{cell:>{width}}" for cell in row) for row in rows)
