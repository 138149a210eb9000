"""Measure the shipped detector through the code that `detect` and `replay` run."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import typer
from rich.progress import track

from edge_agent.domain.tube import WEAPONS
from edge_agent.perception.networks import Networks
from edge_agent.perception.settings import DetectorSettings
from edge_agent.perception.stills import find_in_still
from tools.detector.footage import alert_delays, false_alerts
from tools.detector.photos import CLASSES, GUN, KNIFE, PERSON, Split, read_photos
from tools.detector.scoring import Result, match
from tools.paths import DATA

THRESHOLD = 0.5
_WEAPON_IOU = 0.3
_FIXED_SCENES = {"rf-staged-guns": GUN, "granada-knives": KNIFE}
_WEB = {GUN: ("granada-pistols", "openimages-guns"), KNIFE: ("web-knives",)}
_SIZES = {PERSON: (0, 40, 60, 120, 9999), GUN: (0, 16, 24, 32, 48, 96, 9999)}


def _only(results: list[Result], *sources: str) -> list[Result]:
    return [result for result in results if result[0].source in sources]


def print_sources(results: list[Result]) -> None:
    print(f"{'source':<20}{'class':<8}{'boxes':>6}{'AP50':>7}{'found':>7}{'false':>7}")
    for source in sorted({photo.source for photo, _ in results}):
        for kind, label in enumerate(CLASSES):
            own = _only(results, source)
            loose = match(own, kind, 0.5 if kind == PERSON else _WEAPON_IOU)
            if (boxes := len(loose.truths)) or loose.false(THRESHOLD):
                precision = match(own, kind).average_precision
                counts = (
                    f"{loose.found(THRESHOLD) / max(1, boxes):>7.0%}{loose.false(THRESHOLD):>7}"
                )
                print(f"{source:<20}{label:<8}{boxes:>6}{precision:>7.3f}{counts}")
    for kind, sources in _WEB.items():
        precision = match(_only(results, *sources), kind).average_precision
        print(f"Web photographs, {CLASSES[kind]}: AP50 {precision:.3f}")


def print_weapons(results: list[Result]) -> None:
    fixed = [match(_only(results, name), kind, _WEAPON_IOU) for name, kind in _FIXED_SCENES.items()]
    everywhere = [match(results, kind, _WEAPON_IOU) for kind in (GUN, KNIFE)]
    for threshold in (0.3, 0.4, THRESHOLD, 0.6, 0.7):
        found, boxes = sum(m.found(threshold) for m in fixed), sum(len(m.truths) for m in fixed)
        false = sum(m.false(threshold) for m in everywhere)
        print(
            f"Fixed scenes at {threshold}: {found / max(1, boxes):.1%} of {boxes} found, with"
            f" {false} false boxes in all sources: {found / max(1, found + false):.1%} precision"
        )
    if phones := _only(results, "rf-phone-wallet"):
        wrong = [any(d.label in WEAPONS and d.score >= THRESHOLD for d in ds) for _, ds in phones]
        print(f"Frames of rf-phone-wallet with a weapon found: {np.mean(wrong):.1%}")


def print_sizes(results: list[Result]) -> None:
    held = _only(results, *_FIXED_SCENES, "usrt-cctv")
    for kind, label in enumerate(CLASSES):
        truths = (match(results, kind) if kind == PERSON else match(held, kind, _WEAPON_IOU)).truths
        cells = [
            f"{low}+ px {np.mean(inside >= THRESHOLD):.0%} of {len(inside)}"
            for low, high in pairwise(_SIZES[min(kind, GUN)])
            if len(inside := truths[(low <= truths[:, 0]) & (truths[:, 0] < high), 1])
        ]
        print(f"Found by size, {label}: {'; '.join(cells)}")


def print_footage(results: list[Result], data: Path) -> None:
    for source, kind in _FIXED_SCENES.items():
        delays = list(alert_delays([photo for photo, _ in _only(results, source)], CLASSES[kind]))
        fired = [delay for delay in delays if delay is not None]
        print(
            f"{source} as {len(delays)} clips: the first alerts at {delays[0]} s;"
            f" {sum(delay <= 3 for delay in fired)} alert within 3 s, {len(fired)} within 10 s"
        )
    wrong, seen, checked = false_alerts([data / "clips", data / "activity"])
    print(f"False alerts: {len(wrong)} in {seen:.1f} person-minutes, {checked:.1f} of them checked")
    print(*wrong, sep="\n")


def main(
    data: Path = DATA,
    validation: bool = typer.Option(False, help="Use held-out training groups, for tuning."),
    model: Path | None = typer.Option(None, help="A model folder, instead of the shipped one."),
    verify: bool = True,
    footage: bool = True,
) -> None:
    split: Split = "validation" if validation else "test"
    networks = Networks(DetectorSettings(model=model, verify=verify))
    photos = list(read_photos(data / "detection", split))
    results: list[Result] = [
        (photo, find_in_still(networks, photo.image, 0.01)) for photo in track(photos, "Detecting")
    ]
    print_sources(results)
    print_weapons(results)
    print_sizes(results)
    if footage and not validation:
        print_footage(results, data)


if __name__ == "__main__":
    typer.run(main)
