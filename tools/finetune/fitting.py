"""The training loop. What the owner's pictures do not teach is held to the starting detector."""

from collections.abc import Callable, Sequence
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tools.detector.loss import detection_loss
from tools.detector.mosaic import Boxes, Mosaic, Mosaics
from tools.detector.network import TinyYolo
from tools.detector.photos import CLASSES, Photo
from tools.detector.train import adamw, collate

BATCH = 8
_EMPTY_SHARE = 0.3
_HOLD = 4.0


class Site:
    """Mosaics of the boxed objects, and of the pictures without any, such as false alarms."""

    def __init__(self, photos: list[Photo]) -> None:
        self.taught = [bool(Boxes(photos, kind).items) for kind in range(len(CLASSES))]
        """For each class, whether the pictures have an example."""
        names = [label for label, taught in zip(CLASSES, self.taught, strict=True) if taught]
        subjects = {name: 0.9 / len(names) for name in names} | {"any": 0.1 if names else 1}
        self._all = Mosaics(photos, {}, subjects)
        empty = [photo for photo in photos if not (photo.classes >= 0).any()]
        self._empty = Mosaics(empty, {}, {"any": 1}) if empty else self._all

    def draw(self, rng: np.random.Generator) -> Mosaic:
        return (self._empty if rng.random() < _EMPTY_SHARE else self._all).draw(rng)


def fit(
    start: TinyYolo,
    site: Site,
    steps: int,
    rate: float,
    device: torch.device,
    progress: Callable[[float], None],
) -> TinyYolo:
    """The stem and the normalisation's statistics stay as they are: a site's pictures are few."""
    original, detector = (
        deepcopy(start).eval().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        for _ in range(2)
    )
    original.requires_grad_(False)
    detector.stem.requires_grad_(False)
    optimiser, rng = adamw(detector), np.random.default_rng(0)
    untaught = 1 - torch.tensor(site.taught, device=device).float()
    for step in range(1, steps + 1):
        for group in optimiser.param_groups:
            group["lr"] = rate * min(1, 10 * step / steps, 2 * (steps + 1 - step) / steps)
        pixels, _, truth = collate([site.draw(rng) for _ in range(BATCH)], device)
        images = pixels.permute(0, 3, 1, 2) / 255
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
            outputs = detector(images)
            before = outputs if all(site.taught) else original(images)
        classification, boxes = detection_loss(outputs, truth)
        if not any(site.taught):  # the loss is otherwise divided by the number of objects
            classification = classification / (4 * BATCH)
        loss = classification + boxes + _HOLD * _drift(outputs, before, untaught)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(detector.parameters(), 10, foreach=True)
        optimiser.step()
        progress(step / steps)
    return detector.cpu()


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _drift(outputs: Sequence[Tensor], before: Sequence[Tensor], untaught: Tensor) -> Tensor:
    """How far the classes with no example have moved, over all cells.

    Without this, the cheapest way to end false guns is never to see a gun again.
    """
    gaps = [
        functional.smooth_l1_loss(new.float(), old.float().detach(), reduction="none")
        for new, old in zip(outputs, before, strict=True)
    ]
    logits = torch.stack([gap.mean((0, 2, 3)) for gap in gaps[::2]]).mean(0) @ untaught
    return logits + torch.stack([gap.mean() for gap in gaps[1::2]]).mean() * untaught.mean()
