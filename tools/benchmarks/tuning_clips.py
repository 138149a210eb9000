"""Clips with known tracks, for tuning the tracker without touching the test clips."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import typer

from edge_agent.domain.geometry import Size
from edge_agent.media.decoding import VideoFile
from edge_agent.media.encoding import video_writer
from edge_agent.media.images import resized
from edge_agent.replay import mot
from tools.benchmarks import crowds
from tools.benchmarks.identity import parse_tracks
from tools.command import run
from tools.dataset.clones import Clone
from tools.dataset.records import decoded
from tools.paths import RUNS

_MOT_CHALLENGE = ("st235/HSE.DeepLearning", "81a620fcd5c8")
_STREETS = {"TUD-Stadtmitte": ((640, 480), 25), "MOT16-09": ((960, 540), 30)}
"""Its sequences from fixed cameras that are not test clips: the size to give each, and its rate."""
_VIEW = 0.625
"""Of a clip's width, that each of two cameras sees."""
_TINT = np.diag([0.85, 0.92, 1.05])


def write_street(folder: Path, clone: Clone, size: Size, rate: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    sequence = f"data/sequences/{folder.name}"
    with video_writer(folder / "video.mp4", size, rate) as video:
        for path in clone.files(rf"{sequence}/img1/.*\.jpg"):
            video.write(resized(image := decoded(clone.read(path)), size))
    rows, scale = parse_tracks(clone.read(f"{sequence}/gt/gt.txt").decode()), size[1] / len(image)
    mot.write_rows(folder / "gt.txt", ((int(r[0]), int(r[1]), r[2:] * scale) for r in rows))


def write_split(folder: Path, whole: Path, size: Size, rate: int) -> None:
    """As two cameras would see it. The right one has another perspective and other colours."""
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(whole / "gt.txt", folder)
    view = round(size[0] * _VIEW / 2) * 2, size[1]
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32) * view
    seen = corners + np.outer((1, 1, 1, 1), (size[0] - view[0], 0))
    seen[[0, 3], 1] += np.array([0.03, -0.03]) * size[1]
    warp = cv2.getPerspectiveTransform(seen.astype(np.float32), corners.astype(np.float32))
    with (
        VideoFile(whole / "video.mp4") as file,
        video_writer(folder / "left.mp4", view, rate) as left,
        video_writer(folder / "right.mp4", view, rate) as right,
    ):
        for _, picture in file:
            left.write(picture.bgr[:, : view[0]].copy())
            right.write(cv2.transform(cv2.warpPerspective(picture.bgr, warp, view), _TINT))


def main(
    out: Path = RUNS / "tuning-clips",
    clones: Path = typer.Option(RUNS / "clones", help="Holds OWNER/NAME for each repository."),
) -> None:
    """Write clips that `tools.benchmarks.clips --folder OUT` scores, each also as a pair."""
    for name, (size, rate) in _STREETS.items():
        write_street(out / name, Clone(clones, *_MOT_CHALLENGE), size, rate)
    for name, (size, rate) in (_STREETS | crowds.write_crowds(out)).items():
        write_split(out / f"{name}-split", out / name, size, rate)


if __name__ == "__main__":
    run(main)
