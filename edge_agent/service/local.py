"""The command line's end of the daemon's Unix socket: a line of JSON each way."""

import hashlib
import json
import os
import socket
from pathlib import Path
from typing import Any

from edge_agent.domain.errors import InputError

_SECONDS = 600


class NotRunning(InputError):
    """No daemon has this data folder."""


def address(data_dir: Path) -> str:
    """An abstract name, which exists even while the data folder's disk is missing."""
    return "\0edge-agent-" + hashlib.sha256(os.fsencode(os.path.realpath(data_dir))).hexdigest()


def ask(data_dir: Path, op: str, **values: object) -> dict[str, Any]:
    """Run one operation of the service. Its refusal raises InputError."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(_SECONDS)
        if connection.connect_ex(address(data_dir)):
            raise NotRunning(
                f"edge-agent is not running on {data_dir}; see systemctl status edge-agent"
            )
        connection.sendall(json.dumps({"op": op, **values}).encode() + b"\n")
        with connection.makefile("rb") as lines:
            line = lines.readline()
    if not line:
        raise NotRunning("edge-agent stopped before it answered; try again")
    return result_of(json.loads(line))


def result_of(response: dict[str, Any]) -> dict[str, Any]:
    if not response.get("ok"):
        raise InputError(str(response.get("error")))
    return response["result"]
