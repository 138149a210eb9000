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
    """The model's first class is "harmless". Its manifest says how to weigh the two opinions."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.cost = model.manifest.gmac

    def opinions(self, image: np.ndarray, weapon: Detection) -> tuple[str, np.ndarray]:
        """The likelier label; and the detector's log odds, the classifier's, and a 1."""
        manifest = self.model.manifest
        harmless, *logits = self.model.run(surroundings(image, weapon.box, manifest.size))[0].flat
        odds = dict(zip(manifest.classes[1:], logits, strict=True))
        label = max(odds, key=lambda name: odds[name] + (name == weapon.label))
        score = min(max(weapon.score, 0.001), 0.999)
        return label, np.array([math.log(score / (1 - score)), odds[label] - harmless, 1])

    def judge(self, image: np.ndarray, weapon: Detection) -> tuple[str, float]:
        """The label and score that the detector and the classifier give together."""
        label, opinions = self.opinions(image, weapon)
        weights = np.array(self.model.manifest.details["weights"], float)
        return label, (1 + math.tanh(opinions @ weights / 2)) / 2
