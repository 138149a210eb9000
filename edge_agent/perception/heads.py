"""Turning a detector's raw outputs into boxes. Each stride has two outputs: scores, then boxes."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field, PositiveFloat, TypeAdapter, ValidationError

from edge_agent.domain.errors import InputError
from edge_agent.inference.manifest import MANIFEST_FILE, Manifest
from edge_agent.inference.model import Model

_OVERLAP = 0.65
_PROBE = (96, 64)
_Anchors = list[Annotated[list[tuple[PositiveFloat, PositiveFloat]], Field(min_length=1)]]

Found = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Boxes (N x 4, input pixels), scores and class indices."""


def open_detector(folder: Path, threads: int = 1) -> Model:
    """Load a model and run it once, so that a wrong manifest fails now and not at a first look."""
    model, path = Model(folder, "detector", threads), folder / MANIFEST_FILE
    manifest = model.manifest
    try:
        anchors = TypeAdapter(_Anchors).validate_python(manifest.details.get("anchors", []))
    except ValidationError as error:
        raise InputError(f"{path}: anchors must be [width, height] pairs per stride") from error
    width, height = _PROBE if manifest.resizable else manifest.size
    try:
        outputs = model.run(np.zeros((height, width, 3), np.uint8))
    except (ValueError, RuntimeError) as error:
        raise InputError(f"{path}: the model takes no {width}x{height} colour picture") from error
    model.gmac, classes = 0.0, len(manifest.classes)
    wanted = [n for sizes in anchors for n in (len(sizes) * (1 + classes), len(sizes) * 4)]
    wanted = wanted or [classes, 4] * max(1, len(outputs) // 2)
    found = [output.shape[2] if output.ndim == 3 else 0 for output in outputs]
    if found != wanted:
        raise InputError(
            f"{path}: its {classes} classes and {sum(map(len, anchors))} anchors need outputs "
            f"of {wanted} channels, but the model's have {found}"
        )
    return model


def decode(outputs: list[np.ndarray], manifest: Manifest, input_width: int, least: float) -> Found:
    """Every object that scores at least `least`, once."""
    least = min(max(least, 1e-3), 0.999)
    anchors = manifest.details.get("anchors")
    levels = list(
        _anchored(outputs, anchors, input_width, least)
        if anchors and isinstance(anchors, list)
        else _anchor_free(outputs, input_width, least)
    )
    if not levels:
        return np.empty((0, 4)), np.empty(0), np.empty(0, int)
    boxes, scores, classes = (np.concatenate(column) for column in zip(*levels, strict=True))
    sized = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    kept = np.array(cv2.dnn.NMSBoxesBatched(sized, scores, classes, 0.0, _OVERLAP), np.intp)  # type: ignore[arg-type]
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
    outputs: list[np.ndarray], anchors: list, input_width: int, least: float
) -> Iterator[Found]:
    """YOLOv7's own head: per anchor, logits of objectness and the classes, and of the box."""
    for logits, shapes, sizes in zip(outputs[::2], outputs[1::2], anchors, strict=True):
        logits, shapes = (x.reshape(*x.shape[:2], len(sizes), -1) for x in (logits, shapes))
        rows, columns, kinds = places = np.nonzero(logits[..., 0] > math.log(least / (1 - least)))
        chances = _sigmoid(logits[places])
        # With one class, YOLOv7 trains only the objectness.
        scores = chances[:, :1] * (chances[:, 1:] if chances.shape[1] > 2 else 1)
        kept, classes = np.nonzero(scores >= least)
        if len(kept):
            values, stride = _sigmoid(shapes[places]), input_width / shapes.shape[1]
            centres = (2 * values[:, :2] - 0.5 + np.array([columns, rows]).T) * stride
            halves = 2 * values[:, 2:] ** 2 * np.array(sizes, np.float32)[kinds]
            boxes = np.hstack([centres - halves, centres + halves])
            yield boxes[kept], scores[kept, classes], classes
