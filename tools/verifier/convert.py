"""Convert the verifier to full-int8 TFLite, and check the result against PyTorch."""

from itertools import islice
from pathlib import Path

import numpy as np
import torch
import typer

from edge_agent.inference.model import Model
from edge_agent.perception.detector import Detector
from tools.detector.mosaic import Mosaics
from tools.detector.photos import read_photos
from tools.paths import CHECKPOINTS, DATA, MODELS
from tools.resnet import ResNet18
from tools.tflite import export, run_torch
from tools.verifier.examples import CLASSES, SUBJECTS, examples

_EXAMPLES, _CHECKS = 100, 1000


def main(
    weights: Path = CHECKPOINTS / "verifier.pt",
    out: Path = MODELS / "verifier",
    data: Path = DATA / "detection",
) -> None:
    network = ResNet18(len(CLASSES)).eval()
    network.load_state_dict(torch.load(weights))
    mosaics = Mosaics(list(read_photos(data, "validation")), {}, SUBJECTS)
    detector = Detector(Model(MODELS / "detector", "detector"))
    stream = examples(mosaics, detector, np.random.default_rng(0))
    ranges = [[image] for image, _ in islice(stream, _EXAMPLES)]
    manifest = export(network, ranges, out, "verifier", classes=CLASSES)
    model = Model(out, "verifier")
    right = [
        [outputs[0].argmax() == kind for outputs in (run_torch(network, image), model.run(image))]
        for image, kind in islice(stream, _CHECKS)
    ]
    accuracy = "{:.1%} right in PyTorch, {:.1%} in int8".format(*np.mean(right, 0))
    print(f"{manifest.gmac:.3f} GMAC; {accuracy}")


if __name__ == "__main__":
    typer.run(main)
