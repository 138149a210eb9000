"""The `[panorama]` table."""

from edge_agent.settings import Settings


class PanoramaSettings(Settings):
    join: bool = True
    """False for separate views, such as a door and a till, which are shown side by side."""
    network: bool = True
    """Whether the generator aligns and blends the overlap."""
