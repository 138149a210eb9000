import json
import re
import subprocess
import sys

import pytest

from edge_agent.media.images import read_image
from tools.paths import ROOT
from tools.rig.servers import wait_for

EDGE_AGENT = [sys.executable, "-m", "edge_agent"]


@pytest.fixture
def start():
    started = []

    def run(*arguments, **options):
        started.append(subprocess.Popen([*EDGE_AGENT, *map(str, arguments)], **options))
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.communicate()


def test_the_daemon_on_real_footage_through_every_command(
    cli, start, campus, configure, broker, listener, tmp_path
):
    config = configure(*campus, more=f"[rules]\narmed = true\n[mqtt]\nport = {broker.port}")

    def ask(*arguments):
        done = cli(*arguments, "--config", config)
        assert done.returncode == 0, done.stderr
        return done.stdout

    daemon = start("run", "--config", config)
    alert = wait_for(lambda: listener.json("alert"))[0]
    assert (alert["rule"], alert["label"]) == ("intrusion", "person")
    assert 0 < alert["source_seconds"] < 8
    wait_for(lambda: listener.ask("status")["result"]["cameras"][1]["state"] == "finished")
    assert ask("disarm") == "Disarmed\n"
    assert "disarmed by command line" in ask("status")
    assert alert["id"] in ask("alerts", "--since", "5m", "--rule", "Intrusion", "--limit", "99")
    assert re.match(r"porch +online +disarmed +\d.* detector [0-9a-f]{12}", ask("query"))
    ask("query", "porch", "snapshot", f"alert={alert['id']}", "--out", tmp_path / "alert.jpg")
    assert read_image(tmp_path / "alert.jpg").shape == (576, 480, 3)
    wait_for(lambda: not listener.ask("status")["result"]["people"])
    assert listener.ask("snapshot")["ok"]
    made = json.loads(ask("synopsis", "--label", "person", "--out", tmp_path / "s.mp4", "--json"))
    ask("query", "porch", "video", f"video={made['video']}", "--out", tmp_path / "fetched.mp4")
    assert (tmp_path / "fetched.mp4").read_bytes() == (tmp_path / "s.mp4").read_bytes()
    assert {alert["rule"] for alert in listener.json("alert")} == {"intrusion"}
    assert json.loads(ask("erase", "--since", "1h", "--until", "now", "--json"))["tubes"] >= 3
    assert listener.ask("alerts")["result"]["items"] == []
    daemon.terminate()
    assert daemon.wait(10) == 0
    assert "not running" in cli("status", "--config", config).stderr


@pytest.mark.parametrize(
    ("sources", "more", "cause"),
    [
        ([], "", "cameras"),
        (["gone.mp4"], "", "gone.mp4"),
        (["csi:0"], '[sms]\nfrom = "+12025550100"\nto = "+12025550143"', "TWILIO_ACCOUNT_SID"),
    ],
)
def test_a_daemon_that_cannot_work_exits_2_with_one_line(cli, configure, sources, more, cause):
    done = cli("run", "--config", configure(*sources, more=more))
    assert (done.returncode, [cause in line for line in done.stderr.splitlines()]) == (2, [True])


def channels(broker, twilio):
    numbers = 'from = "+12025550100"\nto = "+12025550143"'
    return f'[mqtt]\nport = {broker.port}\n[sms]\n{numbers}\nbase_url = "{twilio.url}"'


def test_test_alert_tries_each_channel_and_explains_a_failure(cli, configure, broker, twilio):
    twilio.failures.append((400, 21608))
    done = cli("test-alert", "--config", configure(more=channels(broker, twilio)))
    assert done.returncode == 1
    assert re.fullmatch(r"mqtt: sent\nsms:\S+ failed: .*verify the number.*\n", done.stdout)


def test_a_watcher_texts_when_a_device_stays_offline(start, configure, broker, listener, twilio):
    listener.client.publish("edge-agent/barn/availability", "online", retain=True)
    listener.client.publish("edge-agent/shed/availability", "offline", retain=True)
    start("query", "--watch", "--grace", "1", "--config", configure(more=channels(broker, twilio)))
    assert wait_for(lambda: twilio.bodies)[0].startswith("Shed offline, porch")


def test_the_manuals_examples_work(needs, start, configure, broker, listener, campus, tmp_path):
    needs("mosquitto_pub")
    start("run", "--config", configure(campus[0], more=f"[mqtt]\nport = {broker.port}"))
    wait_for(lambda: listener.on("status"))
    examples = re.findall(r"^mosquitto_pub .*", (ROOT / "docs/mqtt.md").read_text(), re.MULTILINE)
    for example in examples:
        subprocess.run(f"{example} -h 127.0.0.1 -p {broker.port}", shell=True, check=True)
    wait_for(lambda: len(listener.on("response")) == len(examples) >= 8)
    assert [answer for answer in listener.json("response") if not answer["ok"]] == []
