"""What resumable training runs share: their saved state, and their validation curve."""

import csv
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch


def save(state: Mapping[str, object], path: Path) -> None:
    """Write so that an interruption leaves the previous file."""
    partial = path.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(path)


class Run:
    """A folder with `state.pt` to resume from, `weights.pt` to ship and `curve.csv`."""

    def __init__(
        self, folder: Path, parts: Mapping[str, Any], device: torch.device, workers: int = 1
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._parts, self._workers = folder, parts, workers
        self.step, self._seconds = 0, 0.0
        if (folder / "state.pt").exists():
            state = torch.load(folder / "state.pt", device)
            self.step, self._seconds = state["step"], state["seconds"]
            for name, part in parts.items():
                part.load_state_dict(state[name])
        self._began = time.process_time()

    @property
    def seconds(self) -> float:
        """Of CPU time, over every sitting. Each worker is taken to have used as much as this."""
        return self._seconds + (time.process_time() - self._began) * self._workers

    def save(self, step: int, weights: Mapping[str, torch.Tensor]) -> None:
        states = {name: part.state_dict() for name, part in self._parts.items()}
        save({"step": step, "seconds": self.seconds, **states}, self._folder / "state.pt")
        save({name: value.half() for name, value in weights.items()}, self._folder / "weights.pt")

    def record(self, step: int, figures: Mapping[str, float]) -> None:
        row = {"step": step, "cpu_hours": self.seconds / 3600, **figures}
        with (self._folder / "curve.csv").open("a", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            if not file.tell():
                writer.writerow(row)
            writer.writerow(round(value, 3) for value in row.values())
        print(", ".join(f"{name} {round(value, 3)}" for name, value in row.items()), flush=True)
