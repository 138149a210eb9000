"""Average precision, and recall at a threshold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from edge_agent.domain.geometry import iou_matrix
from edge_agent.perception.detector import Detection
from tools.detector.photos import CLASSES, Photo

Result = tuple[Photo, Sequence[Detection]]


@dataclass(frozen=True, slots=True)
class Matches:
    """One class's detections, best first. Those on ignored boxes are left out."""

    scores: np.ndarray
    right: np.ndarray
    truths: np.ndarray
    """For each true box: its longer side, and the score that it was found with, or 0."""

    @property
    def average_precision(self) -> float:
        """The area under the precision envelope."""
        precision = np.cumsum(self.right) / np.arange(1, len(self.right) + 1)
        envelope = np.maximum.accumulate(precision[::-1])[::-1]
        return float(envelope[self.right].sum() / max(1, len(self.truths)))

    def found(self, threshold: float) -> int:
        return int((self.truths[:, 1] >= threshold).sum())

    def false(self, threshold: float) -> int:
        return int((~self.right & (self.scores >= threshold)).sum())


def match(results: Iterable[Result], kind: int, least_iou: float = 0.5) -> Matches:
    """Photographs in which the class is not fully boxed are passed over."""
    rows, truths = [], [np.empty((0, 2))]
    for photo, detections in results:
        if not photo.complete[kind]:
            continue
        boxes, ignored = photo.boxes[photo.classes == kind], photo.ignored[photo.classes == kind]
        found = sorted((d for d in detections if d.label == CLASSES[kind]), key=lambda d: -d.score)
        overlaps = iou_matrix(np.array([d.box for d in found]).reshape(-1, 4), boxes)
        taken = np.zeros(len(boxes))
        for detection, overlap in zip(found, overlaps, strict=True):
            free = overlap * (taken == 0) * ~ignored
            if right := free.max(initial=0) >= least_iou:
                taken[free.argmax()] = detection.score
            if right or overlap[ignored].max(initial=0) < least_iou:
                rows.append((detection.score, right))
        truths.append(np.column_stack([(boxes[:, 2:] - boxes[:, :2]).max(1), taken])[~ignored])
    table = np.array(sorted(rows, key=lambda row: -row[0])).reshape(-1, 2)
    return Matches(table[:, 0], table[:, 1] > 0, np.concatenate(truths))
