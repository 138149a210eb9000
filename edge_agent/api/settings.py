"""Settings for the review page."""

from typing import Annotated

from pydantic import AfterValidator, Field

from edge_agent.alerts.settings import Port, WebAddress
from edge_agent.settings import Settings


def _plain(address: str) -> str:
    if set(address) & set("?#@"):
        raise ValueError("must have no ?, # or @, since links begin with it")
    return address


class WebSettings(Settings):
    host: str = Field("0.0.0.0", pattern=r"^[\w.:%\-]+$")
    port: Port = 8080
    public_url: Annotated[WebAddress, AfterValidator(_plain)] | None = None
    """Where the page is reached from outside. With it, texts carry a link."""
    link_hours: float = Field(24, gt=0, le=30 * 24)
    """How long such a link opens its alert without the password."""
