"""Labelled frames from a folder that holds a folder of clips or images for each activity."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge_agent.domain.errors import InputError
from edge_agent.domain.geometry import Size
from edge_agent.domain.time import SECOND
from edge_agent.perception.activity import network_input
from tools.pictures import IMAGES, VIDEOS, files_under, frames

_PERIOD = SECOND // 5


@dataclass(frozen=True)
class Examples:
    classes: tuple[str, ...]
    images: np.ndarray
    """N x height x width x BGR, as the device feeds them."""
    labels: np.ndarray


def read_examples(folder: Path, size: Size, classes: tuple[str, ...] | None = None) -> Examples:
    """Five frames from each second of a clip. Given `classes`, the folder may hold only some."""
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder")
    names = sorted(path.name for path in folder.iterdir() if path.is_dir() and path.name[0] != ".")
    least = 1 if classes else 2
    if len(names) < least:
        present = f"only {names[0]}" if names else "none"
        raise InputError(
            f"{folder}: needs a folder for each of two or more activities; found {present}"
        )
    classes = classes or tuple(names)
    images: list[np.ndarray] = []
    labels = []
    for name in names:
        if name not in classes:
            raise InputError(f"{folder / name}: not one of the trained activities")
        found = [
            network_input(picture, size)
            for path in files_under(folder / name, IMAGES + VIDEOS)
            for picture in frames(path, _PERIOD)
        ]
        if not found:
            raise InputError(f"{folder / name}: no clips or images")
        images += found
        labels += [classes.index(name)] * len(found)
    return Examples(classes, np.array(images), np.array(labels))
