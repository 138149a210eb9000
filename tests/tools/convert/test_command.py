import json
import sys

import numpy as np
import pytest

pytest.importorskip("torch")

import torch

from tools.activity.examples import Examples
from tools.activity.export import save_checkpoint
from tools.activity.network import ActivityNetwork
from tools.convert import job
from tools.convert.__main__ import main
from tools.convert.recipes import recipe_for
from tools.detector.network import TinyYolo
from tools.enhancer.network import Dcscn
from tools.pictures import sample
from tools.stitcher.network import Generator


@pytest.fixture
def activity(tmp_path):
    pytest.importorskip("onnxscript")
    torch.manual_seed(0)
    images = np.random.default_rng(0).integers(0, 255, (8, 16, 16, 3), np.uint8)
    examples = Examples(("lying", "upright"), images, np.zeros(8))
    save_checkpoint(ActivityNetwork(2, (16, 16)), examples, tmp_path / "activity.pt")
    return tmp_path / "activity.pt"


@pytest.mark.parametrize(
    ("task", "network"),
    [
        ("detector", lambda: torch.nn.ModuleDict({"detector": TinyYolo(0.125)})),
        ("stitcher", Generator),
        ("enhancer", Dcscn),
    ],
)
def test_a_checkpoint_is_known_by_its_content(pictures, tmp_path, task, network):
    torch.save(network().state_dict(), tmp_path / "some.pt")
    recipe = recipe_for(tmp_path / "some.pt", sample([pictures], 2), (64, 32))
    assert (recipe.reference.manifest.task, recipe.reference.manifest.size) == (task, (64, 32))
    assert not np.array_equal(recipe.examples[0][0], recipe.trials[0][0])


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"PK\x03\x04 cut short", [], "w.pt: not a whole PyTorch checkpoint"),
        (None, [], "w.pt: No such file"),
        ({"fc.weight": torch.zeros(1)}, [], "w.pt: not YOLOv7-tiny"),
        ({"flow.bias": torch.zeros(1)}, [], "w.pt: "),
        (None, ["--size", 100, 64], "--size"),
        (None, ["--precision", "fp16"], "--precision"),
        (None, ["--pictures", "nowhere"], "nowhere: no such"),
        (Generator().state_dict(), ["--size", 32, 32], "--pictures: int8 needs"),
    ],
    ids=range(8),
)
def test_bad_input_exits_with_one_line(tool, tmp_path, content, options, cause):
    if isinstance(content, bytes):
        (tmp_path / "w.pt").write_bytes(content)
    elif content:
        torch.save(content, tmp_path / "w.pt")
    status, _, errors = tool(main, tmp_path / "w.pt", "--out", tmp_path / "out", *options)
    assert (status, errors.count("\n")) == (2, 1)
    assert cause in errors
    assert not (tmp_path / "out").exists()


def test_without_tensorrt_the_fp16_file_is_written(tool, activity, tmp_path, monkeypatch):
    import onnx

    monkeypatch.setitem(sys.modules, "tensorrt", None)
    (tmp_path / "model.engine").write_text("of older weights")
    status, out, errors = tool(main, activity, "--out", tmp_path, "--to", "tensorrt", "--json")
    assert (status, json.loads(out)["precision"]) == (0, "fp16")
    assert "No engine was built: TensorRT's Python package is missing" in errors
    assert not (tmp_path / "model.engine").exists()
    types = {tensor.data_type for tensor in onnx.load(tmp_path / "model.onnx").graph.initializer}
    assert types - {onnx.TensorProto.INT64} == {onnx.TensorProto.FLOAT16}


def test_int8_onnx_is_symmetric_with_float_biases(tool, activity, tmp_path):
    import onnx

    assert tool(main, activity, "--out", tmp_path, "--to", "onnx", "--precision", "int8")[0] == 0
    graph = onnx.load(tmp_path / "model.onnx").graph
    values = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    zeros = [values[node.input[2]] for node in graph.node if node.op_type == "DequantizeLinear"]
    assert len(zeros) >= 14
    assert all(zero.dtype == np.int8 and not zero.any() for zero in zeros)


def test_a_result_that_lost_too_much_leaves_the_old_model(tool, activity, tmp_path, monkeypatch):
    def spoilt(recipe, precision):
        return job._tried(recipe, precision, {"model.tflite": b"new"}, lambda _: [np.array([9, 0])])

    monkeypatch.setattr(job, "to_tflite", spoilt)
    (tmp_path / "model.tflite").write_bytes(b"old")
    status, out, errors = tool(main, activity, "--out", tmp_path)
    assert (status, "FAIL" in out, "no model written" in errors) == (2, True, True)
    assert (tmp_path / "model.tflite").read_bytes() == b"old"
    assert tool(main, activity, "--out", tmp_path, "--force")[0] == 0
    assert not json.loads((tmp_path / "conversion.json").read_text())["passed"]
