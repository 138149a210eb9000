"""Rebuilding an upstream YOLOv7-tiny from the records of its checkpoint."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from edge_agent.domain.errors import InputError
from tools.convert.pickles import Record

_HEADS = ("Detect", "IDetect")
_PLAIN = {"SiLU": nn.SiLU, "ReLU": nn.ReLU, "Identity": nn.Identity}


class _Unsupported(Exception):
    pass


class _Join(nn.Module):
    def forward(self, *maps: Tensor) -> Tensor:
        return torch.cat(maps, 1)


class _Head(nn.Module):
    """Scores and boxes as separate outputs, so that each gets an int8 range of its own."""

    def __init__(self, weight: Tensor, bias: Tensor, anchors: int) -> None:
        super().__init__()
        rows = torch.arange(len(bias)).view(anchors, -1)
        self.scores, self.boxes = (
            _convolution(weight[part.flatten()], bias[part.flatten()])
            for part in (rows[:, 4:], rows[:, :4])
        )

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return self.scores(features), self.boxes(features)


class Upstream(nn.Module):
    """Takes BGR in 0..1, and gives what `edge_agent.perception.heads` decodes."""

    def __init__(self, model: Record) -> None:
        super().__init__()
        members = model.members()
        *body, head = _children(members["model"])
        self.layers = nn.ModuleList(_layer(record, not i) for i, record in enumerate(body))
        if head.kind not in _HEADS:
            raise _Unsupported(head.kind)
        self.sources = [_sources(record) for record in (*body, head)]
        parts, names = head.members(), members["names"]
        self.anchors = parts["anchor_grid"].float().reshape(parts["nl"], -1, 2).tolist()
        self.heads = nn.ModuleList(
            _Head(*_head_weights(parts, level), parts["na"]) for level in range(parts["nl"])
        )
        self.classes = tuple(str(names[index]) for index in range(parts["nc"]))

    def forward(self, images: Tensor) -> list[Tensor]:
        maps: list[Tensor] = []
        for layer, sources in zip(self.layers, self.sources, strict=False):
            maps.append(layer(*(maps[index] for index in sources)) if maps else layer(images))
        levels = zip(self.heads, self.sources[-1], strict=True)
        return [output for head, index in levels for output in head(maps[index])]


def rebuild(model: Record, path: Path) -> Upstream:
    try:
        with torch.no_grad():
            network = Upstream(model).eval()
            network(torch.zeros(1, 3, 64, 64))
    except _Unsupported as error:
        raise InputError(f"{path}: has a {error} layer, which YOLOv7-tiny has not") from error
    except (LookupError, TypeError, ValueError, AttributeError, RuntimeError) as error:
        raise InputError(f"{path}: not a whole YOLOv7-tiny model") from error
    return network


def _children(record: Record) -> list[Record]:
    return list(record.state["_modules"].values())


def _sources(record: Record) -> list[int]:
    """The layers that feed this one; negative numbers count back from it."""
    sources = record.state["f"]
    return [sources] if isinstance(sources, int) else list(sources)


def _layer(record: Record, first: bool = False) -> nn.Module:
    parts = record.members()
    match record.kind:
        case "Conv":
            return nn.Sequential(_folded(parts, first), _layer(parts["act"]))
        case "MP" | "SP" if not first:
            pool = parts["m"].state
            return nn.MaxPool2d(pool["kernel_size"], pool["stride"], pool["padding"])
        case "Concat" if parts["d"] == 1:
            return _Join()
        case "Upsample" if (parts["scale_factor"], parts["mode"]) == (2, "nearest"):
            return nn.Upsample(scale_factor=2)
        case "LeakyReLU":
            return nn.LeakyReLU(parts["negative_slope"])
        case kind if kind in _PLAIN:
            return _PLAIN[kind]()
    raise _Unsupported(record.kind)


def _convolution(weight: Tensor, bias: Tensor, **geometry: Any) -> nn.Conv2d:
    outputs, inputs, height, width = weight.shape
    layer = nn.Conv2d(inputs * geometry.get("groups", 1), outputs, (height, width), **geometry)
    layer.load_state_dict({"weight": weight, "bias": bias})
    return layer


def _folded(parts: dict[str, Any], first: bool) -> nn.Conv2d:
    """With its batch normalisation. The first also turns our BGR into upstream's RGB."""
    saved = parts["conv"].members()
    weight = saved["weight"].float()
    bias = torch.zeros(len(weight)) if saved["bias"] is None else saved["bias"].float()
    if "bn" in parts:
        norm = parts["bn"].members()
        gain = norm["weight"].float() / (norm["running_var"].float() + norm["eps"]).sqrt()
        weight = weight * gain.view(-1, 1, 1, 1)
        bias = (bias - norm["running_mean"].float()) * gain + norm["bias"].float()
    geometry = {name: saved[name] for name in ("stride", "padding", "dilation", "groups")}
    return _convolution(weight.flip(1) if first else weight, bias, **geometry)


def _head_weights(parts: dict[str, Any], level: int) -> tuple[Tensor, Tensor]:
    """Training's head adds a learnt vector before its convolution, and scales by one after it."""
    saved = _children(parts["m"])[level].members()
    weight, bias = saved["weight"].float(), saved["bias"].float()
    if "ia" not in parts or "forward" in parts:  # fusing folds them in, and replaces `forward`
        return weight, bias
    shift, gain = (
        _children(parts[name])[level].members()["implicit"].float().flatten()
        for name in ("ia", "im")
    )
    return weight * gain.view(-1, 1, 1, 1), (bias + weight.flatten(1) @ shift) * gain
