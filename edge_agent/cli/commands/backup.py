from pathlib import Path
from typing import Annotated

import typer

from edge_agent.cli import options


def command(
    file: Annotated[Path, typer.Argument(help="The ZIP file to write.")],
    config: options.ConfigFile = None,
    secrets: Annotated[
        bool, typer.Option("--secrets", help="Include passwords and tokens, unencrypted.")
    ] = False,
) -> None:
    """Save the settings, zones and calibration, for `restore` on a replacement."""
    from edge_agent.config import DEFAULT_PATH
    from edge_agent.setup.backup import back_up

    left_out = back_up(config or DEFAULT_PATH, file, with_secrets=secrets)
    print(f"Saved {file}", *(f"Left out: {name}" for name in left_out), sep="\n")
