from edge_agent.cli import options


def command(config: options.ConfigFile = None, as_json: options.Json = False) -> None:
    """Join the running daemon's cameras again, or say why they cannot be joined."""
    from edge_agent.cli.asking import Local, show

    made = Local(config).ask("calibrate")
    order, (width, height) = ", ".join(map(str, made["order"])), made["size"]
    words = f"Joined cameras {order} on a {made['surface']} canvas of {width} x {height}"
    show(made, as_json, lambda _: words)
