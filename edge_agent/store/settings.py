"""Settings for what is kept. A gigabyte is 10^9 bytes."""

from pydantic import Field

from edge_agent.settings import Settings

GIGABYTE = 10**9


class StorageSettings(Settings):
    quota_gb: float = Field(16, gt=0)
    free_gb: float = Field(1, ge=0)
    """Space to leave free, or a tenth of the disk if that is less."""
    days: float = Field(30, gt=0, le=36_500)
    daily_write_gb: float = Field(5, gt=0)
