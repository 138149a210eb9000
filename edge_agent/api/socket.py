"""The daemon's end of the Unix socket."""

import asyncio
import os
import pwd
import socket
import struct
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

from edge_agent.domain.errors import InputError
from edge_agent.service.local import address
from edge_agent.service.messages import LARGEST_REQUEST, read_request, refusal, respond
from edge_agent.service.service import Service

_READ_SECONDS = 5


def listen(data_dir: Path) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX)
    try:
        listener.bind(address(data_dir))
    except OSError:
        listener.close()
        raise InputError(f"{data_dir}: another edge-agent is using this data folder") from None
    listener.listen()
    return listener


def _is_trusted(peer: socket.socket) -> bool:
    """Root, the daemon's own user, or a member of its group."""
    credentials = peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("iII"))
    _, user, group = struct.unpack("iII", credentials)
    if user in (0, os.getuid()):
        return True
    with suppress(KeyError):
        return os.getgid() in os.getgrouplist(pwd.getpwuid(user).pw_name, group)
    return False


@asynccontextmanager
async def serve_socket(service: Service, listener: socket.socket) -> AsyncIterator[None]:
    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, ValueError, asyncio.CancelledError):
            line = await asyncio.wait_for(reader.readline(), _READ_SECONDS)
            try:
                if not _is_trusted(writer.get_extra_info("socket")):
                    raise InputError("permission denied; use sudo, or join the edge-agent group")
                response = await respond(service, read_request(line), "command line")
            except InputError as error:
                response = refusal(None, error)
            writer.write(response.encode() + b"\n")
            await writer.drain()

    with closing(await asyncio.start_unix_server(answer, sock=listener, limit=2 * LARGEST_REQUEST)):
        yield
