"""Settings for cameras and recording."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from edge_agent.settings import AnyCase, Settings, beside_configuration

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*)://", re.IGNORECASE)
Side = Annotated[int, Field(ge=32, le=8192)]


class CameraSettings(Settings):
    source: str = Field(min_length=1, repr=False)
    size: tuple[Side, Side] = (1280, 720)
    """With `rate`, what a CSI or USB camera is asked for."""
    rate: int = Field(15, ge=1, le=120)
    format: Annotated[Literal["mjpeg", "h264", "yuyv422"], AnyCase] = "mjpeg"
    rotate: Literal[0, 90, 180, 270] = 0
    """Degrees clockwise that make the picture upright."""
    password_secret: str | None = None
    """The name of the secret that holds an RTSP camera's password."""

    @field_validator("source")
    @classmethod
    def _understood(cls, source: str, info: ValidationInfo) -> str:
        source = source.strip()
        if scheme := _SCHEME.match(source):
            if scheme[1].lower() not in ("rtsp", "rtsps"):
                raise ValueError("must be csi:N, a /dev path, an rtsp:// address or a video file")
            return scheme[1].lower() + source[scheme.end(1) :]
        if source.lower().startswith("csi:"):
            if not source[4:].strip().isdecimal():
                raise ValueError("a CSI camera is csi:0, csi:1 and so on")
            return f"csi:{int(source[4:])}"
        if re.search(r":.*@", source) and not beside_configuration(Path(source), info).exists():
            raise ValueError("a network camera's address starts with rtsp://")
        return str(beside_configuration(Path(source), info))

    @model_validator(mode="after")
    def _has_a_user(self) -> Self:
        if self.password_secret and not (self.kind == "rtsp" and "@" in self.source):
            raise ValueError("password_secret needs a source such as rtsp://user@camera/stream")
        return self

    @property
    def kind(self) -> Literal["csi", "usb", "rtsp", "file"]:
        if self.source.startswith("csi:"):
            return "csi"
        if _SCHEME.match(self.source):
            return "rtsp"
        return "usb" if self.source.startswith(("/dev/video", "/dev/v4l")) else "file"

    @property
    def turns(self) -> int:
        """Quarter turns anticlockwise."""
        return -self.rotate // 90 % 4

    @property
    def name(self) -> str:
        """The source without anything that could be secret: some cameras put it in the path."""
        if self.kind != "rtsp":
            return self.source
        scheme, _, rest = self.source.partition("://")
        login, _, address = rest.rpartition("@")
        host = re.match(r"[\w.\-]+(:\d+)?(?=/|$)", address)
        return f"{scheme}://{host[0] if host and '=' not in login else 'camera'}"


class RecordingSettings(Settings):
    enabled: bool = True
    before: float = Field(5, ge=0, le=15)
    after: float = Field(10, ge=0, le=120)
