from edge_agent.cli import options


def command(config: options.ConfigFile = None) -> None:
    """Show the password that was generated for the review page. Needs sudo."""
    from edge_agent.api.web.keys import generated_password
    from edge_agent.domain.errors import InputError

    device = options.device_config(config)
    if device.web is None:
        raise InputError("web: the page is off; add [web] to the configuration and restart")
    print(generated_password(device.data_dir))
