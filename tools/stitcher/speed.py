"""CPU time for a whole panorama from two 720p frames, beside OpenCV's Stitcher."""

import statistics
import time
from collections.abc import Callable
from functools import partial

import cv2

from edge_agent.domain.time import SECOND
from edge_agent.inference.model import Model
from edge_agent.panorama.calibrate import calibrate
from edge_agent.panorama.stitcher import Stitcher
from tools.paths import DATA
from tools.stitcher.baselines import opencv_stitcher
from tools.stitcher.real import opening

_SIZE = (1280, 720)
_FRAMES, _RATE = 30, 10
_OPENCV_EVERY = 10


def timings(scene: str, model: Model) -> dict[str, float]:
    """Mean milliseconds, on a pair of videos enlarged to 720p and played at 10 frames a second."""
    videos = (DATA / "pairs" / scene / f"{side}.mp4" for side in ("left", "right"))
    views = [[cv2.resize(image, _SIZE) for image in opening(path, _FRAMES, 1)] for path in videos]
    started = time.process_time()
    calibration = calibrate([frames[::_RATE] for frames in views])
    calibrating = 1000 * (time.process_time() - started)
    first, *pairs = (list(images) for images in zip(*views, strict=True))
    stitcher, opencv = Stitcher(calibration, model), opencv_stitcher(first)
    if opencv is None:
        raise SystemExit(f"{scene}: cv2.Stitcher cannot join these views")
    opening_frame = _milliseconds(partial(stitcher.compose, first, 0))
    ours, theirs = [], []
    for index, images in enumerate(pairs):
        ours.append(_milliseconds(partial(stitcher.compose, images, (index + 1) * SECOND // _RATE)))
        if index % _OPENCV_EVERY == 0:
            theirs.append(_milliseconds(partial(opencv.composePanorama, images)))
    return {
        "calibration": calibrating,
        "first panorama": opening_frame,
        "ours": statistics.mean(ours),
        "ours, slowest": max(ours),
        "cv2.Stitcher": statistics.median(theirs),
        "times faster": statistics.median(theirs) / statistics.mean(ours),
        "GMAC/s": stitcher.gmac * _RATE / len(views[0]),
    }


def _milliseconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return 1000 * (time.process_time() - started)
