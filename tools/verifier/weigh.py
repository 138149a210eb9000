"""Weigh the detector's opinion against the verifier's, and set where a score of 0.5 lies.

Run it after either network changes. It uses validation photographs only.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from edge_agent.domain.geometry import iou_matrix
from edge_agent.domain.tube import WEAPONS
from edge_agent.inference.manifest import MANIFEST_FILE
from edge_agent.inference.model import Model
from edge_agent.perception.detector import Detection
from edge_agent.perception.networks import Networks
from edge_agent.perception.settings import DetectorSettings
from edge_agent.perception.stills import find_in_still
from edge_agent.perception.verifier import Verifier
from edge_agent.perception.weapons import CANDIDATE_SCORE
from tools.detector.photos import CLASSES, Photo, read_photos
from tools.paths import DATA, MODELS

_LEAST_IOU = 0.3


def _is_right(photo: Photo, found: Detection) -> bool | None:
    """None where it cannot be known."""
    kind = CLASSES.index(found.label)
    overlaps = iou_matrix(np.array([found.box]), photo.boxes[photo.classes == kind])
    return (
        True if overlaps.max(initial=0) >= _LEAST_IOU else False if photo.complete[kind] else None
    )


def logistic_regression(inputs: np.ndarray, right: np.ndarray) -> np.ndarray:
    weights = np.zeros(inputs.shape[1])
    for _ in range(25):
        chances = 1 / (1 + np.exp(-inputs @ weights))
        curvature = (inputs.T * chances * (1 - chances)) @ inputs + np.eye(len(weights))
        weights += np.linalg.solve(curvature, inputs.T @ (right - chances) - weights)
    return weights


def main(
    data: list[Path] = typer.Option([DATA / "detection"], help="Folders of data sets."),
    precision: float = typer.Option(0.97, help="Of the boxes that will score 0.5 or more."),
) -> None:
    networks = Networks(DetectorSettings(verify=False))
    verifier, rows = Verifier(Model(MODELS / "verifier", "verifier")), []
    for photo in (photo for folder in data for photo in read_photos(folder, "validation")):
        for found in find_in_still(networks, photo.image, CANDIDATE_SCORE):
            if found.label in WEAPONS:
                label, opinions = verifier.opinions(photo.image, found)
                if (right := _is_right(photo, replace(found, label=label))) is not None:
                    rows.append([*opinions, right])
    inputs, truth = np.array(rows)[:, :-1], np.array(rows)[:, -1]
    weights = logistic_regression(inputs, truth)
    for name, scores in (
        ("detector", inputs[:, 0]),
        ("verifier", inputs[:, 1]),
        ("both", inputs @ weights),
    ):
        order = np.argsort(-scores)
        hits = np.cumsum(truth[order])
        last = np.flatnonzero(hits >= precision * np.arange(1, len(hits) + 1)).max(initial=0)
        print(f"{name}: {hits[last]:.0f} of {hits[-1]:.0f} right candidates kept, of {len(hits)}")
    weights[-1] -= scores[order[last]]
    details = {"weights": weights.round(3).tolist()}
    manifest = verifier.model.manifest.model_copy(update={"details": details})
    (MODELS / "verifier" / MANIFEST_FILE).write_text(manifest.model_dump_json(indent=2) + "\n")
    print(details)


if __name__ == "__main__":
    typer.run(main)
