from pathlib import Path
from typing import Annotated

import typer

from edge_agent.cli import options


def command(
    boot: Annotated[Path, typer.Option(metavar="DIR", help="The boot partition.")] = Path(
        "/boot/firmware"
    ),
    config: options.ConfigFile = None,
) -> None:
    """Take edge-agent.toml off the boot partition. A unit runs this at boot."""
    from edge_agent.config import DEFAULT_PATH
    from edge_agent.setup.first_boot import REPORT, first_boot

    healthy = first_boot(boot, config or DEFAULT_PATH)
    print(f"{'All is well' if healthy else 'A check failed'}; see {boot / REPORT}")
