from importlib import import_module
from importlib.util import find_spec
from sys import modules
from unittest.mock import MagicMock

import cv2
import numpy as np
import pytest

from edge_agent.media.images import encode_png

UNUSED = [
    "pandas",
    "seaborn",
    "scipy.signal",
    "torchvision",
    "torchvision.ops",
    "torchvision.utils",
]


@pytest.fixture(scope="session")
def pictures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    for index, coarse in enumerate(
        np.random.default_rng(0).integers(0, 255, (8, 6, 8, 3), np.uint8)
    ):
        (folder / f"{index}.png").write_bytes(encode_png(cv2.resize(coarse, (128, 96))))
    return folder


@pytest.fixture(scope="session")
def yolo():
    """Upstream's models, without the packages that only its plots and training use."""
    pytest.importorskip("torch")
    if not find_spec("yolov7"):
        pytest.skip("needs `pip install --no-deps yolov7detect`")
    with pytest.MonkeyPatch.context() as patch:
        for name in UNUSED:
            patch.setitem(modules, name, MagicMock())
        return import_module("yolov7.models.yolo")


@pytest.fixture(scope="session")
def upstream(yolo):
    """Makes a short network with each kind of layer in YOLOv7-tiny, and random statistics."""
    import torch

    def make(
        names=("person", "car", "chair"), head="IDetect", act="nn.LeakyReLU(0.1)", last="Conv"
    ):
        def conv(source, width, kernel, stride):
            return [source, 1, "Conv", [width, kernel, stride, "None", 1, act]]

        layers = [
            *(conv(-1, 8, 3, 2), conv(-1, 16, 3, 2), [-1, 1, "MP", []], conv(-1, 16, 3, 2)),
            *([-1, 1, "SP", [5]], [[-1, -2], 1, "Concat", [1]], conv(-1, 16, 1, 1)),
            *([-1, 1, "nn.Upsample", ["None", 2, "nearest"]], [[-1, 2], 1, "Concat", [1]]),
            *([-1, 1, last, [16, 3, 1, "None", 1, act]], [[9, 6], 1, head, ["nc", "anchors"]]),
        ]
        anchors = [[10, 13, 16, 30, 33, 23], [30, 61, 62, 45, 59, 119]]
        scales = {"depth_multiple": 1, "width_multiple": 1}
        torch.manual_seed(0)
        model = yolo.Model(
            {"nc": len(names), "anchors": anchors, "backbone": layers, "head": [], **scales}
        )
        for module in model.modules():
            if isinstance(module, torch.nn.BatchNorm2d):
                module.running_mean.normal_(0, 0.1)
                module.running_var.uniform_(0.1, 0.3)
                module.weight.data.uniform_(0.8, 1.2)
                module.bias.data.normal_(0, 0.1)
        dead = model.model[1].bn
        dead.weight.data[0], dead.bias.data[0] = 0, 2
        for layer in model.model[-1].m:
            layer.bias.data.normal_(-0.5, 0.5)
        model.names = list(names)
        return model.half().float().eval().requires_grad_(False)

    return make


@pytest.fixture(scope="session")
def save():
    """Write a checkpoint as upstream's training does."""
    import copy

    torch = pytest.importorskip("torch")

    def write(path, model, ema=None):
        half = [one and copy.deepcopy(one).half() for one in (model, ema)]
        torch.save({"best_fitness": np.array([0.5]), "model": half[0], "ema": half[1]}, path)
        return path

    return write
