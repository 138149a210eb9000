from pathlib import Path
from typing import Annotated

import typer

from edge_agent.cli import options


def command(
    video: Annotated[
        Path | None, typer.Argument(help="A clip from your camera, instead of a made-up scene.")
    ] = None,
    config: options.ConfigFile = None,
    seconds: Annotated[
        float, typer.Option(min=0.1, max=3600, help="How long the detector is kept busy.")
    ] = 20,
    as_json: options.Json = False,
) -> None:
    """Measure the rate that this device sustains."""
    from contextlib import suppress
    from dataclasses import asdict

    from edge_agent.cli.asking import Local, show
    from edge_agent.cli.output import complain, progress_bar
    from edge_agent.domain.errors import InputError
    from edge_agent.setup.bench import describe, measure

    local = Local(config)
    with suppress(InputError):
        local.ask("status")
        complain("the daemon is running, so each will slow the other a little")
    with progress_bar("Measuring") as progress:
        measured = measure(local.config, video, seconds, progress)
    show(asdict(measured), as_json, lambda _: describe(measured, local.config))
