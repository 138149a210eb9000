from edge_agent.cli import options


def command(config: options.ConfigFile = None, as_json: options.Json = False) -> None:
    """Stop intrusion alerts. Weapons are still watched."""
    from edge_agent.cli.asking import Local, show

    show(Local(config).ask("disarm"), as_json, lambda _: "Disarmed")
