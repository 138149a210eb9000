"""Convert trained weights to TFLite, and check the result against PyTorch."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
import typer

from edge_agent.domain.geometry import Box
from edge_agent.inference.manifest import Manifest
from edge_agent.inference.model import Model
from edge_agent.perception.detector import Detection
from edge_agent.perception.heads import decode
from tools.detector.mosaic import SIDE, Mosaic, Mosaics
from tools.detector.network import TinyYolo
from tools.detector.photos import CLASSES, Photo, read_photos
from tools.detector.scoring import match
from tools.paths import CHECKPOINTS, DATA, MODELS
from tools.tflite import export, run_torch

_EXAMPLES = 48


def load_detector(weights: Path) -> TinyYolo:
    state = torch.load(weights, "cpu")
    state = {k.removeprefix("detector."): v for k, v in state.items() if k.startswith("detector.")}
    detector = TinyYolo(width=len(state["stem.0.0.weight"]) / 32)
    detector.load_state_dict(state)
    return detector.eval()


def _mean_precision(
    run: Callable[[np.ndarray], list[np.ndarray]], manifest: Manifest, mosaics: Sequence[Mosaic]
) -> float:
    results = []
    for mosaic in mosaics:
        boxes, classes = np.array(mosaic.boxes).reshape(-1, 4), np.array(mosaic.classes, int)
        complete = mosaic.known.mean((1, 2)) > 0.8
        photo = Photo("", "", "", mosaic.image, boxes, classes, classes < 0, complete)
        found = zip(*decode(run(mosaic.image), manifest, SIDE, 0.02), strict=True)
        results.append((photo, [Detection(CLASSES[k], score, Box(*b)) for b, score, k in found]))
    matches = [match(results, kind) for kind in range(len(CLASSES))]
    return float(np.mean([one.average_precision for one in matches if len(one.truths)] or [0]))


def convert(
    weights: Path, out: Path, photos: list[Photo], *, int8: bool = True, checks: int = 400
) -> dict[str, float]:
    """Write a model folder. Mosaics of the photographs set the int8 ranges and measure the loss."""
    detector, rng = load_detector(weights), np.random.default_rng(0)
    source = Mosaics(photos, {})
    examples = [[source.draw(rng).image] for _ in range(_EXAMPLES)]
    manifest = export(
        detector, examples, out, "detector", int8=int8, resizable=True, classes=CLASSES
    )
    model, mosaics = Model(out, "detector"), [source.draw(rng) for _ in range(checks)]
    return {
        "gmac": manifest.gmac,
        "ap50_pytorch": _mean_precision(lambda x: run_torch(detector, x), manifest, mosaics),
        "ap50_tflite": _mean_precision(model.run, manifest, mosaics),
    }


def main(
    weights: Path = CHECKPOINTS / "detector.pt",
    out: Path = MODELS / "detector",
    data: Path = DATA / "detection",
    checks: int = typer.Option(400, help="Validation mosaics to compare the two on."),
) -> None:
    """Convert to full int8."""
    report = convert(weights, out, list(read_photos(data, "validation")), checks=checks)
    print(", ".join(f"{name} {value:.3f}" for name, value in report.items()))


if __name__ == "__main__":
    typer.run(main)
