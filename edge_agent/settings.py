"""What every package's settings have in common."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """Immutable; an unknown key is an error, and errors never quote a value."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
        defer_build=True,
    )
