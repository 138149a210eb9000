"""The two pictures of an activity summary, drawn with OpenCV alone."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from edge_agent.domain.time import SECOND, Micros, elapsed_text
from edge_agent.keyframes.attention import ActivityKeyframe
from edge_agent.keyframes.sheet import GROUND, contact_sheet
from edge_agent.media.images import draw_label

Keyframes = Mapping[str, Sequence[ActivityKeyframe]]

_LEFT, _WIDTH, _RIGHT = 40, 1100, 40
_TITLE, _STRIP, _AXIS = 32, 70, 40
_PANEL, _GUIDE = (44, 44, 44), (120, 120, 120)
_LOW, _HIGH, _MARK = (130, 100, 70), (250, 180, 90), (60, 200, 255)
_TICKS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600)


def activity_sheet(keyframes: Keyframes) -> np.ndarray:
    """A titled contact sheet for each activity, one below the other."""
    sections = []
    for name, frames in keyframes.items():
        sheet = contact_sheet(
            (k.tile, f"{elapsed_text(k.time)}  {k.score:.2f}", False) for k in frames
        )
        sheet = _padded(sheet, top=_TITLE + 4)
        draw_label(sheet, name, 2, _TITLE + 4, height=18)
        sections.append(sheet)
    if not sections:
        return contact_sheet([])
    width = max(section.shape[1] for section in sections)
    return np.vstack([_padded(section, right=width - section.shape[1]) for section in sections])


def attention_plot(
    times: np.ndarray,
    scores: Mapping[str, np.ndarray],
    significant: float,
    keyframes: Keyframes,
) -> np.ndarray:
    """A strip per activity: attention over time, bright where significant, a dot per keyframe."""
    plot = np.full(
        (len(scores) * (_TITLE + _STRIP) + _AXIS, _LEFT + _WIDTH + _RIGHT, 3), GROUND, np.uint8
    )
    end = max(int(times[-1]), SECOND)
    # Each column shows the highest score in its stretch, so a brief activity stays visible.
    firsts = np.searchsorted(times, np.linspace(0, end, _WIDTH), side="right") - 1
    levels = np.linspace(1, 0.01, _STRIP)[:, None]
    for row, (name, values) in enumerate(scores.items()):
        top = row * (_TITLE + _STRIP) + _TITLE
        peaks = np.maximum.reduceat(values, firsts.clip(min=0))
        strip = plot[top : top + _STRIP, _LEFT : _LEFT + _WIDTH]
        strip[:] = _PANEL
        strip[levels <= peaks] = _LOW
        strip[(levels <= peaks) & (peaks >= significant)] = _HIGH
        strip[round((1 - significant) * (_STRIP - 1)), ::4] = _GUIDE
        draw_label(plot, name, _LEFT - 3, top - 5, height=14)
        draw_label(plot, "1", _LEFT - 22, top + 14, height=10)
        draw_label(plot, "0", _LEFT - 22, top + _STRIP + 2, height=10)
        for keyframe in keyframes.get(name, ()):
            centre = (_column(keyframe.time, end), top + round((1 - keyframe.score) * _STRIP))
            cv2.circle(plot, centre, 4, _MARK, cv2.FILLED, cv2.LINE_AA)
    _draw_axis(plot, end)
    return plot


def _draw_axis(plot: np.ndarray, end: Micros) -> None:
    seconds = next((tick for tick in _TICKS if end <= 12 * tick * SECOND), end // SECOND // 12)
    top = len(plot) - _AXIS
    for time in range(0, end + 1, seconds * SECOND):
        plot[top : top + 6, _column(time, end)] = _GUIDE
        draw_label(plot, elapsed_text(time), _column(time, end) - 18, top + 28, height=11)


def _column(time: Micros, end: Micros) -> int:
    return _LEFT + (_WIDTH - 1) * time // end


def _padded(image: np.ndarray, top: int = 0, right: int = 0) -> np.ndarray:
    return cv2.copyMakeBorder(image, top, 0, 0, right, cv2.BORDER_CONSTANT, value=GROUND)
