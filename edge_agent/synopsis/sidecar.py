"""The file beside a synopsis that maps a place and a frame back to a tube and a time."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from edge_agent.domain.geometry import Size
from edge_agent.domain.time import Micros
from edge_agent.synopsis.act import Act
from edge_agent.synopsis.parts import runs
from edge_agent.synopsis.settings import RATE

VERSION = 1
_TOLERANCE = np.array([2, 2, 2, 2, 100])
"""How far interpolating between keys may be off: pixels for the edges, then milliseconds."""


def write_sidecar(
    path: Path,
    acts: Sequence[Act],
    size: Size,
    period: tuple[Micros, Micros],
    clock: Callable[[Micros], str],
) -> None:
    """Written a placement at a time; docs/synopsis.md describes the format."""
    encode = json.JSONEncoder(separators=(",", ":")).encode
    frames = acts[-1].first + acts[-1].frames
    head = {"version": VERSION, "rate": RATE, "size": size, "frames": frames, "period": period}
    with path.open("w") as file:
        file.write(encode(head).removesuffix("}") + ',"placements":[')
        for index, entry in enumerate(e for act in acts for e in _entries(act, clock)):
            file.write(("," if index else "") + "\n" + encode(entry))
        file.write("]}\n")


def _entries(act: Act, clock: Callable[[Micros], str]) -> Iterator[dict[str, object]]:
    for strand in act.drawn():
        for first, stop in runs(strand.visible):
            times = strand.times[first:stop]
            boxes = strand.boxes[first:stop] + act.stage.corner * 2
            rows = np.column_stack([boxes, (times - times[0]) // 1000])
            frame = act.first + strand.slot.frame + first + 1
            yield {
                "tube": strand.tube.id,
                "label": strand.tube.label,
                "rules": sorted(strand.tube.rules),
                "part": [strand.member.number, strand.member.of],
                "time": int(times[0]),
                "clock": clock(int(times[0])),
                "keys": [[frame + key, *rows[key].tolist()] for key in _keys(rows)],
            }


def _keys(rows: np.ndarray) -> list[int]:
    """Few rows, from which the rest can be interpolated: each key reaches as far as it can."""
    keys = [0]
    while (start := keys[-1]) < len(rows) - 1:
        ahead = (rows[start + 1 :] - rows[start]) / _TOLERANCE
        steps = np.arange(1, len(ahead) + 1)[:, None]
        lowest = np.maximum.accumulate((ahead - 1) / steps)
        highest = np.minimum.accumulate((ahead + 1) / steps)
        fits = ((lowest <= ahead / steps) & (ahead / steps <= highest)).all(1)
        keys.append(start + 1 + int(np.flatnonzero(fits)[-1]))
    return keys
