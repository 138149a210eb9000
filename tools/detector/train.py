"""Train the detector. Stop it at any time; the same command resumes.

The learning rate stays level until the last `--cooldown` steps, so a run can be lengthened.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
import typer
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from tools.detector.loss import Truth, detection_loss
from tools.detector.mosaic import Mosaic, Mosaics
from tools.detector.network import TinyYolo, load_detector, named_weights
from tools.detector.photos import read_photos
from tools.detector.validation import precisions
from tools.paths import DATASET, RUNS
from tools.tflite import run_torch
from tools.training import Run
from tools.workers import add_up_gradients, run_workers

_BATCH, _BATCHES_A_STEP = 16, 4
"""Small batches stay in a CPU's cache, and several to a step spread the optimiser's cost."""
_MOST_BOXES = 20
_WARM_UP = 100
_SAVE_EVERY, _VALIDATE_EVERY = 100, 1000
_VALIDATION_MOSAICS = 800
_LONGEST_SIDE = 640
"""The photographs are all held in memory."""


def collate(mosaics: list[Mosaic], device: torch.device) -> tuple[Tensor, Truth]:
    boxes = np.zeros((len(mosaics), _MOST_BOXES, 4), np.float32)
    classes = np.full((len(mosaics), _MOST_BOXES), -1)
    for row, mosaic in enumerate(mosaics):
        mosaic.known[mosaic.classes[_MOST_BOXES:]] = 0  # some of the crowd go unlabelled
        if count := min(len(mosaic.classes), _MOST_BOXES):
            boxes[row, :count], classes[row, :count] = mosaic.boxes[:count], mosaic.classes[:count]
    pixels, known = (
        torch.from_numpy(np.stack([getattr(mosaic, name) for mosaic in mosaics])).to(device)
        for name in ("image", "known")
    )
    truth = Truth(torch.from_numpy(boxes).to(device), torch.from_numpy(classes).to(device), known)
    return pixels.permute(0, 3, 1, 2) / 255, truth


def adamw(parameters: list[nn.Parameter]) -> torch.optim.AdamW:
    return torch.optim.AdamW(
        [
            {"params": [p for p in parameters if p.ndim > 1], "weight_decay": 0.05},
            {"params": [p for p in parameters if p.ndim == 1], "weight_decay": 0.0},
        ],
        betas=(0.9, 0.99),
        fused=True,
    )


def _as_matrix(kernel: Tensor) -> Tensor:
    """A view of a channels-last kernel, since Muon takes only matrices."""
    return kernel.detach().permute(0, 2, 3, 1).view(len(kernel), -1)


def _beginning(start: Path | None, width: float) -> TinyYolo:
    """Classes that the starting weights lack begin untrained."""
    if start is None:
        return TinyYolo(width)
    known = load_detector(start).state_dict()
    detector = TinyYolo(len(known["stem.0.0.weight"]) / 32)
    for name, value in detector.state_dict().items():
        value[tuple(map(slice, known[name].shape))] = known[name]
    return detector


class _Halving(nn.Module):
    """`MaxPool2d(2)`, in a form that the compiler vectorises."""

    def forward(self, x: Tensor) -> Tensor:
        blocks = x.permute(0, 2, 3, 1).unflatten(2, (-1, 2)).unflatten(1, (-1, 2))
        return blocks.amax((2, 4)).permute(0, 3, 1, 2)


def speed_up_pooling(detector: TinyYolo) -> None:
    """Compiled as it is, pooling takes a quarter of a step on a CPU."""
    for stage in detector.stages:
        stage.set_submodule("0", _Halving())
    detector.pool.forward = torch.compiler.disable(detector.pool.forward)  # type: ignore[method-assign]


class Learner:
    """A detector, its running average and its optimisers."""

    def __init__(self, detector: TinyYolo, compiled: bool) -> None:
        self._detector = detector
        self.average = AveragedModel(
            detector, multi_avg_fn=get_ema_multi_avg_fn(0.99), use_buffers=True
        )
        self._hidden = {
            p: _as_matrix(p) for p in detector.parameters() if p.ndim == 4 and min(p.shape[:2]) > 8
        }
        muon = torch.optim.Muon(
            self._hidden.values(), weight_decay=0.05, adjust_lr_fn="match_rms_adamw"
        )
        adam = adamw([p for p in detector.parameters() if p not in self._hidden])
        self._optimisers = muon, adam
        self.parts = {"detector": detector, "average": self.average, "muon": muon, "adam": adam}
        speed_up_pooling(detector)
        self._forward = torch.compile(detector, disable=not compiled)
        self._criterion = torch.compile(detection_loss, disable=not compiled)

    def learn(self, batches: Iterator[tuple[Tensor, Truth]], rate: float) -> float:
        """Take a step on these batches and the other workers'. Gives the mean loss of these."""
        self._detector.zero_grad()
        losses = []
        for images, truth in batches:
            with torch.autocast(images.device.type, torch.bfloat16):
                outputs = self._forward(images)
            classification, boxes = self._criterion(outputs, truth)
            ((classification + boxes) / _BATCHES_A_STEP).backward()
            losses.append(classification.item() + boxes.item())
        add_up_gradients(self._detector)
        nn.utils.clip_grad_norm_(self._detector.parameters(), 10, foreach=True)
        for kernel, matrix in self._hidden.items():
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate
            optimiser.step()
        self.average.update_parameters(self._detector)
        return float(np.mean(losses))


