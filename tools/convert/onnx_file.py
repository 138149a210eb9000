"""ONNX files whose own types set the precision, as TensorRT's strongly typed networks need."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from onnxruntime import quantization
from onnxruntime.transformers.float16 import convert_float_to_float16

from tools.convert.recipes import Precision, Recipe
from tools.tflite import ChannelsLast, Inputs, as_batch

_OPSET = 18
_WEIGHTED = ["Conv", "Gemm"]


def _feed(inputs: Inputs) -> dict[str, np.ndarray]:
    return {f"input_{index}": as_batch(image) for index, image in enumerate(inputs)}


class _Examples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, examples: Sequence[Inputs]) -> None:
        self._feeds = map(_feed, examples)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def export(recipe: Recipe, precision: Precision) -> bytes:
    """Inputs and outputs are as in the TFLite file, always float32, and of one size."""
    feed, outputs = _feed(recipe.examples[0]), recipe.reference.run(*recipe.examples[0])
    program = torch.onnx.export(
        ChannelsLast(recipe.reference.network).eval(),
        tuple(map(torch.from_numpy, feed.values())),
        input_names=list(feed),
        output_names=[f"output_{index}" for index in range(len(outputs))],
        opset_version=_OPSET,
        verbose=False,
    )
    assert program
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with this machine's paths
    if precision == "fp16":
        model = convert_float_to_float16(model, keep_io_types=True, op_block_list=[])
        model = _sorted(model)
    elif precision == "int8":
        model = _quantised(model, recipe.examples)
    about = recipe.reference.manifest.model_dump_json(include={"task", "classes", "details"})
    onnx.helper.set_model_props(model, {"edge-agent": about})
    onnx.checker.check_model(model)
    return model.SerializeToString()


def _sorted(model: onnx.ModelProto) -> onnx.ModelProto:
    """The conversion appends its casts, and ONNX wants each node after those that feed it."""
    graph = quantization.onnx_model.ONNXModel(model)
    graph.topological_sort()
    return graph.model


def _quantised(model: onnx.ModelProto, examples: Sequence[Inputs]) -> onnx.ModelProto:
    """TensorRT's scheme: symmetric Q/DQ pairs on the inputs of weighted layers, float biases."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "int8.onnx"
        quantization.quantize_static(
            model,
            path,
            _Examples(examples),
            quant_format=quantization.QuantFormat.QDQ,
            op_types_to_quantize=_WEIGHTED,
            per_channel=True,
            activation_type=quantization.QuantType.QInt8,
            weight_type=quantization.QuantType.QInt8,
            extra_options={
                "ActivationSymmetric": True,
                "QuantizeBias": False,
                "OpTypesToExcludeOutputQuantization": _WEIGHTED,
            },
        )
        return onnx.load(path)


def runner(content: bytes) -> Callable[..., list[np.ndarray]]:
    """Runs the file as written, without onnxruntime's own fusions, as `Model.run` would."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
    return lambda *images: [output[0] for output in session.run(None, _feed(images))]
