import cv2
import numpy as np
import pytest

from edge_agent.domain.time import SECOND
from edge_agent.keyframes.settings import KeyframeSettings
from edge_agent.keyframes.storyboard import THUMBNAIL, Added, Storyboard


def textured(seed, width=THUMBNAIL[0]):
    coarse = np.random.default_rng(seed).integers(70, 200, (12, width // 6, 3), np.uint8)
    return cv2.resize(coarse, (width, THUMBNAIL[1]))


class Watch:
    """Plays a scene to a storyboard, twice a second, and keeps the set as a store would."""

    def __init__(self, kept=(), start=0, cameras=1, **settings):
        self.board = Storyboard(KeyframeSettings(**settings), kept)
        self.scene = textured(0, cameras * THUMBNAIL[0])
        self.time = start
        self.stored = {keyframe.time: keyframe for keyframe in kept}
        self.writes = 0

    def show(self, picture, mask=None, alert=False, payload=None):
        mask = np.zeros(picture.shape[:2], np.uint8) if mask is None else mask
        self._apply(self.board.offer(self.time, picture, mask, payload, alert=alert))
        self.time += SECOND // 2

    def idle(self, seconds):
        for _ in range(int(2 * seconds)):
            self.show(self.scene)

    def visit(self, lefts, colour=(20, 20, 20), moving=True, payload=lambda: None):
        """Returns the times of the first and last frame."""
        start = self.time
        for left in lefts:
            picture, mask = self.scene.copy(), np.zeros(self.scene.shape[:2], np.uint8)
            picture[20:44, left : left + 7] = colour
            mask[20:44, left : left + 7] = 255 * moving
            self.show(picture, mask, payload=payload())
        return start, self.time - 1

    def walk(self, **options):
        return self.visit(range(0, 88, 11), **options)

    def cut(self, seed):
        self.scene = textured(seed)

    def times(self):
        self._apply(self.board.flush())
        return sorted(self.stored)

    def count(self, span):
        return sum(span[0] <= time <= span[1] for time in self.times())

    def _apply(self, changes):
        for change in changes:
            self.writes += 1
            if isinstance(change, Added):
                assert change.keyframe.time not in self.stored
                self.stored[change.keyframe.time] = change.keyframe
            else:
                del self.stored[change.time]


@pytest.fixture
def watch():
    return Watch
