"""ResNet-18 (He et al., 2016), laid out to take the ImageNet weights of `timm/resnet18.a1_in1k`."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.append(nn.Conv2d(inputs, outputs, 1, stride, bias=False))
            self.downsample.append(nn.BatchNorm2d(outputs))

    def forward(self, x: Tensor) -> Tensor:
        residual = self.bn2(self.conv2(functional.relu(self.bn1(self.conv1(x)))))
        return functional.relu(residual + self.downsample(x))


class ResNet18(nn.Module):
    """Takes BGR in 0..1."""

    mean: Tensor

    def __init__(self, classes: int = 1000) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor([0.406, 0.456, 0.485]).view(3, 1, 1), False)
        self.conv1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.Sequential(Block(max(64, width // 2), width), Block(width, width))
            for width in (64, 128, 256, 512)
        )
        self.fc = nn.Linear(512, classes)

    def features(self, images: Tensor, depth: int = 4) -> Tensor:
        """The output of the first `depth` of the four stages."""
        x = functional.relu(self.bn1(self.conv1(images - self.mean)))
        x = functional.max_pool2d(x, 3, 2, 1)
        for stage in (self.layer1, self.layer2, self.layer3, self.layer4)[:depth]:
            x = stage(x)
        return x

    def forward(self, images: Tensor) -> Tensor:
        return self.fc(self.features(images).mean((2, 3)))


def pretrained_resnet18() -> ResNet18:
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    weights = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    deviation = torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1)
    weights["conv1.weight"] = (weights["conv1.weight"] / deviation).flip(1)
    network = ResNet18()
    network.load_state_dict(weights)
    return network.eval()
