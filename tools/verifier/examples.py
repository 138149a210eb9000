"""What the verifier learns from: the detector's own candidates, right and wrong, on mosaics."""

from collections.abc import Iterator

import numpy as np

from edge_agent.domain.geometry import Box, iou_matrix
from edge_agent.domain.tube import WEAPONS
from edge_agent.perception.atlas import Crop
from edge_agent.perception.detector import Detector
from edge_agent.perception.verifier import surroundings
from tools.detector.mosaic import CELL, SIDE, Mosaic, Mosaics, log_uniform
from tools.detector.photos import GUN, KNIFE, PERSON

CLASSES = ("harmless", *WEAPONS)
"""Guns and knives have the same numbers as in the detector."""
SIZE = (64, 64)
SUBJECTS = {
    "person": 0.08,
    "close": 0.38,
    "gun": 0.17,
    "knife": 0.15,
    "pasted": 0.07,
    "harmless": 0.07,
    "any": 0.08,
}
_WEAKEST_CANDIDATE = 0.04
_SHORTEST, _FAINTEST = 18, 16


def _labelled(mosaic: Mosaic, box: Box) -> int | None:
    """None where it is unknown, or only partly a weapon."""
    kinds = np.array(mosaic.classes, int)
    weapons = np.array(mosaic.boxes).reshape(-1, 4)[kinds != PERSON]
    overlaps = iou_matrix(np.array([box]), weapons)[0]
    if overlaps.max(initial=0) >= 0.4:
        return int(kinds[kinds != PERSON][overlaps.argmax()])
    square = Box.around(*box.centre, *[max(box.width, box.height)] * 2)
    near = any(square.shared_area(Box(*weapon)) for weapon in weapons)
    known = mosaic.known[[GUN, KNIFE]][:, *box.scaled(1 / CELL, 1 / CELL).slices].all()
    return 0 if known and not near else None


def _boxes(mosaic: Mosaic, detector: Detector, rng: np.random.Generator) -> Iterator[Box]:
    atlas = detector.plan([Crop(Box(0, 0, SIDE, SIDE), 1)], (SIDE, SIDE))
    found = detector.find(mosaic.image, atlas, _WEAKEST_CANDIDATE)
    yield from (
        one.box for one in found if one.label in WEAPONS and _labelled(mosaic, one.box) == 0
    )
    for sides, kind in zip(mosaic.boxes, mosaic.classes, strict=True):
        box = Box(*sides)
        if kind != PERSON:
            yield Box(*(sides + rng.normal(0, 0.08, 4) * ([box.width, box.height] * 2)))
        elif box.height > 90 and rng.random() < 0.25:  # somewhere that a hand could be
            side = box.height * log_uniform(rng, 0.12, 0.3)
            x, y = box.left + rng.random() * box.width, box.top + rng.uniform(0.2, 0.7) * box.height
            yield Box.around(x, y, side, side)


def _legible(image: np.ndarray, box: Box) -> bool:
    """Teaching it that a smudge is a weapon would only raise false alerts."""
    return max(box.width, box.height) >= _SHORTEST and image[12:-12, 12:-12, 1].std() >= _FAINTEST


def examples(
    mosaics: Mosaics, detector: Detector, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, int]]:
    while True:
        mosaic = mosaics.draw(rng)
        for box in _boxes(mosaic, detector, rng):
            if box.clipped((SIDE, SIDE)).area > 16 and (kind := _labelled(mosaic, box)) is not None:
                image = surroundings(mosaic.image, box, SIZE)
                if kind == 0 or _legible(image, box):
                    yield image, kind
