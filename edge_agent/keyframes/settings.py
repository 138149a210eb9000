"""The `[keyframes]` table."""

from typing import Literal

from pydantic import Field

from edge_agent.settings import Settings


class KeyframeSettings(Settings):
    method: Literal["auto", "scc", "msr"] = "auto"
    capacity: int = Field(default=200, ge=2, le=5000)
    """The most keyframes that are kept."""
    scc_distance: float = Field(default=25.0, gt=0)
    """For `scc`: the distance from the last keyframe, in RGB moments, that makes a new one."""
    msr_share: float = Field(default=0.9995, gt=0, lt=1)
    """For `msr`: a frame is added when the keyframes reconstruct less than this share of it."""
