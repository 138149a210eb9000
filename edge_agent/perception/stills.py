"""Finding people and weapons in a single picture, where no motion says where to look."""

import numpy as np

from edge_agent.domain.geometry import Box, size_of
from edge_agent.domain.tube import PERSON, WEAPONS
from edge_agent.perception.atlas import Atlas, Crop
from edge_agent.perception.detector import Detection, Detector, distinct
from edge_agent.perception.networks import Networks
from edge_agent.perception.weapons import CANDIDATE_SCORE, SHORTEST_CHECKED, stature

_LONG_SIDES = (128, 192, 288, 448, 704)
_MOST_ENLARGED = 1.8
_BEST_SIZES = (28, 220)
"""Input pixels. A view's opinion of something outside this range counts for little."""
_AGREEMENT = 0.5
_MOST_CLOSE_LOOKS = 32
_MOST_WEAPONS = 16


def find_in_still(networks: Networks, image: np.ndarray, least: float) -> list[Detection]:
    """Look at the whole picture at several scales, and then closely at each person."""
    size = size_of(image)
    scales = [side / max(size) for side in _LONG_SIDES]
    scales = [scale for scale in scales if scale <= _MOST_ENLARGED] or scales[:1]
    people, finder = networks.people, networks.weapons
    floor = min(least, CANDIDATE_SCORE) / 2
    views = _views(people, image, scales, floor)
    found = [d for d in _agreed(views) if d.label not in WEAPONS]
    if finder.detector is not people:
        views = _views(finder.detector, image, scales, floor)
    weapons = [d for d in _agreed(views) if d.label in WEAPONS]
    near = [d.box for d in found if d.label == PERSON and d.score >= 0.3]
    for person in [box for box in near if stature(box) >= SHORTEST_CHECKED][:_MOST_CLOSE_LOOKS]:
        weapons += finder.candidates(image, finder.plan(person, size))
    found += [finder.verified(image, weapon) for weapon in distinct(weapons)[:_MOST_WEAPONS]]
    return sorted((d for d in found if d.score >= least), key=lambda d: -d.score)


def _views(
    detector: Detector, image: np.ndarray, scales: list[float], least: float
) -> list[tuple[float, list[Detection]]]:
    size = size_of(image)
    atlases: dict[float, Atlas] = {}
    for scale in scales:
        atlas = detector.plan([Crop(Box(0, 0, *size), scale)], size)
        atlases[atlas.tiles[0].place.width / size[0]] = atlas
    return [(scale, detector.find(image, atlas, least)[:100]) for scale, atlas in atlases.items()]


def _agreed(views: list[tuple[float, list[Detection]]]) -> list[Detection]:
    """Average each object's box and score over the views that show it at a good size."""
    groups: list[dict[float, Detection]] = []
    sightings = [(scale, detection) for scale, found in views for detection in found]
    for scale, one in sorted(sightings, key=lambda sighting: -sighting[1].score):
        for group in groups:
            best = next(iter(group.values()))
            if best.label == one.label and best.box.iou(one.box) > _AGREEMENT:
                group.setdefault(scale, one)
                break
        else:
            groups.append({scale: one})
    merged = []
    for group in groups:
        best = next(iter(group.values()))
        low, high = _BEST_SIZES
        weights = {s: 1 if low <= stature(best.box) * s <= high else 0.15 for s, _ in views}
        votes = np.array([weights[scale] * one.score**2 for scale, one in group.items()])
        box = np.average([one.box for one in group.values()], 0, votes)
        score = (votes.sum() / sum(weights.values())) ** 0.5
        merged.append(Detection(best.label, float(score), Box(*box.tolist())))
    return distinct(merged)
