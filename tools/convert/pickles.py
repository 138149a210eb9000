"""Reading a checkpoint without running anything that it names."""

import warnings
from pathlib import Path
from typing import Any

import torch

from edge_agent.domain.errors import InputError


class Record:
    """Stands in for any class or function that a file names. It only keeps the saved state."""

    state: Any = None

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        self.state = state

    @property
    def kind(self) -> str:
        return type(self).__name__

    def members(self) -> dict[str, Any]:
        """What were a module's attributes, parameters, buffers and children."""
        state = self.state
        return {**state, **state["_parameters"], **state["_buffers"], **state["_modules"]}


def read_checkpoint(path: Path) -> Any:
    """PyTorch's restricted loader makes the tensors and containers. All else becomes a Record."""
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            names = torch.serialization.get_unsafe_globals_in_checkpoint(file)
            file.seek(0)
            stand_ins: list = [(type(n.rpartition(".")[2], (Record,), {}), n) for n in names]
            with torch.serialization.safe_globals(stand_ins):
                return torch.load(file, "cpu", weights_only=True)
        except Exception as error:  # a damaged pickle can raise nearly anything
            raise InputError(
                f"{path}: not a whole PyTorch checkpoint that can be read without running code"
            ) from error
