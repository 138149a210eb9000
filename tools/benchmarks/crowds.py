"""Made-up crowds with exact truth.

People cut from photographs cross, meet, stop and turn in a square with a signpost.
"""

from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from edge_agent.domain.geometry import Box, Size
from edge_agent.media.decoding import VideoFile
from edge_agent.media.encoding import video_writer
from edge_agent.replay import mot
from tools.detector.crowding import KEPT_FOR_TUNING, SOURCE, cut_out_person, draw_sprite, dulled
from tools.detector.photos import read_photos
from tools.paths import DATA

SIZE = (768, 576)
_SECONDS, _WALKERS = 40, 14
_SIGN = (np.s_[120:380, 396:404], np.s_[215:250, 372:428])


def _height(feet: float) -> float:
    return 35 + 0.19 * feet


def _route(rng: np.random.Generator, rate: int) -> np.ndarray:
    """Where the feet are in each frame."""
    left, right = (np.array([x, rng.uniform(200, 480)]) for x in (-30, SIZE[0] + 30))
    turns = rng.uniform((150, 230), (620, 440), (rng.integers(1, 4), 2))
    place, *goals = [left, *turns, right][:: rng.choice([-1, 1])]
    velocity, pace, places = np.zeros(2), rng.uniform(0.6, 0.95), []
    for goal in goals:
        while (distance := np.linalg.norm((goal - place) * (1, 2.5))) > 20:
            velocity += (
                ((goal - place) / distance * pace * _height(place[1]) - velocity) * 2.5 / rate
            )
            places.append(place := place + velocity / rate)
        for _ in range(round(rng.uniform(1, 4) * rate) * (rng.random() < 0.25)):
            places.append(place := place + (velocity := velocity * 0.5) / rate)
    return np.array(places)


def _draw(image: np.ndarray, sprite: np.ndarray, x: float, feet: float) -> Box:
    scale, swing = _height(feet) / len(sprite), np.sin(x / 9)
    width = sprite.shape[1] * scale * (1 + 0.1 * swing)
    box = Box(x - width / 2, feet - _height(feet), x + width / 2, feet)
    light = 1 + 0.2 * np.sin(x / 170 + feet / 60)
    draw_sprite(image, dulled(sprite, 0.6 * light), box, 0.05 * swing)
    return box


def make(folder: Path, seed: int, rate: int, sprites: list[np.ndarray], ground: np.ndarray) -> None:
    rng, walkers, rows = np.random.default_rng(seed), list[tuple[int, np.ndarray]](), []
    while len(walkers) < _WALKERS:
        walkers.append((int(rng.uniform(-5, _SECONDS - 10) * rate), _route(rng, rate)))
        if rng.random() < 0.3:  # a companion
            walkers.append((walkers[-1][0], walkers[-1][1] + (rng.uniform(14, 30), 12)))
    folder.mkdir(parents=True, exist_ok=True)
    with video_writer(folder / "video.mp4", SIZE, rate) as video:
        for frame in range(_SECONDS * rate):
            image = ground.copy()
            here = [
                (*path[frame - at][::-1], n)
                for n, (at, path) in enumerate(walkers)
                if 0 <= frame - at < len(path)
            ]
            for feet, x, number in sorted([*here, (380, 0, -1)]):
                if number < 0:
                    image[_SIGN[0]], image[_SIGN[1]] = 110, 200
                    continue
                box = _draw(image, sprites[(seed * _WALKERS + number) % len(sprites)], x, feet)
                if box.share_inside(Box(0, 0, *SIZE)) > 0.5:
                    rows.append((frame + 1, number + 1, box))
            video.write(image)
    mot.write_rows(folder / "gt.txt", rows)


def write_crowds(out: Path) -> dict[str, tuple[Size, int]]:
    """A folder for each. Gives their names, with the size and the frame rate of each."""
    photos = islice(read_photos(DATA / "detection", "train", SOURCE), KEPT_FOR_TUNING)
    sprites = [cut_out_person(photo) for photo in photos]
    with VideoFile(DATA / "clips/pets2001-clouds/video.mp4") as file:
        frames = [picture.bgr[110:] for _, picture in islice(file, 0, 600, 40)]
    ground = cv2.resize(np.median(frames, 0).astype(np.uint8), SIZE)
    clips = {f"crowd-{seed}": (SIZE, rate) for seed, rate in enumerate((7, 7, 10, 15, 7, 10))}
    for seed, (name, (_, rate)) in enumerate(clips.items()):
        make(out / name, seed, rate, sprites, ground)
    return clips
