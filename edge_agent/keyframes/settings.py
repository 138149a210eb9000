"""The `[keyframes]` table."""

from typing import Annotated, Literal

from pydantic import Field

from edge_agent.settings import AnyCase, Settings

CAPACITY = 200
MOST_KEYFRAMES = 1000


class KeyframeSettings(Settings):
    method: Annotated[Literal["auto", "scc", "msr"], AnyCase] = "auto"
    capacity: int = Field(default=CAPACITY, ge=2, le=MOST_KEYFRAMES)
    """The most keyframes that are kept."""
    scc_distance: float = Field(default=25.0, gt=0)
    """For `scc`: the distance from the last keyframe, in RGB moments, that makes a new one."""
    msr_share: float = Field(default=0.9995, gt=0, lt=1)
    """For `msr`: a frame is added when the keyframes reconstruct less than this share of it."""
