"""Turning a detector's raw outputs into boxes."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from edge_agent.inference.manifest import Manifest

_OVERLAP = 0.55

Found = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Boxes (N x 4, input pixels), scores and class indices."""


def decode(outputs: list[np.ndarray], manifest: Manifest, input_width: int, least: float) -> Found:
    """Every object that scores at least `least`, once."""
    least = min(max(least, 1e-3), 0.999)
    anchors = manifest.details.get("anchors")
    levels = list(
        _anchored(outputs, np.array(anchors, np.float32), input_width, least)
        if anchors
        else _anchor_free(outputs, input_width, least)
    )
    if not levels:
        return np.empty((0, 4)), np.empty(0), np.empty(0, int)
    boxes, scores, classes = (np.concatenate(column) for column in zip(*levels, strict=True))
    sized = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    kept = np.array(cv2.dnn.NMSBoxesBatched(sized, scores, classes, 0.0, _OVERLAP), int)  # type: ignore[arg-type]
    return boxes[kept], scores[kept], classes[kept]


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.maximum(logits, -30)))


def _anchor_free(outputs: list[np.ndarray], input_width: int, least: float) -> Iterator[Found]:
    """Our head: per stride, class logits and the distances to the four sides in cells."""
    for logits, sides in zip(outputs[::2], outputs[1::2], strict=True):
        rows, columns, classes = np.nonzero(logits > math.log(least / (1 - least)))
        if len(rows):
            centres = np.array([columns, rows, columns, rows]).T + 0.5
            boxes = (centres + sides[rows, columns] * (-1, -1, 1, 1)) * input_width / sides.shape[1]
            yield boxes, _sigmoid(logits[rows, columns, classes]), classes


def _anchored(
    outputs: list[np.ndarray], anchors: np.ndarray, input_width: int, least: float
) -> Iterator[Found]:
    """YOLOv7's own head: per stride and anchor, logits of the box, objectness and classes."""
    for output, sizes in zip(outputs, anchors, strict=True):
        cells = output.reshape(*output.shape[:2], len(sizes), -1)
        rows, columns, kinds = np.nonzero(_sigmoid(cells[..., 4]) >= least)
        values = _sigmoid(cells[rows, columns, kinds])
        scores = values[:, 4:5] * values[:, 5:] if values.shape[1] > 6 else values[:, 4:5]
        stride = input_width / output.shape[1]
        centres = (2 * values[:, :2] - 0.5 + np.array([columns, rows]).T) * stride
        halves = 2 * values[:, 2:4] ** 2 * sizes[kinds]
        kept, classes = np.nonzero(scores >= least)
        if len(kept):
            boxes = np.hstack([centres - halves, centres + halves])
            yield boxes[kept], scores[kept, classes], classes
