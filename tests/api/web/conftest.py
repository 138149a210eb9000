import json
from base64 import b64encode
from contextlib import closing
from http.client import HTTPConnection
from types import SimpleNamespace

import pytest

from edge_agent.domain.time import utc_now
from tools.rig.records import fill
from tools.rig.servers import LOOPBACK, free_port

PASSWORD = "correct horse ü"


class Site:
    """The page as a program sees it. Paths are sent exactly as they are written."""

    password = PASSWORD

    def __init__(self):
        self.port = free_port()
        self.url = f"http://{LOOPBACK}:{self.port}"

    def settings(self, public_url=None):
        public_url = public_url or self.url
        return f'[web]\nhost = "{LOOPBACK}"\nport = {self.port}\npublic_url = "{public_url}"\n'

    def ask(self, path, method="GET", body=None, *, password=PASSWORD, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        if password:
            headers["Authorization"] = f"Basic {b64encode(f'any:{password}'.encode()).decode()}"
        with closing(HTTPConnection(LOOPBACK, self.port, timeout=60)) as connection:
            connection.request(method, path.removeprefix(self.url), body, headers)
            response = connection.getresponse()
            content = response.read()
        return SimpleNamespace(
            status=response.status,
            headers=response.headers,
            content=content,
            json=lambda: json.loads(content),
        )

    def stranger(self, path, method="GET", body=None, **headers):
        return self.ask(path, method, body, password=None, **headers)

    def command(self, op, values=None, **headers):
        headers = {"Content_Type": "application/json"} | headers
        return self.ask(f"/api/{op}", "POST", values and json.dumps(values), **headers)


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("WEB_PASSWORD", PASSWORD)
    return Site()


@pytest.fixture
def served(device, site, tmp_path):
    """A daemon whose store holds 30 tubes, and three alerts that each have a clip."""
    fill(tmp_path / "data", 30, utc_now())
    with device(site.settings()) as daemon:
        yield daemon
