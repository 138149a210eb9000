"""Settings for the review page."""

from edge_agent.alerts.settings import Port, WebAddress
from edge_agent.settings import Settings


class WebSettings(Settings):
    host: str = "0.0.0.0"
    port: Port = 8080
    public_url: WebAddress | None = None
    """Where the page is reached from outside. With it, texts carry a link."""
