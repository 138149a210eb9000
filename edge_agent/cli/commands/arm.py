from edge_agent.cli import options


def command(config: options.ConfigFile = None, as_json: options.Json = False) -> None:
    """Raise an alert for anyone who enters, until disarmed or the schedule next changes."""
    from edge_agent.cli.asking import Local, show

    show(Local(config).ask("arm"), as_json, lambda _: "Armed")
