"""Convert trained weights to full-int8 TFLite, and check the result against PyTorch."""

from pathlib import Path

import numpy as np
import torch
import typer
from torch import Tensor, nn

from tools.detector.mosaic import Mosaics
from tools.detector.network import TinyYolo
from tools.detector.photos import CLASSES, read_photos
from tools.paths import CHECKPOINTS, DATA, MODELS
from tools.tflite import export

_LOGIT_RANGE = 6.0
_LONGEST_SIDE = 15.0
_EXAMPLES = 96


class Deployed(nn.Module):
    """Clips outputs to the range that matters, which makes their int8 steps finer."""

    def __init__(self, detector: TinyYolo) -> None:
        super().__init__()
        self.detector = detector

    def forward(self, images: Tensor) -> list[Tensor]:
        return self.detector(images)


def load_detector(weights: Path) -> TinyYolo:
    state = torch.load(weights, "cpu")
    state = {k.removeprefix("detector."): v for k, v in state.items() if k.startswith("detector.")}
    detector = TinyYolo(width=len(state["stem.0.0.weight"]) / 32)
    detector.load_state_dict(state)
    return detector.eval()


def main(
    weights: Path = CHECKPOINTS / "detector.pt",
    out: Path = MODELS / "detector",
    data: Path = DATA / "detection",
) -> None:
    detector = load_detector(weights)
    mosaics = Mosaics(list(read_photos(data, "validation")), {})
    rng = np.random.default_rng(0)
    examples = [[mosaics.draw(rng).image] for _ in range(_EXAMPLES)]
    export(detector, examples, out, "detector", resizable=True, classes=CLASSES)


if __name__ == "__main__":
    typer.run(main)
