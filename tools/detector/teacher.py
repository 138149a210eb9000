"""Cache DINOv2's patch features for every training photograph.

The detector learns to predict them from shrunken, degraded crops. They are computed once and
warped with each crop, so distillation costs almost nothing per step.
"""

from pathlib import Path

import cv2
import numpy as np
import torch
import typer
from rich.progress import track

from tools.detector.photos import read_photos
from tools.paths import DATA, RUNS

CACHE = RUNS / "teacher.npz"
DIMENSIONS = 64
_PATCH = 14
_PATCHES_PER_PHOTO = 320
_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def _features(model: torch.nn.Module, image: np.ndarray) -> torch.Tensor:
    height, width = image.shape[:2]
    scale = (_PATCHES_PER_PHOTO / (height * width)) ** 0.5
    rows, columns = round(height * scale), round(width * scale)
    resized = cv2.resize(image, (columns * _PATCH, rows * _PATCH), interpolation=cv2.INTER_AREA)
    pixels = torch.from_numpy((resized[..., ::-1] / 255 - _MEAN) / _DEVIATION)
    tokens = model(pixels.permute(2, 0, 1)[None].bfloat16()).last_hidden_state
    grid: torch.Tensor = tokens[0, 1:].reshape(rows, columns, -1)
    return grid


def main(data: Path = DATA / "detection", out: Path = CACHE) -> None:
    """Write each photograph's features, reduced by PCA and half whitened."""
    from transformers import AutoModel

    model = AutoModel.from_pretrained("facebook/dinov2-small").bfloat16().eval()
    photos = list(read_photos(data, "train"))
    with torch.inference_mode():
        grids = {photo.key: _features(model, photo.image) for photo in track(photos, "DINOv2")}
        sample = torch.cat([grid.flatten(0, 1)[::23] for grid in grids.values()]).float()
        _, spread, axes = torch.pca_lowrank(sample, q=DIMENSIONS, niter=4)
        mean, projection = sample.mean(0), axes / spread.sqrt()
        reduced = {
            key: torch.nn.functional.normalize((grid - mean) @ projection, dim=-1).half().numpy()
            for key, grid in grids.items()
        }
    out.parent.mkdir(parents=True, exist_ok=True)
    np.savez(out, allow_pickle=False, **reduced)


if __name__ == "__main__":
    typer.run(main)
