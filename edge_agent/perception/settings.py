"""Settings for finding and following things."""

from typing import Annotated, Literal

from pydantic import Field

from edge_agent.settings import AnyCase, LocalPath, Settings


class DetectorSettings(Settings):
    model: LocalPath | None = None
    """A model folder to find people with, instead of the shipped one."""
    weapon_model: Literal["shipped"] | LocalPath | None = Field(None, union_mode="left_to_right")
    """A model folder for the close look. By default `model` takes that too."""
    classes: dict[str, Annotated[str, AnyCase]] = Field(default_factory=dict)
    """Our label for each of a model's class names. Classes with no label are ignored."""
    verify: bool = True
    gmac_per_second: float = Field(5.0, ge=0.5, le=10_000)
    frames_per_second: float = Field(8.0, ge=1, le=60)
    """The most frames of each camera that are analysed."""
    threads: int = Field(2, ge=1, le=64)


class ActivitySettings(Settings):
    model: LocalPath | None = None
