"""Telling systemd how the service is doing, and logging to its journal."""

import logging
import os
import sys
from collections.abc import Callable

from edge_agent.domain.errors import InputError

Notify = Callable[[str], object]


def attach() -> Notify:
    """Set up logging, and return the way to send a notification such as READY=1."""
    handler: logging.Handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    notify: Notify = lambda _: None  # noqa: E731
    if "NOTIFY_SOCKET" in os.environ:
        try:
            from systemd import daemon, journal
        except ImportError:
            raise InputError(
                "running under systemd needs systemd-python: apt's python3-systemd, or pip's"
                " edge-agent[systemd]"
            ) from None
        notify = daemon.notify
        if "JOURNAL_STREAM" in os.environ:
            handler = journal.JournalHandler(SYSLOG_IDENTIFIER="edge-agent")
    logging.basicConfig(level=logging.WARNING, format="%(message)s", handlers=[handler])
    logging.getLogger("edge_agent").setLevel(logging.INFO)
    return notify
