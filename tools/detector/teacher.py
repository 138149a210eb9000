"""Cache DINOv2's patch features for every training photograph.

The detector learns to predict them from shrunken, degraded crops. They are computed once and
warped with each crop, so distillation costs almost nothing per step.
"""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
import torch
import typer
from rich.progress import track

from tools.detector.photos import Photo, read_photos
from tools.paths import DATA, RUNS

CACHE = RUNS / "teacher.npz"
DIMENSIONS = 64
_PATCH = 14
_PATCHES_PER_PHOTO = 196
_BATCH = 8
_MEAN, _DEVIATION = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])


def _grid_of(photo: Photo) -> tuple[int, int]:
    """Rows and columns of patches: few shapes occur, so that photographs can be batched."""
    height, width = photo.image.shape[:2]
    rows = 2 * round((_PATCHES_PER_PHOTO * height / width) ** 0.5 / 2)
    return rows, _PATCHES_PER_PHOTO // rows


def _features(model: torch.nn.Module, batch: list[Photo]) -> torch.Tensor:
    rows, columns = _grid_of(batch[0])
    size = (columns * _PATCH, rows * _PATCH)
    resized = np.stack([cv2.resize(p.image, size, interpolation=cv2.INTER_AREA) for p in batch])
    pixels = (torch.from_numpy(resized).flip(3) / 255 - _MEAN) / _DEVIATION
    tokens = model(pixels.permute(0, 3, 1, 2).bfloat16()).last_hidden_state
    grids: torch.Tensor = tokens[:, 1:].unflatten(1, (rows, columns))
    return grids


def _batches(photos: list[Photo]) -> Iterator[list[Photo]]:
    for _, group in groupby(sorted(photos, key=_grid_of), _grid_of):
        alike = list(group)
        for start in range(0, len(alike), _BATCH):
            yield alike[start : start + _BATCH]


def main(data: Path = DATA / "detection", out: Path = CACHE) -> None:
    """Write each photograph's features, reduced by PCA and half whitened."""
    from transformers import AutoModel

    model = AutoModel.from_pretrained("facebook/dinov2-small").bfloat16().eval()
    batches = list(_batches(list(read_photos(data, "train"))))
    with torch.inference_mode():
        grids = {
            photo.key: grid
            for batch in track(batches, "DINOv2")
            for photo, grid in zip(batch, _features(model, batch), strict=True)
        }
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
