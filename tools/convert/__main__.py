"""`python -m tools.convert`"""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import typer

from edge_agent.domain.errors import InputError
from tools.command import quiet, run
from tools.convert import engine
from tools.pictures import sample

_PICTURES, _FEWEST_PICTURES = 96, 8
_STRIDE, _LONGEST_SIDE = 32, 1920


def main(
    weights: Annotated[Path, typer.Argument(help="YOLOv7-tiny, or one of our four networks.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The model's folder.")],
    pictures: Annotated[
        list[Path] | None,
        typer.Option(help="Typical images or videos, or a folder of them; repeatable."),
    ] = None,
    to: Annotated[Literal["tflite", "onnx", "tensorrt"], typer.Option()] = "tflite",
    precision: Annotated[
        Literal["int8", "fp16", "float"] | None,
        typer.Option(help="By default int8 for TFLite, fp16 for TensorRT and float for ONNX."),
    ] = None,
    size: Annotated[
        tuple[int, int] | None, typer.Option(metavar="WIDTH HEIGHT", help="Of the input.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Keep a result that fails.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Convert PyTorch weights, and report the result's cost and its distance from the original."""
    precision = precision or ("int8" if to == "tflite" else "fp16" if to == "tensorrt" else "float")
    if to == "tflite" and precision == "fp16":
        raise InputError("--precision fp16: TFLite models are int8 or float")
    if size and any(side % _STRIDE or not 0 < side <= _LONGEST_SIDE for side in size):
        raise InputError(f"--size: sides must be multiples of {_STRIDE}, up to {_LONGEST_SIDE}")
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: not a folder")
    images = sample(pictures or [], _PICTURES)
    if pictures and len(images) < _FEWEST_PICTURES:
        raise InputError(f"--pictures: found {len(images)}; at least {_FEWEST_PICTURES} are needed")

    from tools.convert import job
    from tools.convert.recipes import recipe_for

    noise = list(np.random.default_rng(0).integers(0, 256, (2, 256, 256, 3), np.uint8))
    recipe = recipe_for(weights, images or noise, size)
    if not images and precision != "float" and recipe.reference.manifest.task != "activity":
        raise InputError(f"--pictures: {precision} needs images or video like the cameras' own")
    print(f"Converting {weights}", file=sys.stderr)
    with quiet():
        result = (job.to_tflite if to == "tflite" else job.to_onnx)(recipe, precision)
    print(json.dumps(result.report) if as_json else result)
    result.save(out, force=force)
    print(f"Wrote {out}", file=sys.stderr)
    if to != "tflite":
        engine.engine_path(out / job.ONNX_FILE).unlink(missing_ok=True)
    if to == "tensorrt":
        try:
            print(f"Wrote {engine.build(out / job.ONNX_FILE)}", file=sys.stderr)
        except engine.Unavailable as error:
            advice = f"on the GPU's machine, run python -m tools.convert.engine {job.ONNX_FILE}"
            print(f"No engine was built: {error}; {advice}", file=sys.stderr)


if __name__ == "__main__":
    run(main)
