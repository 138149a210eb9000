"""Files in MOTChallenge's format: frame, id, left, top, width, height, 1, -1, -1, -1."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from edge_agent.domain.geometry import Box
from edge_agent.domain.tube import Tube, TubeSource
from edge_agent.panorama.calibration import Calibration

Row = tuple[int, int, Box]
"""A frame number from 1, a tube's id and its box."""


def write_rows(path: Path, rows: Iterable[Row]) -> None:
    with path.open("w") as file:
        file.writelines(
            f"{frame},{tube},{x:.1f},{y:.1f},{right - x:.1f},{bottom - y:.1f},1,-1,-1,-1\n"
            for frame, tube, (x, y, right, bottom) in rows
        )


def track_rows(tubes: Sequence[Tube], source: TubeSource, frame_times: np.ndarray) -> Iterator[Row]:
    """Each tube's place in the panorama at each frame, in order of frame."""
    calibrations = {
        name: Calibration.from_bytes(source.calibration(name))
        for name in {tube.calibration for tube in tubes}
    }
    tables = [np.empty((0, 6))]
    for tube in tubes:
        path = source.trajectory(tube)
        boxes = path.boxes.copy()
        for camera in np.unique(path.cameras).tolist():
            seen = path.cameras == camera
            boxes[seen] = calibrations[tube.calibration].boxes_to_panorama(camera, boxes[seen])
        frames = np.arange(*frame_times.searchsorted([tube.start, tube.end + 1]))
        sides = [np.interp(frame_times[frames], path.times, side) for side in boxes.T]
        tables.append(np.column_stack([frames + 1, np.full(len(frames), tube.id), *sides]))
    table = np.concatenate(tables)
    for row in table[np.lexsort((table[:, 1], table[:, 0]))]:
        frame, tube_id, *box = row.tolist()
        yield int(frame), int(tube_id), Box(*box)