def main(
    data: Path = DATASET,
    run: Path = RUNS / "detector",
    start: Path | None = typer.Option(None, help="Weights to begin a new run from."),
    steps: int = 20_000,
    cooldown: int = 12_000,
    rate: float = 2.5e-3,
    width: float = 0.5,
    seed: int = typer.Option(0, help="Give a run that goes on from another a new one."),
    frozen_stem: bool = typer.Option(False, help="A sixth faster, once the stem has settled."),
    workers: int = typer.Option(2, min=1, max=_BATCHES_A_STEP, help="Processes, of a core each."),
    compiled: bool = typer.Option(True, help="Faster steps; needs a C++ compiler."),
) -> None:
    """Train into RUN; RUN/weights.pt always holds the averaged weights so far."""
    torch.set_num_threads(1)
    cv2.setNumThreads(0)
    held_out, rng = Mosaics(list(read_photos(data, "validation"))), np.random.default_rng(0)
    checks = [held_out.draw(rng) for _ in range(_VALIDATION_MOSAICS)]
    del held_out
    mosaics = Mosaics([photo.shrunk(_LONGEST_SIDE) for photo in read_photos(data, "train")])

    def train(worker: int) -> None:
        torch.manual_seed(seed)
        device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        detector = _beginning(start, width).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        if frozen_stem:
            detector.stem.eval().requires_grad_(False)
        learner, losses = Learner(detector, compiled), []
        job = Run(run, learner.parts, device, workers)
        for step in range(job.step + 1, steps + 1):
            seeds = ([seed, step, batch] for batch in range(worker, _BATCHES_A_STEP, workers))
            batches = (
                collate([mosaics.draw(rng) for _ in range(_BATCH)], device)
                for rng in map(np.random.default_rng, seeds)
            )
            share = min(1, step / _WARM_UP, (steps + 1 - step) / cooldown)
            losses.append(learner.learn(batches, rate * share))
            if worker == 0 and (step % _SAVE_EVERY == 0 or step == steps):
                job.save(step, named_weights(learner.average.module))
            if worker == 0 and (step % _VALIDATE_EVERY == 0 or step == steps):
                scores = precisions(partial(run_torch, load_detector(run / "weights.pt")), checks)
                job.record(step, {"loss": float(np.mean(losses)), **scores})
                losses = []

    run_workers(train, workers)


if __name__ == "__main__":
    typer.run(main)
