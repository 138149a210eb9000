"""The streaming interface. A method's dataclass arguments are its parameters."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Annotated

import numpy as np
from pydantic import Field

Share = Annotated[float, Field(gt=0, le=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Method(ABC):
    """Sees each frame once, in order."""

    def __post_init__(self) -> None:
        self.frames: list[int] = []
        """The indices chosen so far. Some methods replace earlier choices."""

    @abstractmethod
    def offer(self, index: int, features: np.ndarray) -> None: ...

    def flush(self) -> None:  # noqa: B027
        """The stream has ended: decide on what was waiting."""

    def summarise(self, stream: Iterable[np.ndarray]) -> list[int]:
        for index, features in enumerate(stream):
            self.offer(index, np.asarray(features, np.float64))
        self.flush()
        return sorted(set(self.frames))


class Immediate(Method):
    """Decides on each frame as it arrives, for good."""

    @abstractmethod
    def admits(self, features: np.ndarray) -> bool: ...

    def offer(self, index: int, features: np.ndarray) -> None:
        if self.admits(features):
            self.frames.append(index)


class Batched(Method):
    """Decides on `batch` frames at a time."""

    batch: int

    def __post_init__(self) -> None:
        super().__post_init__()
        self._waiting: dict[int, np.ndarray] = {}

    @abstractmethod
    def take(self, indices: list[int], batch: np.ndarray) -> None: ...

    def offer(self, index: int, features: np.ndarray) -> None:
        self._waiting[index] = features
        if len(self._waiting) >= self.batch:
            self.flush()

    def flush(self) -> None:
        waiting, self._waiting = self._waiting, {}
        if waiting:
            self.take(list(waiting), np.array(list(waiting.values())))


def cosine(a: np.ndarray, b: np.ndarray) -> float:
    """Two zero vectors are alike, and one is unlike anything else."""
    lengths = float(np.linalg.norm(a) * np.linalg.norm(b))
    return float(a @ b) / lengths if lengths else float(not (a.any() or b.any()))
