"""Train the detector. Stop it at any time; the same command resumes.

The learning rate stays level until the last `--cooldown` steps, so a run can be lengthened.
"""

import time
from pathlib import Path

import cv2
import numpy as np
import torch
import typer
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from tools.detector import teacher
from tools.detector.loss import Truth, detection_loss
from tools.detector.mosaic import Mosaic, Mosaics
from tools.detector.network import TinyYolo
from tools.detector.photos import training_photos
from tools.paths import DATA, RUNS

_BATCH = 16
_MOST_BOXES = 16
_WARM_UP = 300
_SAVE_EVERY = 200


class Student(nn.Module):
    """The detector, with the heads that imitate the teacher during training only."""

    def __init__(self, width: float) -> None:
        super().__init__()
        self.detector = TinyYolo(width)
        self.imitators = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(self.detector.channels * n, 96 * n, 1),
                nn.ReLU(),
                nn.Conv2d(96 * n, teacher.DIMENSIONS, 1),
            )
            for n in (1, 2)
        )

    def forward(self, images: Tensor, features: Tensor) -> tuple[list[Tensor], Tensor]:
        pyramid = self.detector.pyramid(images.permute(0, 3, 1, 2) / 255)
        fine = features.permute(0, 3, 1, 2).float()
        gap = fine.new_zeros(())
        for imitator, level, target in zip(
            self.imitators, pyramid, (fine, functional.avg_pool2d(fine, 2)), strict=False
        ):
            guess = functional.normalize(imitator(level).float(), dim=1)
            gap = gap + (target.norm(dim=1) - (guess * target).sum(1)).mean()
        return self.detector.predict(pyramid), gap


def collate(mosaics: list[Mosaic], device: torch.device) -> tuple[Tensor, Tensor, Truth]:
    boxes = np.zeros((len(mosaics), _MOST_BOXES, 4), np.float32)
    classes = np.full((len(mosaics), _MOST_BOXES), -1)
    for row, mosaic in enumerate(mosaics):
        count = len(mosaic.classes)
        if count > _MOST_BOXES:
            mosaic.known[0] = 0  # some of the crowd go unlabelled
        if kept := np.argsort(mosaic.classes, kind="stable")[::-1][:_MOST_BOXES].tolist():
            boxes[row, : len(kept)] = np.array(mosaic.boxes)[kept]
            classes[row, : len(kept)] = np.array(mosaic.classes)[kept]
    images, features, known = (
        torch.from_numpy(np.stack([getattr(mosaic, name) for mosaic in mosaics])).to(device)
        for name in ("image", "features", "known")
    )
    truth = Truth(torch.from_numpy(boxes).to(device), torch.from_numpy(classes).to(device), known)
    return images, features, truth


def adamw(network: nn.Module) -> torch.optim.AdamW:
    return torch.optim.AdamW(
        [
            {"params": [p for p in network.parameters() if p.ndim > 1], "weight_decay": 0.05},
            {"params": [p for p in network.parameters() if p.ndim == 1], "weight_decay": 0.0},
        ],
        betas=(0.9, 0.99),
        fused=True,
    )


def main(
    data: Path = DATA / "detection",
    extra: Path | None = typer.Option(None, help="Another folder of data sets."),
    run: Path = RUNS / "detector",
    start: Path | None = typer.Option(None, help="Weights to begin a new run from."),
    steps: int = 40_000,
    cooldown: int = 12_000,
    rate: float = 3e-3,
    width: float = 0.5,
    distillation: float = typer.Option(2.0, help="Weight of the DINOv2 features, if cached."),
    frozen_stem: bool = typer.Option(False, help="A sixth faster, once the stem has settled."),
    threads: int = 2,
    compiled: bool = typer.Option(True, help="Faster steps; needs a C++ compiler."),
) -> None:
    """Train into RUN; RUN/weights.pt always holds the averaged weights so far."""
    torch.manual_seed(0)
    torch.set_num_threads(threads)
    cv2.setNumThreads(0)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    features = dict(np.load(teacher.CACHE)) if distillation and teacher.CACHE.exists() else {}
    mosaics = Mosaics(training_photos(data, extra), features)
    student = Student(width).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    if start:
        student.load_state_dict(torch.load(start, device))
    average = AveragedModel(student, multi_avg_fn=get_ema_multi_avg_fn(0.99), use_buffers=True)
    optimiser = adamw(student)
    parts = {"student": student, "average": average, "optimiser": optimiser}
    run.mkdir(parents=True, exist_ok=True)
    done = 0
    if (run / "state.pt").exists():
        state = torch.load(run / "state.pt", device)
        done = state["step"]
        for name, part in parts.items():
            part.load_state_dict(state[name])
    if frozen_stem:
        student.detector.stem.eval().requires_grad_(False)
    forward = torch.compile(student, disable=not compiled)
    criterion = torch.compile(detection_loss, disable=not compiled)
    history, began = [], time.process_time()
    for step in range(done + 1, steps + 1):
        for group in optimiser.param_groups:
            group["lr"] = rate * min(1, step / _WARM_UP, (steps + 1 - step) / cooldown)
        rng = np.random.default_rng(step)
        images, targets, truth = collate([mosaics.draw(rng) for _ in range(_BATCH)], device)
        with torch.autocast(device.type, torch.bfloat16):
            outputs, gap = forward(images, targets)
        classification, boxes = criterion(outputs, truth)
        optimiser.zero_grad()
        (classification + boxes + distillation * gap).backward()
        nn.utils.clip_grad_norm_(student.parameters(), 10, foreach=True)
        optimiser.step()
        if step % 4 == 0:
            average.update_parameters(student)
        history.append([classification.item(), boxes.item(), gap.item()])
        if step % _SAVE_EVERY == 0 or step == steps:
            save({"step": step} | {n: p.state_dict() for n, p in parts.items()}, run / "state.pt")
            save({k: v.half() for k, v in average.module.state_dict().items()}, run / "weights.pt")
            speed = len(history) * _BATCH / (time.process_time() - began)
            losses = "class {:.3f}, box {:.3f}, teacher {:.3f}".format(*np.mean(history, 0))
            print(f"step {step}: {losses}; {speed:.0f} mosaics per CPU second", flush=True)
            history, began = [], time.process_time()


def save(state: dict[str, object], path: Path) -> None:
    """Write so that an interruption leaves the previous file."""
    partial = path.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(path)


if __name__ == "__main__":
    typer.run(main)
