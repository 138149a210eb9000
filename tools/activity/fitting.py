"""The training loop."""

import math
import sys

import cv2
import numpy as np
import torch

from edge_agent.domain.geometry import size_of
from tools.activity.examples import Examples
from tools.activity.network import ActivityNetwork

_BATCH = 16
_PEAK_RATE = 2e-3


def fit(examples: Examples, steps: int, seed: int = 0, *, mirror: bool = False) -> ActivityNetwork:
    """Adam, on batches that draw each class equally often, however few its frames."""
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    network = ActivityNetwork(len(examples.classes), size_of(examples.images[0]))
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    half = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    chances = 1 / np.bincount(examples.labels)[examples.labels]
    for step in range(1, steps + 1):
        rate = _PEAK_RATE * min(1, 10 * step / steps) * math.cos(math.pi / 2 * (step - 1) / steps)
        optimiser.param_groups[0]["lr"] = rate
        chosen = random.choice(len(chances), _BATCH, p=chances / chances.sum())
        batch = np.array([_varied(examples.images[i], random, mirror) for i in chosen])
        with torch.autocast("cpu", torch.bfloat16, enabled=half):
            logits = network(torch.from_numpy(batch).permute(0, 3, 1, 2)).float()
        loss = torch.nn.functional.cross_entropy(logits, torch.from_numpy(examples.labels[chosen]))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        if step % 50 == 0 or step == steps:
            print(f"step {step} of {steps}: loss {loss.item():.3f}", file=sys.stderr)
    return network.eval()


def _varied(image: np.ndarray, random: np.random.Generator, mirror: bool) -> np.ndarray:
    """As after a nudge of the camera and a change of light; float32 in 0..1."""
    size = size_of(image)
    centre = (size[0] / 2, size[1] / 2)
    matrix = cv2.getRotationMatrix2D(centre, random.uniform(-4, 4), random.uniform(0.9, 1.15))
    matrix[:, 2] = matrix[:, 2] + random.uniform(-0.08, 0.08, 2) * size
    if mirror and random.random() < 0.5:
        image = cv2.flip(image, 1)
    moved = cv2.warpAffine(image, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    gains = random.uniform(0.65, 1.3) * random.uniform(0.9, 1.1, 3) / 255
    return (moved * gains + random.uniform(-0.08, 0.08)).clip(0, 1).astype(np.float32)
