"""A detector's figures on held-out photographs, through the code that `detect` runs."""

from collections.abc import Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import NamedTuple, cast

import numpy as np

from edge_agent.domain.errors import InputError
from edge_agent.inference.model import Model
from edge_agent.perception.detector import Detector
from edge_agent.perception.networks import Networks
from edge_agent.perception.stills import find_in_still
from edge_agent.perception.weapons import WeaponFinder
from tools.detector.photos import CLASSES, GUN, KNIFE, PERSON, Photo
from tools.detector.scoring import Result, match

THRESHOLD = 0.5
_WORSE = 0.03


class Figures(NamedTuple):
    boxes: int
    ap50: float
    found: int
    false: int


def detect(model: Model, photos: Sequence[Photo]) -> list[Result]:
    """Without the verifier, which fine-tuning does not change."""
    detector = Detector(model)
    networks = SimpleNamespace(people=detector, weapons=WeaponFinder(detector, None))
    return [(p, find_in_still(cast(Networks, networks), p.image, 0.05)) for p in photos]


def figures(results: Sequence[Result]) -> dict[str, Figures]:
    matches = {label: match(results, kind) for kind, label in enumerate(CLASSES)}
    return {
        label: Figures(len(m.truths), m.average_precision, m.found(THRESHOLD), m.false(THRESHOLD))
        for label, m in matches.items()
    }


def refuse_swapped_classes(results: Sequence[Result]) -> None:
    """Class names in the wrong order would teach the detector that people are weapons."""
    for source in sorted({photo.source for photo, _ in results}):
        for kind in (GUN, KNIFE):
            as_people = [
                (
                    replace(
                        photo,
                        classes=np.where(photo.classes == kind, PERSON, -1),
                        complete=np.ones(len(CLASSES), bool),
                    ),
                    found,
                )
                for photo, found in results
                if photo.source == source
            ]
            people = match(as_people, PERSON, 0.6)
            if (count := people.found(THRESHOLD)) >= max(4, len(people.truths) / 3):
                raise InputError(
                    f"{source}: {count} of {len(people.truths)} held-out boxes labelled "
                    f"{CLASSES[kind]} are whole people; check the order of the class names"
                )


def table(before: dict[str, Figures], after: dict[str, Figures]) -> str:
    lines = [f"{'':8}{'boxes':>6}{'AP50':>17}{f'found at {THRESHOLD}':>15}{'false':>13}"]
    notes = []
    for label, old in before.items():
        new = after[label]
        precision = f"{old.ap50:.3f} -> {new.ap50:.3f}" if old.boxes else "-"
        found, false = f"{old.found} -> {new.found}", f"{old.false} -> {new.false}"
        lines.append(f"{label:8}{old.boxes:6}{precision:>17}{found:>15}{false:>13}")
        if not old.boxes:
            notes.append(f"No held-out picture has a {label}: test that one is still found.")
        elif new.ap50 < old.ap50 - _WORSE:
            notes.append(f"Warning: the class {label} got worse.")
    return "\n".join(lines + notes)
