from edge_agent.cli import options


def command(config: options.ConfigFile = None) -> None:
    """Watch the cameras until stopped. This is what the systemd unit runs."""
    import asyncio
    import logging
    import os

    from edge_agent.config import DEFAULT_PATH
    from edge_agent.daemon.lifecycle import serve
    from edge_agent.daemon.memory import share_one_heap
    from edge_agent.daemon.systemd import attach
    from edge_agent.setup.account import give_up_root

    give_up_root(config or DEFAULT_PATH)
    share_one_heap()
    os.umask(0o027)
    asyncio.run(serve(config or DEFAULT_PATH, attach()))
    logging.shutdown()
    os._exit(0)  # a camera's thread may be stuck in a driver, and must not hold up the exit
