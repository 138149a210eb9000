"""Nothing that fails is passed over in silence, or reported as done."""

import sqlite3
import threading
from contextlib import closing, contextmanager

import pytest

from edge_agent.api import mqtt as mqtt_api
from edge_agent.domain.errors import InputError
from edge_agent.store.alerts import Alerts
from tools.rig import servers
from tools.rig.scenes import walk
from tools.rig.servers import wait_for

ZONE = {"camera": 0, "name": "till", "points": [[0, 0], [90, 0], [0, 90]]}


@contextmanager
def refusing(folder, table):
    """Until it ends, the database fails every write to that table."""
    with closing(sqlite3.connect(folder / "data/alerts.db", timeout=30)) as database:
        database.execute(
            f"CREATE TRIGGER refuse BEFORE INSERT ON {table} "
            "BEGIN SELECT raise(ABORT, 'disk I/O error'); END"
        )
        yield
        database.execute("DROP TRIGGER refuse")


def test_areas_that_cannot_be_saved_are_refused_and_not_used(device, tmp_path):
    with device() as daemon, refusing(tmp_path, "state"):
        with pytest.raises(InputError, match="disk I/O error"):
            daemon.ask("draw", zones=[ZONE])
        assert daemon.ask("areas")["drawn"]["zones"] == []


def test_a_snooze_that_cannot_be_saved_is_refused(device, tmp_path):
    with device() as daemon, refusing(tmp_path, "state"):
        with pytest.raises(InputError, match="disk I/O error"):
            daemon.ask("snooze", minutes=5)
        assert not daemon.ask("status")["snoozed_until"]


def test_arming_that_cannot_be_saved_holds_says_so_and_is_saved_later(device, tmp_path):
    with device() as daemon:
        with refusing(tmp_path, "armings"):
            with pytest.raises(InputError, match="it is armed, but a restart would undo that"):
                daemon.ask("arm")
            assert daemon.ask("status")["armed"]
        wait_for(lambda: daemon.ask("armings")["items"][0]["armed"])


def test_a_write_that_nobody_waits_for_is_logged_and_reported_if_it_fails(
    device, mqtt, monkeypatch, caplog
):
    with device(mqtt) as daemon:
        monkeypatch.setattr(Alerts, "add_picture", lambda *_: 1 / 0)
        daemon.raise_alert()
        assert "internal error" in wait_for(lambda: daemon.problems().get("disk"), 10)
    assert "storing an alert failed" in caplog.text and "ZeroDivisionError" in caplog.text


def test_an_exception_on_the_brokers_thread_is_logged_and_the_thread_goes_on(
    device, mqtt, listener, monkeypatch, caplog
):
    with device(mqtt):
        wait_for(lambda: listener.on("status"))
        with monkeypatch.context() as patch:
            patch.setattr(mqtt_api, "read_request", lambda _: 1 / 0)
            listener.send("{}")
            wait_for(lambda: "ZeroDivisionError" in caplog.text, 10)
        assert listener.ask("status")["ok"]


def test_a_snapshot_that_the_broker_refuses_is_not_recorded_as_sent(device, needs, tmp_path):
    needs("mosquitto")
    leaves = ("alert", "availability", "status", "request")
    (tmp_path / "acl").write_text("".join(f"topic edge-agent/porch/{leaf}\n" for leaf in leaves))
    with (
        servers.mosquitto(tmp_path, f"allow_anonymous true\nacl_file {tmp_path}/acl") as broker,
        device(f"[mqtt]\nport = {broker.port}\n") as daemon,
    ):
        alert = daemon.raise_alert()
        fate = lambda: daemon.ask("alert", alert=alert)["delivery"].get("mqtt", "")  # noqa: E731
        wait_for(lambda: fate().startswith("sent"))
        assert "refused a snapshot" in fate()
        assert "ACL" in wait_for(lambda: daemon.health("mqtt"))[0]["message"]


def test_video_that_a_stop_abandons_raises_a_health_alert(device, painted, monkeypatch, caplog):
    stuck, recovered = threading.Event(), threading.Event()
    monkeypatch.setattr(threading, "excepthook", (crashes := []).append)
    with device() as daemon, monkeypatch.context() as patch:
        patch.setattr("os.fdatasync", lambda _: stuck.set() or recovered.wait())
        painted.play(walk(0.5, 30))
        wait_for(stuck.is_set)
        daemon.stop(speed=3)
        wait_for(daemon._loop.is_closed)
        recovered.set()
    wait_for(lambda: "clips 0" not in [thread.name for thread in threading.enumerate()])
    assert not crashes
    assert "video could not be saved" in caplog.text
    with device() as daemon:
        assert wait_for(lambda: daemon.health("video lost"))
