from pathlib import Path
from typing import Annotated

import typer

from edge_agent.cli import options


def command(
    file: Annotated[Path, typer.Argument(help="A file that `backup` wrote.")],
    config: options.ConfigFile = None,
) -> None:
    """Take the settings, zones and calibration from a backup. Recordings stay."""
    from edge_agent.config import DEFAULT_PATH
    from edge_agent.setup.backup import restore
    from edge_agent.setup.installation import next_steps

    path = config or DEFAULT_PATH
    restored = restore(file, path)
    print(f"Restored {restored.device} to {path}", *next_steps(restored, path), sep="\n")
