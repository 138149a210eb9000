"""Turn a PyTorch network into a model folder: a TFLite file and its manifest."""

import hashlib
import math
import tempfile
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import litert_torch
import numpy as np
import torch
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils
from ai_edge_quantizer import quantizer, recipe

from edge_agent.inference.manifest import MANIFEST_FILE, MODEL_FILE, Manifest, Task

Inputs = Sequence[np.ndarray]
"""One run's inputs, as `Model.run` takes them."""
_OP = schema.BuiltinOperator


class _ChannelsLast(torch.nn.Module):
    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, *images: torch.Tensor) -> tuple[torch.Tensor, ...]:
        outputs = self.network(*(image.permute(0, 3, 1, 2) for image in images))
        outputs = [outputs] if isinstance(outputs, torch.Tensor) else outputs
        return tuple(out.permute(0, 2, 3, 1) if out.ndim == 4 else out for out in outputs)


def _batch(image: np.ndarray) -> np.ndarray:
    real = image / 255 if image.dtype == np.uint8 else image
    return real.astype(np.float32).reshape(1, *image.shape[:2], -1)


def run_torch(network: torch.nn.Module, *images: np.ndarray) -> list[np.ndarray]:
    """What `Model.run` should give for these inputs."""
    with torch.inference_mode():
        outputs = _ChannelsLast(network)(*(torch.from_numpy(_batch(image)) for image in images))
    return [output[0].numpy() for output in outputs]


def export(
    network: torch.nn.Module,
    examples: Sequence[Inputs],
    folder: Path,
    task: Task,
    *,
    int8: bool = True,
    resizable: bool = False,
    **manifest_fields: Any,
) -> Manifest:
    """Write the folder. The examples, all of one size, set the int8 ranges."""
    first = tuple(torch.from_numpy(_batch(image)) for image in examples[0])
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / MODEL_FILE
        litert_torch.convert(_ChannelsLast(network).eval(), first).export(str(path))
        content = _quantise(path, examples) if int8 else path.read_bytes()
    model = flatbuffer_utils.read_model_from_bytearray(bytearray(content))
    _order_as_signed(model)
    if resizable:
        _free_upsampling(model)
    _drop_names(model)
    content = bytes(flatbuffer_utils.convert_object_to_bytearray(model))
    manifest = Manifest(
        task=task,
        sha256=hashlib.sha256(content).hexdigest(),
        size=(first[0].shape[2], first[0].shape[1]),
        resizable=resizable,
        gmac=round(count_mac(model) / 1e9, 6),
        **manifest_fields,
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MODEL_FILE).write_bytes(content)
    (folder / MANIFEST_FILE).write_text(manifest.model_dump_json(indent=2) + "\n")
    return manifest


def _quantise(path: Path, examples: Sequence[Inputs]) -> bytes:
    job = quantizer.Quantizer(str(path))
    job.load_quantization_recipe(recipe.static_wi8_ai8())
    data = [{f"args_{i}": _batch(image) for i, image in enumerate(inputs)} for inputs in examples]
    return bytes(job.quantize(job.calibrate({"serving_default": data})).quantized_model)


def _code(model: Any, operator: Any) -> int:
    code = model.operatorCodes[operator.opcodeIndex]
    return max(code.builtinCode, code.deprecatedBuiltinCode)


def count_mac(model: Any) -> int:
    """Multiply-accumulates in one run of the convolutions and dense layers."""
    graph, total = model.subgraphs[0], 0
    for operator in graph.operators:
        code = _code(model, operator)
        if code in (_OP.CONV_2D, _OP.FULLY_CONNECTED, _OP.DEPTHWISE_CONV_2D, _OP.TRANSPOSE_CONV):
            swept = operator.inputs[2] if code == _OP.TRANSPOSE_CONV else operator.outputs[0]
            positions = math.prod(map(int, graph.tensors[swept].shape[:-1]))
            total += positions * math.prod(map(int, graph.tensors[operator.inputs[1]].shape))
    return total


def _order_as_signed(model: Any) -> None:
    """List inputs and outputs in the order of the network's arguments and results."""
    graph, signature = model.subgraphs[0], model.signatureDefs[0]
    graph.inputs, graph.outputs = (
        [entry.tensorIndex for entry in sorted(entries, key=lambda e: (len(e.name), e.name))]
        for entries in (signature.inputs, signature.outputs)
    )


def _drop_names(model: Any) -> None:
    """The converter's tensor names are long Python class paths."""
    for index, tensor in enumerate(model.subgraphs[0].tensors):
        tensor.name = f"t{index}"


def _operator(model: Any, code: int, options: Any, inputs: list[int], output: int) -> Any:
    entry = schema.OperatorCodeT()
    entry.builtinCode, entry.deprecatedBuiltinCode, entry.version = code, code, 2
    model.operatorCodes.append(entry)
    operator = schema.OperatorT()
    operator.opcodeIndex = len(model.operatorCodes) - 1
    operator.inputs, operator.outputs, operator.builtinOptions = inputs, [output], options
    operator.builtinOptionsType = getattr(schema.BuiltinOptions, type(options).__name__[:-1])
    return operator


def _free_upsampling(model: Any) -> None:
    """Rewrite nearest-neighbour doubling as four copies and depth-to-space.

    The result is the same, but it runs in XNNPACK and holds no size, so one file takes any input.
    """
    graph, operators = model.subgraphs[0], []
    for operator in graph.operators:
        if _code(model, operator) != _OP.RESIZE_NEAREST_NEIGHBOR:
            operators.append(operator)
            continue
        source, copies = int(operator.inputs[0]), len(graph.tensors)
        graph.tensors.append(deepcopy(graph.tensors[source]))
        graph.tensors[copies].shape = np.multiply(
            graph.tensors[source].shape, [1, 1, 1, 4]
        ).tolist()
        graph.tensors[copies].buffer = 0
        join, spread = schema.ConcatenationOptionsT(), schema.DepthToSpaceOptionsT()
        join.axis, spread.blockSize = 3, 2
        operators += [
            _operator(model, _OP.CONCATENATION, join, [source] * 4, copies),
            _operator(model, _OP.DEPTH_TO_SPACE, spread, [copies], int(operator.outputs[0])),
        ]
    graph.operators = operators
