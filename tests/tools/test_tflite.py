import numpy as np
import pytest

pytest.importorskip("torch")

import torch

from edge_agent.inference.model import Model
from tools.tflite import export, run_torch


def test_channels_last_layers_of_one_shape_keep_their_own_weights(tmp_path):
    torch.manual_seed(0)
    layers = [torch.nn.Conv2d(3, 3, 3) for _ in range(4)]
    network = torch.nn.Sequential(*layers).eval().to(memory_format=torch.channels_last)
    image = np.random.default_rng(0).integers(0, 255, (12, 12, 3), np.uint8)
    export(network, [[image]], tmp_path, "enhancer", int8=False)
    converted = Model(tmp_path, "enhancer").run(image)
    np.testing.assert_allclose(converted, run_torch(network, image), atol=1e-5)
