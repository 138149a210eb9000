"""The four-convolution network of Muhammad et al., Table 2."""

from itertools import pairwise

from torch import Tensor, nn

from edge_agent.domain.geometry import Size

_KERNELS = (128, 64, 32, 16)
REDUCTION = 2 ** len(_KERNELS)


class ActivityNetwork(nn.Module):
    """BGR in 0..1 to one logit per class.

    Batch normalisation and dropout are ours. They steady training, and vanish on conversion.
    """

    def __init__(self, classes: int, size: Size) -> None:
        super().__init__()
        # The first layer's output is so large that normalising it would double the training time.
        layers: list[nn.Module] = [
            nn.Conv2d(3, _KERNELS[0], 3, padding=1),
            nn.MaxPool2d(2),
            nn.ReLU(),
        ]
        for inputs, outputs in pairwise(_KERNELS):
            convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
            layers += [convolution, nn.BatchNorm2d(outputs), nn.MaxPool2d(2), nn.ReLU()]
        self.convolutions = nn.Sequential(*layers)
        self.dense = nn.Sequential(
            nn.Flatten(),
            nn.Linear(_KERNELS[-1] * (size[0] // REDUCTION) * (size[1] // REDUCTION), 500),
            nn.ReLU(),
            nn.Linear(500, 1000),
            nn.ReLU(),
            nn.Dropout(0.3),
            nn.Linear(1000, classes),
        )

    def forward(self, images: Tensor) -> Tensor:
        return self.dense(self.convolutions(images))
