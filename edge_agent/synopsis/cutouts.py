"""Streaming one strand's pixels from the store. Only the samples that are shown are decoded."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from edge_agent.domain.geometry import size_of
from edge_agent.domain.time import SECOND, Micros
from edge_agent.domain.tube import DamagedTube, Sample, TubeSource
from edge_agent.media.images import decode_image
from edge_agent.synopsis.enhancement import Enhancement
from edge_agent.synopsis.matte import Matte
from edge_agent.synopsis.stage import Stage
from edge_agent.synopsis.strand import Strand

_WORTH_SEEKING = 10 * SECOND
_MOST_BAD_SAMPLES = 4
"""The last good cut-out stands in for this many unreadable ones in a row."""


class Cutout(NamedTuple):
    image: np.ndarray
    alpha: np.ndarray
    """From 0 to 1."""
    left: float
    top: float
    """Where it lies relative to the centre of the smooth box, which it follows between samples."""


class Cutouts:
    """Reading raises DamagedTube once the strand cannot go on."""

    def __init__(
        self, strand: Strand, stage: Stage, source: TubeSource, enhancement: Enhancement | None
    ) -> None:
        self._course = strand.member.course
        self._stage = stage
        self._source = source
        self._enhancement = enhancement if strand.tube.rules else None
        self._wanted: list[int] = self._course.nearest(strand.times).tolist()
        self._matte = Matte(whole_patch=bool(strand.tube.rules - {"intrusion", "loitering"}))
        self._samples: Iterator[Sample] = iter(())
        self._sample: Sample | None = None
        self._index = -1
        self._cutout: Cutout | None = None
        self._bad = 0
        self.enhanced = False

    def at(self, frame: int) -> Cutout:
        """Frames count from the strand's start, and must not go back."""
        index = max(self._wanted[frame], self._index)
        while index != self._index or self._cutout is None:
            sample = self._read(int(self._course.times[index]))
            self._index = index
            try:
                self._cutout, self._bad = self._cut(sample), 0
            except ValueError as error:
                self._bad += 1
                index += self._cutout is None
                if self._bad > _MOST_BAD_SAMPLES or index > self._wanted[-1]:
                    raise DamagedTube(f"tube {self._course.tube.id}: {error}") from error
        return self._cutout

    def _read(self, time: Micros) -> Sample:
        if self._sample is None or time - self._sample.time > _WORTH_SEEKING:
            end = int(self._course.times[self._wanted[-1]])
            self._samples, self._sample = self._source.samples(self._course.tube, time, end), None
        while self._sample is None or self._sample.time < time:
            self._sample = next(self._samples, None)
            if self._sample is None:
                raise DamagedTube(f"tube {self._course.tube.id}: samples are missing")
        return self._sample

    def _cut(self, sample: Sample) -> Cutout:
        patch = sample.patch
        if min(patch.width, patch.height) < 1:
            raise ValueError("an empty cut-out")
        image = self._sharpened(decode_image(sample.image), sample)
        mask = decode_image(sample.mask, cv2.IMREAD_GRAYSCALE)
        box = sample.box.moved(-patch.left, -patch.top)
        box = box.scaled(mask.shape[1] / patch.width, mask.shape[0] / patch.height)
        alpha = self._matte.alpha(mask, box, size_of(image))
        image, alpha, left, top = self._stage.project(sample, image, alpha)
        x0, y0, x1, y1 = self._course.boxes[self._index].tolist()
        return Cutout(image, alpha * np.float32(1 / 255), left - (x0 + x1) / 2, top - (y0 + y1) / 2)

    def _sharpened(self, image: np.ndarray, sample: Sample) -> np.ndarray:
        """Enlarged by the network if it would otherwise be stretched, and the cap allows."""
        if not self._enhancement or self._stage.outline(sample).height < 1.25 * len(image):
            return image
        remaining = len({index for index in self._wanted if index >= self._index})
        large = self._enhancement.cutout(image, 1 if self.enhanced else remaining)
        self.enhanced |= large is not None
        return image if large is None else large
