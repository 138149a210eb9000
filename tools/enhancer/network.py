"""The enhancement network: a compact DCSCN that corrects bicubic interpolation of brightness."""

import pickle
from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from edge_agent.domain.errors import InputError

CHANNELS = (32, 32, 24, 16, 16, 16, 8)
"""Multiples of eight, which is what NEON and AVX kernels work in."""
INPUT_GAIN = 8.0
"""Neighbouring pixels differ by about a tenth of the range; layers like values near one."""
OUTPUT_GAIN = 1 / 32


class Contrast(nn.Conv2d):
    """Filters that sum to zero, so that eight-bit features spend no levels on plain brightness."""

    def __init__(self, channels: int) -> None:
        super().__init__(1, channels, 3)

    @property
    def filters(self) -> Tensor:
        return (self.weight - self.weight.mean((2, 3), keepdim=True)) * INPUT_GAIN

    def forward(self, image: Tensor) -> Tensor:
        with torch.autocast(image.device.type, enabled=False):
            return functional.conv2d(image, self.filters, self.bias)


class Mix(nn.Conv2d):
    """A 1x1 convolution. It trains as a matrix product, whose gradient is far quicker on a CPU."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 1)

    def forward(self, features: Tensor) -> Tensor:
        if not self.training:
            return super().forward(features)
        mixed = functional.linear(features.permute(0, 2, 3, 1), self.weight.flatten(1), self.bias)
        return mixed.permute(0, 3, 1, 2)


class Layer(nn.Module):
    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        self.convolution = convolution
        self.activation = nn.PReLU(convolution.out_channels, init=0.1)

    def forward(self, features: Tensor) -> Tensor:
        return self.activation(self.convolution(features))


class Dcscn(nn.Module):
    """Takes brightness in 0..1 with a border of one pixel. Gives, for each pixel inside the border,
    what to add to each of its `scale` x `scale` interpolated pixels.
    """

    def __init__(self, scale: int = 2) -> None:
        super().__init__()
        self.scale = scale
        self.extract = nn.ModuleList(
            [Layer(Contrast(CHANNELS[0]))]
            + [Layer(nn.Conv2d(a, b, 3, padding=1)) for a, b in pairwise(CHANNELS)]
        )
        self.direct = Layer(Mix(sum(CHANNELS), 32))
        self.narrow = Layer(Mix(sum(CHANNELS), 16))
        self.spread = Layer(nn.Conv2d(16, 16, 3, padding=1))
        self.output = Mix(48, scale * scale)
        for module in self.modules():
            if isinstance(module, Layer):
                nn.init.kaiming_normal_(module.convolution.weight, a=0.5)
        nn.init.zeros_(self.output.weight)

    def forward(self, image: Tensor) -> Tensor:
        return self.unscaled(image) * OUTPUT_GAIN

    def unscaled(self, image: Tensor) -> Tensor:
        features = [image]
        for layer in self.extract:
            features.append(layer(features[-1]))
        dense = torch.cat(features[1:], 1)
        paths = [self.direct(dense), self.spread(self.narrow(dense))]
        return self.output(torch.cat(paths, 1))


def load(path: Path) -> Dcscn:
    try:
        weights = torch.load(path, "cpu", weights_only=True)
        network = Dcscn(round(len(weights["output.bias"]) ** 0.5))
        network.load_state_dict(weights)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (pickle.UnpicklingError, EOFError, RuntimeError, LookupError, TypeError) as error:
        raise InputError(f"{path}: not a checkpoint of the enhancer") from error
    return network
