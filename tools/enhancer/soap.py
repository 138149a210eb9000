"""SOAP (Vyas et al. 2024): Adam, run in the eigenbases of the gradient's row and column covariance.

For layers this small the extra work is slight, and it needs several times fewer steps than Adam.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM, _MEMORY = 0.95, 0.99
_REFRESH = 40
"""Steps between updates of the bases."""


class Soap(torch.optim.Optimizer):
    def __init__(self, weights: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                direction = _direction(weight.grad.flatten(1), self.state[weight])
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(direction.view(weight.shape), alpha=group["lr"])


def _direction(gradient: Tensor, state: dict[str, Any]) -> Tensor:
    if not state:
        state.update(count=0, mean=torch.zeros_like(gradient), power=torch.zeros_like(gradient))
        state.update(rows=gradient @ gradient.T, columns=gradient.T @ gradient)
    if state["count"] % _REFRESH == 0 or state["count"] < _REFRESH:
        _refresh_bases(state)
    state["count"] += 1
    left, right = state["left"], state["right"]
    state["mean"].lerp_(gradient, 1 - _MOMENTUM)
    state["power"].lerp_((left.T @ gradient @ right).square_(), 1 - _MEMORY)
    state["rows"].addmm_(gradient, gradient.T, beta=_MEMORY, alpha=1 - _MEMORY)
    state["columns"].addmm_(gradient.T, gradient, beta=_MEMORY, alpha=1 - _MEMORY)
    correction = (1 - _MEMORY ** state["count"]) ** 0.5 / (1 - _MOMENTUM ** state["count"])
    step = (left.T @ state["mean"] @ right).div_(state["power"].sqrt().add_(1e-12))
    return (left @ step @ right.T).mul_(correction)


def _refresh_bases(state: dict[str, Any]) -> None:
    """Recompute both bases, and carry Adam's second moment over into them."""
    left, right = (_eigenvectors(state[name]) for name in ("rows", "columns"))
    if "left" in state:
        turn_left, turn_right = left.T @ state["left"], state["right"].T @ right
        state["power"] = turn_left.square() @ state["power"] @ turn_right.square()
    state.update(left=left, right=right)


def _eigenvectors(covariance: Tensor) -> Tensor:
    unit = covariance / (covariance.trace() + 1e-30)
    return torch.linalg.eigh(unit + 1e-8 * torch.eye(len(unit), device=unit.device))[1]
