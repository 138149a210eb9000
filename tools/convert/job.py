"""Convert, compare with PyTorch, and keep the result only if it is close enough."""

import json
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge_agent.domain.errors import InputError
from edge_agent.inference.manifest import MANIFEST_FILE, MODEL_FILE, Manifest
from edge_agent.inference.model import Model
from edge_agent.media.files import write_file
from tools import tflite
from tools.convert.parity import Measure, compare
from tools.convert.recipes import Precision, Recipe

ONNX_FILE = "model.onnx"
REPORT_FILE = "conversion.json"
_PI_GMAC_PER_SECOND = 10


@dataclass(frozen=True)
class Result:
    files: dict[str, bytes]
    """By name, the network first."""
    manifest: Manifest
    precision: Precision
    parity: list[Measure]
    milliseconds: float

    @property
    def report(self) -> dict[str, object]:
        return {
            **self.manifest.model_dump(include={"task", "size", "gmac"}),
            "precision": self.precision,
            "bytes": len(next(iter(self.files.values()))),
            "cpu_milliseconds": round(self.milliseconds, 2),
            "parity": [measure._asdict() for measure in self.parity],
            "passed": all(measure.passed for measure in self.parity),
        }

    def __str__(self) -> str:
        manifest, (name, content) = self.manifest, next(iter(self.files.items()))
        cost = f"{manifest.gmac:.3g} GMAC and {self.milliseconds:.1f} ms of CPU here"
        if name == MODEL_FILE:
            cost += f", an estimated {1000 * manifest.gmac / _PI_GMAC_PER_SECOND:.0f} ms on a Pi 4"
        lines = [
            f"{manifest.task}, {self.precision}: {name}, {len(content) / 1e6:.2f} MB",
            "Cost at {}x{}: {}".format(*manifest.size, cost),
            "Beside PyTorch:",
            *(f"  {'ok  ' if one.passed else 'FAIL'} {one}" for one in self.parity),
        ]
        return "\n".join(lines)

    def save(self, folder: Path, *, force: bool = False) -> None:
        failed = [measure for measure in self.parity if not measure.passed]
        if failed and not force:
            raise InputError(
                f"{folder}: no model written; {failed[0]}. "
                "Try more typical pictures or a finer precision"
            )
        folder.mkdir(parents=True, exist_ok=True)
        report = json.dumps(self.report, indent=2).encode() + b"\n"
        for name, content in {**self.files, REPORT_FILE: report}.items():
            write_file(folder / name, content)


def to_tflite(recipe: Recipe, precision: Precision) -> Result:
    reference, int8 = recipe.reference, precision == "int8"
    fields = reference.manifest.model_dump(include={"task", "resizable", "classes", "details"})
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if int8 and recipe.quantise:
            recipe.quantise(folder)
        else:
            tflite.export(reference.network, recipe.examples, folder, int8=int8, **fields)
        files = {name: (folder / name).read_bytes() for name in (MODEL_FILE, MANIFEST_FILE)}
        return _tried(recipe, precision, files, Model(folder, reference.manifest.task).run)


def to_onnx(recipe: Recipe, precision: Precision) -> Result:
    from tools.convert import onnx_file

    content = onnx_file.export(recipe, precision)
    return _tried(recipe, precision, {ONNX_FILE: content}, onnx_file.runner(content))


def _tried(
    recipe: Recipe,
    precision: Precision,
    files: dict[str, bytes],
    run: Callable[..., list[np.ndarray]],
) -> Result:
    manifest = recipe.reference.manifest
    wanted = [recipe.reference.run(*inputs) for inputs in recipe.trials]
    run(*recipe.trials[0])
    start = time.process_time()
    got = [run(*inputs) for inputs in recipe.trials]
    milliseconds = 1000 * (time.process_time() - start) / len(got)
    parity = compare(wanted, got, manifest, exact=precision == "float")
    return Result(files, manifest, precision, parity, milliseconds)
