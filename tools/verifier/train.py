"""Fine-tune ResNet-18 as the verifier. Stop it at any time; the same command resumes."""

from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import torch
import typer
from torch import nn

from edge_agent.inference.model import Model
from edge_agent.perception.detector import Detector
from tools.detector.mosaic import Mosaics
from tools.detector.photos import training_photos
from tools.detector.train import save
from tools.paths import DATA, MODELS, RUNS
from tools.resnet import pretrained_resnet18
from tools.verifier.examples import CLASSES, SUBJECTS, examples

_BATCH = 96
_WARM_UP = 40
_KERNEL_RATE = 5
"""The pretrained kernels are ten times the usual size, so they need larger steps."""
_SAVE_EVERY = 100


def main(
    data: Path = DATA / "detection",
    extra: Path | None = typer.Option(None, help="Another folder of data sets."),
    detector: Path = typer.Option(MODELS / "detector", help="Its mistakes are the negatives."),
    run: Path = RUNS / "verifier",
    steps: int = 1700,
    rate: float = 1.5e-3,
    threads: int = 2,
) -> None:
    """Train into RUN; RUN/weights.pt holds the weights so far."""
    torch.manual_seed(0)
    torch.set_num_threads(threads)
    cv2.setNumThreads(0)
    network = pretrained_resnet18()
    network.fc = nn.Linear(network.fc.in_features, len(CLASSES))
    network.train().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    for early in (network.conv1, network.bn1, network.layer1):
        early.eval().requires_grad_(False)
    groups = [
        {"params": [p for p in network.parameters() if (p.ndim == 4) == kernel], "factor": factor}
        for kernel, factor in ((True, _KERNEL_RATE), (False, 1))
    ]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.02, fused=True)
    run.mkdir(parents=True, exist_ok=True)
    done = 0
    if (run / "state.pt").exists():
        state = torch.load(run / "state.pt")
        done = state["step"]
        network.load_state_dict(state["network"])
        optimiser.load_state_dict(state["optimiser"])
    mosaics = Mosaics(training_photos(data, extra), {}, SUBJECTS)
    stream = examples(mosaics, Detector(Model(detector, "detector")), np.random.default_rng(done))
    history = []
    for step in range(done + 1, steps + 1):
        for group in optimiser.param_groups:
            group["lr"] = group["factor"] * rate * min(step / _WARM_UP, (steps + 1 - step) / steps)
        images, kinds = (
            torch.from_numpy(np.stack(x)) for x in zip(*islice(stream, _BATCH), strict=True)
        )
        with torch.autocast("cpu", torch.bfloat16):
            logits = network(images.permute(0, 3, 1, 2) / 255)
        loss = nn.functional.cross_entropy(logits.float(), kinds)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        shares = (logits.argmax(1) == kinds, kinds == 0)
        history.append([loss.item(), *(share.float().mean().item() for share in shares)])
        if step % _SAVE_EVERY == 0 or step == steps:
            weights = network.state_dict()
            state = {"step": step, "network": weights, "optimiser": optimiser.state_dict()}
            save(state, run / "state.pt")
            save({name: value.half() for name, value in weights.items()}, run / "weights.pt")
            figures = "loss {:.3f}, {:.1%} right, {:.0%} harmless".format(*np.mean(history, 0))
            print(f"step {step}: {figures}", flush=True)
            history = []


if __name__ == "__main__":
    typer.run(main)
