"""Labelled frames from a folder that holds a folder of clips or images for each activity."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge_agent.domain.errors import InputError
from edge_agent.domain.geometry import Size
from edge_agent.domain.time import SECOND
from edge_agent.keyframes.footage import numbered, sampled
from edge_agent.media.decoding import VideoFile
from edge_agent.media.images import read_image
from edge_agent.media.pictures import ArrayPicture
from edge_agent.perception.activity import network_input

_IMAGES = (".jpg", ".jpeg", ".png", ".webp", ".bmp")
_VIDEOS = (".mp4", ".mov", ".mkv", ".avi", ".webm", ".mpg", ".mpeg", ".m4v", ".ts")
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
        found = f"only {names[0]}" if names else "none"
        raise InputError(
            f"{folder}: needs a folder for each of two or more activities; found {found}"
        )
    classes = classes or tuple(names)
    images, labels = [], []
    for name in names:
        if name not in classes:
            raise InputError(f"{folder / name}: not one of the trained activities")
        frames = [
            frame for path in sorted((folder / name).rglob("*")) for frame in _read(path, size)
        ]
        if not frames:
            raise InputError(f"{folder / name}: no clips or images")
        images += frames
        labels += [classes.index(name)] * len(frames)
    return Examples(classes, np.array(images), np.array(labels))


def _read(path: Path, size: Size) -> list[np.ndarray]:
    suffix = "" if path.name.startswith(".") else path.suffix.lower()
    if suffix in _IMAGES:
        return [network_input(ArrayPicture(read_image(path)), size)]
    if suffix in _VIDEOS:
        with VideoFile(path) as video:
            return [network_input(one.picture, size) for one in sampled(numbered(video), _PERIOD)]
    return []
