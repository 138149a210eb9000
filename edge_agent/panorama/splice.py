"""Two neighbouring layers, and the joint between them."""

import cv2
import numpy as np

from edge_agent.domain.time import Micros
from edge_agent.panorama.joint import Joint, Plan
from edge_agent.panorama.layer import Correction, Layer


class Splice:
    def __init__(self, first: Layer, second: Layer, joint: Joint) -> None:
        self._layers, self._joint = (first, second), joint
        self._plan: Plan | None = None
        self.corrections: list[Correction] = []
        """For the first layer and the second."""
        self.box = first.shared_box(second, joint.overlap.region)
        self._both = first.mask[first.part(self.box)] & second.mask[second.part(self.box)]
        self._weights = np.empty(0), np.empty(0)

    def update(self, images: tuple[np.ndarray, np.ndarray], time: Micros) -> None:
        overlap = self._joint.overlap
        first, second = (
            overlap.view(layer.placement, image)
            for layer, image in zip(self._layers, images, strict=True)
        )
        plan = self._joint.plan(first, second, time)
        if plan is self._plan:
            return
        self._plan = plan
        zoom = np.float32([overlap.region.width, overlap.region.height]) / np.float32(overlap.size)
        self.corrections = [
            Correction(overlap.region, shift * zoom, gain)
            for shift, gain in zip(plan.shifts, plan.gains, strict=True)
        ]
        share = cv2.resize(plan.mask, self._both.shape[::-1])
        self._weights = 1 - share, share

    def mixed(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mixture of two images of the box, and the mask of where it applies."""
        return cv2.blendLinear(first, second, *self._weights), self._both
