"""Submodular optimisation (Elhamifar and De Paolis Kaluza)."""

from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt

from edge_agent.keyframes.methods.base import Batched, Positive
from edge_agent.keyframes.reconstruction import distances


@dataclass
class Scx(Batched):
    """Minimises a batch's summed distance to its nearest keyframes, plus `penalty` per new one.

    The search is the randomised double greedy: one set grows from nothing and another shrinks
    from the whole batch, until they agree.
    """

    batch: PositiveInt = 30
    penalty: Positive = 20.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._keyframes: list[np.ndarray] = []
        self._random = np.random.default_rng(0)

    def take(self, indices: list[int], batch: np.ndarray) -> None:
        within = distances(batch, batch)
        if self._keyframes:
            served = distances(batch, np.array(self._keyframes)).min(axis=1)
        else:  # with nothing to fall back on, choosing nothing must cost more than any choice
            served = np.full(len(batch), within.max() + 2 * self.penalty / len(batch))

        def cost(chosen: np.ndarray) -> float:
            reach = np.minimum(served, within[:, chosen].min(axis=1, initial=np.inf))
            return reach.sum() + self.penalty * chosen.sum()

        growing, shrinking = np.zeros(len(batch), bool), np.ones(len(batch), bool)
        for one in np.eye(len(batch), dtype=bool):
            adding = max(0.0, cost(growing) - cost(growing | one))
            removing = max(0.0, cost(shrinking) - cost(shrinking & ~one))
            if self._random.random() * (adding + removing) <= adding:
                growing |= one
            else:
                shrinking &= ~one
        self._keyframes += list(batch[growing])
        self.frames += [indices[i] for i in np.flatnonzero(growing)]
