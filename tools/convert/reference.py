"""A PyTorch network behind the device's interface, to compare and measure it as a model."""

from typing import Any

import numpy as np
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from edge_agent.domain.geometry import size_of
from edge_agent.inference.manifest import Manifest, Task
from edge_agent.inference.model import Model
from tools.tflite import Inputs, run_torch


class Reference(Model):
    def __init__(self, network: nn.Module, example: Inputs, task: Task, **fields: Any) -> None:
        self.network = network.eval()
        self.gmac = 0.0
        with FlopCounterMode(display=False) as counter:
            self.run(*example)
        self.manifest = Manifest(
            task=task,
            sha256="",
            size=size_of(example[0]),
            resizable=task != "activity",
            gmac=counter.get_total_flops() / 2e9,
            **fields,
        )

    def run(self, *images: np.ndarray) -> list[np.ndarray]:
        return run_torch(self.network, *images)
