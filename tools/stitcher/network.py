"""The generator and discriminator of the panoramic GAN, made small enough for a Raspberry Pi."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import parametrize
from torch.nn.utils.parametrizations import weight_norm

_REACH = 4
"""The views are first compared at shifts of up to twice this many working pixels."""


class PReLU(nn.Module):
    """Spelt out, which trains faster on a CPU."""

    def __init__(self, width: int, init: float = 0.25) -> None:
        super().__init__()
        self.slope = nn.Parameter(torch.full((1, width, 1, 1), float(init)))

    def forward(self, x: Tensor) -> Tensor:
        slope = self.slope.to(x.dtype)
        return x * slope + functional.relu(x) * (1 - slope)


def _convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    """Strided kernels are even, so that each output is centred on the pixels that it replaces."""
    layer = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - stride) // 2)
    nn.init.kaiming_normal_(layer.weight, 0.25)
    nn.init.zeros_(layer.get_parameter("bias"))
    return weight_norm(layer)


def _block(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(_convolution(inputs, outputs, kernel, stride), PReLU(outputs))


def _quiet(layer: nn.Module) -> nn.Module:
    layer.get_parameter("parametrizations.weight.original0").data *= 0.1
    return layer


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(_block(width, width), _quiet(_convolution(width, width)))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.body(x)


def _comparison() -> nn.Sequential:
    """A block that starts as a cost volume: differences of shifted features, made absolute.

    From random weights a network needs hours to discover matching. From these it needs minutes.
    """
    shifts = [(x, y) for y in (-1, 0, 1) for x in range(-_REACH, _REACH + 1)]
    shifts += [(0, -2), (0, 2), (0, 0), (1, 0), (-1, 0)]
    layer = nn.Conv2d(4, len(shifts), (3, _REACH + 1), padding="same", bias=False)
    weight = layer.weight.data.mul_(0.05)
    for index, (x, y) in enumerate(shifts):
        feature = int(index >= len(shifts) - 3)
        weight[index, feature, 1 - y // 2, _REACH // 2 - x // 2] = 2
        weight[index, 2 + feature, 1 + y - y // 2, _REACH // 2 + x - x // 2] = -2
    return nn.Sequential(weight_norm(layer), PReLU(len(shifts), init=-1))


def _head() -> nn.Sequential:
    """Two convolutional blocks. The first starts as smoothed brightness and colour."""
    first = nn.Conv2d(4, 8, 4, 2, 1)
    taps = torch.tensor([1.0, 3.0, 3.0, 1.0]) / 8
    first.weight.data[:2] = 0
    first.weight.data[0, :3] = torch.outer(taps, taps)
    first.weight.data[1, 0], first.weight.data[1, 2] = (
        torch.outer(taps, taps),
        -torch.outer(taps, taps),
    )
    nn.init.zeros_(first.get_parameter("bias"))
    second = nn.Conv2d(8, 2, 3, 1, 1, bias=False)
    second.weight.data *= 0.2
    for feature in range(2):
        second.weight.data[feature, feature] = -0.15
        second.weight.data[feature, feature, 1, 1] = 1.6
    return nn.Sequential(weight_norm(first), PReLU(8, 0.9), weight_norm(second), PReLU(2, 0.9))


class Generator(nn.Module):
    """Takes `network_inputs`, and gives the fields of `Prediction` at a quarter of the size."""

    def __init__(self) -> None:
        super().__init__()
        self.head = _head()  # Both input heads have these weights, so their features compare.
        self.compare = _comparison()
        self.pool_views, self.pool_costs = nn.AvgPool2d(4), nn.AvgPool2d(2)
        self.context = _convolution(8, 32, 1)
        self.quarter = _block(32, 32, 1)
        self.eighth = nn.Sequential(_block(32, 32, 2, 2), Residual(32))
        self.sixteenth = nn.Sequential(_block(32, 48, 2, 2), Residual(48), _block(48, 32, 1))
        self.up_eighth = _block(32, 32)
        self.up_quarter = _block(32, 16)
        self.flow = _quiet(_convolution(16, 2))
        self.mask = _quiet(_convolution(16, 1))

    def forward(self, first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
        costs = self.compare(torch.cat([self.head(first), self.head(second)], 1))
        views = torch.cat([self.pool_views(view) for view in (first, second)], 1)
        quarter = self.quarter(self.pool_costs(costs)) + 0.2 * self.context(views)
        eighth = self.eighth(quarter)
        x = self.up_eighth(eighth + functional.interpolate(self.sixteenth(eighth), scale_factor=2))
        x = self.up_quarter(quarter + functional.interpolate(x, scale_factor=2))
        return self.flow(x), self.mask(x)


def load(checkpoint: Path) -> Generator:
    """With the weight normalisation folded into plain weights."""
    network = Generator()
    network.load_state_dict(torch.load(checkpoint))
    for module in list(network.modules()):
        if parametrize.is_parametrized(module):
            parametrize.remove_parametrizations(module, "weight")
    return network.eval()


class Discriminator(nn.Module):
    """Scores patches as real (1) or stitched (0), ending in parallel 1x1 networks-in-network."""

    def __init__(self) -> None:
        super().__init__()

        def layer(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Module:
            return nn.Sequential(_convolution(inputs, outputs, kernel, stride), nn.LeakyReLU(0.2))

        self.stack = nn.Sequential(layer(3, 16, 4, 2), layer(16, 32, 4, 2), layer(32, 48, 4, 2))
        self.shallow = layer(48, 16, 1)
        self.deep = nn.Sequential(layer(48, 32, 1), layer(32, 16, 1))
        self.score = _convolution(32, 1, 1)

    def forward(self, images: Tensor) -> Tensor:
        x = self.stack(4 * (images - 0.5))
        return self.score(torch.cat([self.shallow(x), self.deep(x)], 1))
