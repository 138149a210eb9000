from typing import Annotated

import typer

from edge_agent.cli import options


def command(
    minutes: Annotated[float, typer.Argument(help="0 ends a snooze.")] = 60,
    weapons: Annotated[bool, typer.Option("--weapons", help="Weapon texts too.")] = False,
    config: options.ConfigFile = None,
    as_json: options.Json = False,
) -> None:
    """Hold back texts for a while. They are counted in the next one."""
    from edge_agent.cli.asking import Local, show

    result = Local(config).ask("snooze", minutes=minutes, weapons=weapons)
    until = result["snoozed_until"]
    show(result, as_json, lambda _: f"Snoozed until {until}" if until else "Not snoozed")
