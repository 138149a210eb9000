"""Labelled photographs, read from one zip per source."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np

CLASSES = ("person", "gun", "knife")
PERSON, GUN, KNIFE = range(3)
HARMLESS = -1
"""The class of vehicles, animals and phones: boxed only to be shown as negatives."""

Split = Literal["train", "validation", "test"]
_VALIDATION_SHARE = 16
_FEWEST_GROUPS_TO_SHARE = 20


@dataclass(frozen=True, slots=True)
class Photo:
    source: str
    name: str
    group: str
    image: np.ndarray
    boxes: np.ndarray
    """N x 4: left, top, right, bottom."""
    classes: np.ndarray
    ignored: np.ndarray
    complete: np.ndarray
    """Per class: whether every instance in the picture is boxed."""

    @property
    def key(self) -> str:
        return f"{self.source}/{self.name}"


def read_photos(folder: Path, split: Split, source: str = "*") -> Iterator[Photo]:
    """Yield one split. Validation is a sixteenth of the training groups of each varied source."""
    archives = sorted(folder.glob(f"{source}.zip"))
    if not archives:
        raise SystemExit(f"{folder}: no data sets (*.zip) here; see docs/training.md")
    for path in archives:
        with zipfile.ZipFile(path) as archive:
            rows = [json.loads(line) for line in archive.read("labels.jsonl").splitlines()]
            varied = len({row["group"] for row in rows}) >= _FEWEST_GROUPS_TO_SHARE
            for row in rows:
                if _split_of(row, varied) == split:
                    yield _photo(path.stem, row, archive.read(row["file"]))


def training_photos(*folders: Path | None) -> list[Photo]:
    return [photo for folder in folders if folder for photo in read_photos(folder, "train")]


def _split_of(row: dict[str, Any], varied: bool) -> Split:
    if row["split"] == "test":
        return "test"
    held_out = varied and zlib.crc32(row["group"].encode()) % _VALIDATION_SHARE == 0
    return "validation" if held_out else "train"


def _photo(source: str, row: dict[str, Any], encoded: bytes) -> Photo:
    image = cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_COLOR)
    if image is None:
        raise SystemExit(f"{source}: {row['file']} is not a readable image")
    boxes = row["boxes"]
    return Photo(
        source=source,
        name=row["file"],
        group=row["group"],
        image=image,
        boxes=np.array([box["xyxy"] for box in boxes], np.float32).reshape(-1, 4),
        classes=np.array(
            [CLASSES.index(b["label"]) if b["label"] in CLASSES else HARMLESS for b in boxes], int
        ),
        ignored=np.array([box.get("ignore", False) for box in boxes], bool),
        complete=np.array([name in row["complete"] for name in CLASSES]),
    )
