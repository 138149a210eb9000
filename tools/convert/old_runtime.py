"""Check model folders under tflite-runtime: `python -m tools.convert.old_runtime PYTHON`.

That package needs NumPy 1, so it lives in another environment, whose Python runs this file too.
"""

import argparse
import json
import subprocess
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from tools.paths import MODELS, ROOT

MOST_MEAN_STEPS = 1.0
_RESIZED = (160, 224)


def outputs(runtime: str, folder: Path) -> list[np.ndarray]:
    """For one seeded picture. A resizable model gets a size other than its own."""
    interpreter = import_module(runtime).Interpreter(str(folder / "model.tflite"))
    if json.loads((folder / "manifest.json").read_text())["resizable"]:
        for detail in interpreter.get_input_details():
            interpreter.resize_tensor_input(detail["index"], [1, *_RESIZED, detail["shape"][3]])
    interpreter.allocate_tensors()
    for detail in interpreter.get_input_details():
        interpreter.set_tensor(detail["index"], _picture(detail))
    interpreter.invoke()
    return [interpreter.get_tensor(detail["index"]) for detail in interpreter.get_output_details()]


def _picture(detail: Any) -> np.ndarray:
    _, height, width, channels = detail["shape"]
    blocks = np.random.RandomState(0).rand(1, height // 8 + 1, width // 8 + 1, channels)
    picture = blocks.repeat(8, 1).repeat(8, 2)[:, :height, :width]
    scale, zero = detail["quantization"]
    levels = np.rint(picture / scale + zero).clip(-128, 127) if scale else picture
    return levels.astype(detail["dtype"])


def differences(python: Path, folder: Path) -> np.ndarray:
    """Between the two runtimes, for every output value; in int8 steps for an int8 model."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "outputs.npz"
        program = (
            f"import sys, numpy, pathlib; from {__spec__.name} import outputs; numpy.savez("
            "sys.argv[1], *outputs('tflite_runtime.interpreter', pathlib.Path(sys.argv[2])))"
        )
        command: list[Path | str] = [python.absolute(), "-c", program, path, folder.absolute()]
        subprocess.run(command, cwd=ROOT, check=True)
        with np.load(path) as old:
            pairs = zip(old.values(), outputs("ai_edge_litert.interpreter", folder), strict=True)
            return np.concatenate([np.abs(a.astype(float) - b).ravel() for a, b in pairs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="of an environment with tflite-runtime")
    parser.add_argument("folders", type=Path, nargs="*", help="by default the shipped models")
    options, agreed = parser.parse_args(), True
    for folder in options.folders or sorted(path.parent for path in MODELS.glob("*/*.tflite")):
        try:
            gaps = differences(options.python, folder)
        except (OSError, subprocess.CalledProcessError):
            parser.exit(2, f"{folder}: {options.python} could not run it\n")
        print(
            f"{folder.name}: differences of {gaps.mean():.2g} on average, {gaps.max():.2g} at most"
        )
        agreed &= bool(gaps.mean() <= MOST_MEAN_STEPS)
    parser.exit(0 if agreed else 1)


if __name__ == "__main__":
    main()
