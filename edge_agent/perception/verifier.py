"""A second opinion on a possible weapon, from a classifier that sees it and the hand up close."""

import math

import cv2
import numpy as np

from edge_agent.domain.geometry import Box, Size
from edge_agent.inference.model import Model
from edge_agent.media.images import resized
from edge_agent.perception.detector import Detection

CONTEXT = 1.5
"""The side of the square that the classifier sees, over the candidate's longer side."""


def surroundings(image: np.ndarray, box: Box, size: Size) -> np.ndarray:
    side = max(8.0, CONTEXT * max(box.width, box.height))
    square = Box.around(*box.centre, side, side).whole()
    inside = square.clipped((image.shape[1], image.shape[0]))
    left, top, right, bottom = (int(abs(a - b)) for a, b in zip(square, inside, strict=True))
    padded = cv2.copyMakeBorder(
        image[inside.slices], top, bottom, left, right, cv2.BORDER_CONSTANT, value=(114, 114, 114)
    )
    return resized(padded, size)


class Verifier:
    """The model's first class is "harmless"."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.cost = model.manifest.gmac

    def judge(self, image: np.ndarray, weapon: Detection) -> tuple[str, float]:
        """The label and score that the detector and the classifier give together."""
        manifest = self.model.manifest
        logits = self.model.run(surroundings(image, weapon.box, manifest.size))[0].ravel()
        odds = np.exp(logits - logits.max())
        chances = dict(zip(manifest.classes[1:], (odds[1:] / odds.sum()).tolist(), strict=True))
        label = max(chances, key=lambda name: chances[name] * (3 if name == weapon.label else 1))
        return label, math.sqrt(weapon.score * sum(chances.values()))
